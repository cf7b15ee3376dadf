package gputest

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	conformance "github.com/wavelift/wavelift/internal/test/conformance/rig"
)

type use struct {
	guest *profile.Profile
	word  string
}

// ran has the words of the programs that gave a test their results.
var ran = map[use]bool{}

func noteRun(guest *profile.Profile, code string) {
	for word := range strings.FieldsSeq(code) {
		ran[use{guest, word}] = true
	}
}

// TestMain fails a run of all the tests that leaves an image opcode out.
func TestMain(m *testing.M) {
	status := m.Run()
	for _, filter := range []string{"test.run", "test.skip", "test.list"} {
		if flag.Lookup(filter).Value.String() != "" {
			os.Exit(status)
		}
	}
	for _, guest := range conformance.Chips {
		for _, name := range conformance.Images.On(guest) {
			if !ran[use{guest, name}] {
				fmt.Printf("FAIL: no test carried out %s on %s\n", name, guest.Name)
				status = 1
			}
		}
	}
	os.Exit(status)
}
