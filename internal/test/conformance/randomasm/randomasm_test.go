package randomasm

import (
	"bytes"
	"flag"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/conformance/rig"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first program")
	size      = flag.Int("size", 10, "the most statements in a program, roughly")
	programs  = flag.Uint64("programs", 3, "how many programs to try")
)

// TestProgramsEnd holds the grammar to its promise.
func TestProgramsEnd(t *testing.T) {
	cpu := rig.Open(t, "cpu")
	for seed := *firstSeed; seed < *firstSeed+max(*programs, 100); seed++ {
		p := generate(seed)
		whole := p.withSource(p.source())
		after, err := cpu.Run(whole, p.memory)
		if err != nil {
			t.Fatalf("%v\n%s", err, whole.Source)
		}
		if !bytes.Equal(after[input], p.memory[input]) {
			t.Fatalf("the input was written\n%s", whole.Source)
		}
	}
}

func TestShrinkingKeepsOnlyTheCause(t *testing.T) {
	p := generate(1)
	for seed := uint64(2); !strings.Contains(p.source(), "ds_swizzle"); seed++ {
		p = generate(seed)
	}
	p.shrink(func() bool { return strings.Contains(p.source(), "ds_swizzle") })
	if len(p.main) != 1 || strings.Count(p.source(), "\n") > 8 {
		t.Errorf("shrank to\n%s", p.source())
	}
}
