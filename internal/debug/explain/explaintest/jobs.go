// Package explaintest makes small jobs for the tests of the tools.
package explaintest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/job"
)

// Compute is a job that dispatches some programs in turn. Each finds pointers to
// the regions "out" and "in" in s[0:1] and s[2:3], Descriptors in s4 to s15,
// and its group's id in s16. It has 8 VGPRs in wave32, and 512 bytes of LDS.
type Compute struct {
	Programs        []string
	Threads, Groups int    // default 32 and 1
	GPU             string // default gfx1030
	Descriptors     [12]uint32
	In              string // the first contents of "in", as assembly
	Scratch         bool   // gives each lane 32 bytes of it
	Before          string // packets, in hexadecimal
}

// In is the address of the region "in", which has 64 KiB.
const In = 0x30_0000

// Job writes the job and loads it.
func (c Compute) Job(t testing.TB) *job.Job {
	commands, programs := c.Before, ""
	commands += fmt.Sprintf("\nc0027600 212 f0000 80a0\nc0037600 207 %x 1 1\nc0107600 240 200000 0 300000 0 %s\n",
		cmp.Or(c.Threads, 32), strings.Trim(fmt.Sprintf("%x", c.Descriptors), "[]"))
	if c.Scratch {
		commands += "c0017600 213 80a1\nc0017600 218 1001\n"
	}
	for i, source := range c.Programs {
		programs += ".p2align 12\n" + strings.ReplaceAll(source, ";", "\n") + "\ns_endpgm\n"
		commands += fmt.Sprintf("c0027600 20c %x 0\nc0031500 %x 1 1 8001\n", 0x1000+0x10*i, cmp.Or(c.Groups, 1))
	}
	return load(t, map[string]string{"commands.hex": commands, "programs.s": programs, "in.s": c.In, "job.toml": `format = 1
gpu = "` + cmp.Or(c.GPU, "gfx1030") + `"
memory = [
  { name = "commands", file = "commands.hex" }, { name = "programs", address = 0x100000, file = "programs.s" },
  { name = "out", address = 0x200000, size = 0x1000 }, { name = "in", address = 0x300000, size = 0x10000, file = "in.s" },
]
step = [{ submit = "compute", memory = "commands" }]
`})
}

// Example is one of examples/broken, with some text replaced: pairs of old and new.
func Example(t testing.TB, name string, edits ...string) *job.Job {
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(t), "examples", "broken", name, "*"))
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(text)
	}
	for i := 0; i < len(edits); i += 2 {
		found := false
		for file, text := range files {
			found = found || strings.Contains(text, edits[i])
			files[file] = strings.ReplaceAll(text, edits[i], edits[i+1])
		}
		if !found {
			t.Fatalf("%s has no %q", name, edits[i])
		}
	}
	return load(t, files)
}

// DrawPacket is the packet that draws the Triangle.
const DrawPacket = "c0012d00 3 2"

// Triangle is the example fifth-interpolant put right, and then edited. It
// covers the middle of a linear 64 x 64 target with 0xffbf8040, at depth 0. A
// region "other" at 0x400000 is there for a second target.
func Triangle(t testing.TB, edits ...string) *job.Job {
	return Example(t, "fifth-interpolant", append([]string{
		"1b1 6 ", "1b1 8 ", "[[step]]", "[[memory]]\nname = 'other'\naddress = 0x400000\nsize = 0x10000\n[[step]]",
	}, edits...)...)
}

// DepthTest is packets that test for less against a 32-bit depth target in "other", and write it.
const DepthTest = "c0016900 010 183 c0016900 012 4000 c0016900 014 4000 c0016900 007 3f003f c0016900 200 16 c0026900 0b4 0 3f800000\n"

func load(t testing.TB, files map[string]string) *job.Job {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	j, err := job.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return j
}
