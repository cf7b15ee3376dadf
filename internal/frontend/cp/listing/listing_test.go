package listing

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/test/testenv"
)

func list(t *testing.T, path string) string {
	t.Helper()
	j, err := OpenJob(path)
	if err != nil {
		t.Fatal(err)
	}
	defer j.Memory.Close()
	var out strings.Builder
	if err := j.Print(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// The counts are those of each job's shader sources.
func TestDriverJobs(t *testing.T) {
	for name, counts := range map[string]map[string]int{
		"compute-chained":       {"DISPATCH_DIRECT": 600, "CHAIN=1": 1},
		"compute-pointer-chase": {"# buffer ": 0},
		"image-compare-async":   {"# sampler at": 8, "DEPTH_COMPARE_FUNC=GREATEREQUAL": 1, "FORMAT=32_FLOAT WIDTH=16 HEIGHT=16": 1},
	} {
		text := list(t, filepath.Join(testenv.Corpus(t, "driver"), name))
		for part, want := range counts {
			if got := strings.Count(text, part); got != want {
				t.Errorf("%s has %q %d times, want %d", name, part, got, want)
			}
		}
	}
}

func TestCallsLoopsAndWrites(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"job.toml": `format = 1
gpu = "ps5"
memory = [{name = "a", address = "0xffff000000001000", file = "a.hex"}, {name = "b", address = 0x2000, size = 16, fill = 0x80000000}]
step = [{write = 0x2008, file = "b.hex"}, {submit = "compute", memory = "a", label = "spin"}]`,
		"a.hex": "c0023f00 2000 0 4  c0023f00 1000 0 100009  0",
		"b.hex": "c0002f00 2",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	const want = `step 2 (spin): compute queue, 9 dwords at 0x1000
000000  INDIRECT_BUFFER ADDRESS=0x2000 IB_SIZE=4
    in the buffer at 0x2000:
    000000  NOP header=0x80000000 (2 times)
    000008  NUM_INSTANCES
                VGT_NUM_INSTANCES = 0x00000002
in the buffer at 0x1000:
000010  INDIRECT_BUFFER ADDRESS=0x1000 IB_SIZE=9 CHAIN=1
            # that buffer is listed already
`
	if got := list(t, dir); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestRegisterTables(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.toml")
	const text = `format = 1
gpu = "ps5"
memory = [{name = "table", values = [0x105, 0x3f000000, 0xffffffff, 0, 0x8e, 15]}]
step = [{submit = "gfx", commands = "LOAD_CONTEXT_REG_INDEX ADDRESS=table DATA_FORMAT=PAIRS NUM_DWORDS=3"}]`
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	const want = `NUM_DWORDS=3
            # CB_BLEND_RED = 0x3f000000  0.5
            # CB_TARGET_MASK = 0x0000000f  TARGET0_ENABLE=15
`
	if got := list(t, path); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s\nwant it to end in\n%s", got, want)
	}
}

func TestDescriptorsInPastedUserData(t *testing.T) {
	stream := []uint32{
		0xc0017600, 0x213, 16 << 1,
		0xc0107600, 0x240, 1, 2, 3, 4,
		0x1000, 0xc1600000, 0x8003c003, 0x90000fac, 0, 0, 0, 0,
		0x80000, 0x8001, 0x1000, 0x31016fac,
		0xc0031500, 1, 1, 1, 0x41,
	}
	var out strings.Builder
	if err := PrintStream(t.Context(), &out, stream); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"likely image in user data 4: BASE_ADDRESS=0x100000 TYPE=2D", "likely buffer in user data 12: BASE_ADDRESS=0x800100080000"} {
		if !strings.Contains(out.String(), want) || strings.Count(out.String(), "likely") != 2 {
			t.Errorf("want %q and one more in\n%s", want, &out)
		}
	}
}
