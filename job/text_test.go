package job

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
)

// loadText loads a job whose text starts on line 3, beside other files.
func loadText(t *testing.T, text string, files ...string) (*Job, error) {
	t.Chdir(t.TempDir())
	for pair := range slices.Chunk(append(files, defaultName, header+text), 2) {
		if err := os.WriteFile(pair[0], []byte(pair[1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return Load(defaultName)
}

func runText(t *testing.T, text string, files ...string) *Report {
	j, err := loadText(t, text, files...)
	if err != nil {
		t.Fatal(err)
	}
	report, err := j.Run(t.Context(), wavelift.Options{Backend: wavelift.CPU})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTextNamesPlacedRegions(t *testing.T) {
	report := runText(t, `
memory = [
  { name = "first", commands = "INDIRECT_BUFFER ADDRESS=second IB_SIZE=second.dwords" },
  { name = "second", file = "second.pm4" },
  { name = "from", type = "u16", values = [1, 2], size = 8, fill = 7 },
  { name = "to", size = 12 },
  { name = "fixed", address = 0x1000, size = 8 },
]
step = [
  { submit = "gfx", memory = "first" },
  { submit = "gfx", file = "raw.pm4" },
  { write = 0x1000, type = "f32", values = [1.0] },
  { write = 0x1004, file = "word.pm4.gz" },
]
expect = [{ memory = "to", values = [0, 0x20001, 7] }, { memory = "fixed", values = [0x3f800000, 0x10] }]`,
		"second.pm4", "DMA_DATA SRC_ADDRESS=from DST_ADDRESS=to+4 BYTE_COUNT=from.size", "raw.pm4", "\x00\x10\xff\xff", "word.pm4.gz", string(zipped([]byte(".long fixed>>8"))))
	if report.Status != OK {
		t.Error(report.Stop, report.Mismatches)
	}
}

func TestStopsNameTheLine(t *testing.T) {
	const dispatch = `
[[step]]
submit = "compute"
commands = '''
  COMPUTE_PGM_LO = program; COMPUTE_NUM_THREAD_X = 1, 1, 1

  DISPATCH_DIRECT DIM_X=1 DIM_Y=1 DIM_Z=1 COMPUTE_SHADER_EN=1'''
[[memory]]
name = "program"
`
	const program = "s_mov_b64 s[0:1], 0\n\nv_mov_b32 v0, 0\nglobal_store_dword v0, v0, s[0:1]\ns_endpgm"
	for contents, want := range map[string]string{
		"assembly = '''\n" + program + "'''": "job.toml:9, job.toml:16",
		`assembly = """` + program + `"""`:   "job.toml:9, job.toml:15",
		`file = "program.s"`:                 "job.toml:9, program.s:4",
	} {
		stop := runText(t, dispatch+contents, "program.s", program).Stop
		if stop == nil || strings.Join(stop.Lines, ", ") != want || !strings.HasSuffix(stop.Message, " at "+want) {
			t.Errorf("got %v, want it at %s", stop, want)
		}
	}
}

// On the ps5, x = 1 and y = 1 of such a surface are worth 4 and 0x10 bytes.
func TestPixels(t *testing.T) {
	const image = `
[[memory]]
name = "a"
image = "FORMAT=32_UINT WIDTH=4 HEIGHT=4 SW_MODE=64KB_R_X"
values = [5, 6, 9, 9, 7, 7]
[[expect]]
memory = "a"
`
	for expect, want := range map[string]string{
		"pixel = [0, 0]\nextent = [2, 2]\nvalues = [5, 6, 7, 7]":              "",
		"pixel = [0, 1]\nextent = [2, 1]\ntype = 'u8'\nvalues = [7, 0, 0, 0]": "",
		"pixel = [4, 0]\nimage = 'FORMAT=32_UINT WIDTH=8'\nvalues = [7]":      "",
		"pixel = [0, 0]\nextent = [2, 2]\nvalues = [7]\ntolerance = 2":        "",
		"pixel = [1, 0]\nextent = [1, 2]\nvalues = [6]":                       "1 of 2 u32 elements differ; the first is element 0 of pixel 1,1, at offset 0x14",
	} {
		if got := strings.Join(runText(t, image+expect).Mismatches, ""); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", expect, got, want)
		}
	}
}

func TestBadText(t *testing.T) {
	const region, image = "[[memory]]\nname = 'a'\n", "[[memory]]\nname = 'a'\nimage = 'FORMAT=8_UINT WIDTH=4'\n[[expect]]\nmemory = 'a'\n"
	for text, want := range map[string]string{
		region + "commands = '''\nNOP\nNOPE'''":                            `job.toml:7: "NOPE" is not a packet`,
		region + "assembly = '''\ns_nop 0\n  s_nope'''":                    "job.toml:7: line 7, column 3:",
		region + "file = 'bad.pm4'":                                        `bad.pm4:2: CB_COLOR0_BASE: "b" is not a number, and no region`,
		region + "file = 'stray.pm4'":                                      `stray.pm4:2: "\x1a" is not a packet`,
		region + "commands = 'NOP; NOP'\nsize = 4":                         `it holds 8 bytes, and region "a" has 4`,
		region + "commands = ''":                                           "it is empty",
		region + "commands = 'NOP'\nvalues = [1]":                          "cannot stand together",
		region + "size = 4\ntype = 'u8'":                                   `the type of "values"`,
		region + "image = 'WIDTH=4'":                                       "needs a FORMAT",
		"[[step]]\nsubmit = 'gfx'\ncommands = 'DRAW'":                      "job.toml:5: ",
		image + "pixel = [4, 0]\ntype = 'u8'\nvalues = [1]":                "leave the image, which has 4 x 1",
		image + "pixel = [0, 0]\nvalues = [1]":                             "a pixel has 1 bytes",
		image + "pixel = [0, 0]\ntype = 'u8'\nvalues = [1, 2]":             "it has 2 bytes",
		image + "pixel = [0, 0]\nlayer = 1\nvalues = [1]":                  "layer: 1 (0x1) is more than the limit",
		image + "extent = [1, 1]\nvalues = [1]":                            `"pixel" is missing`,
		expectA + "pixel = [0, 0]\nvalues = [1]":                           `needs the key "image"`,
		expectA + "pixel = [0, 0]\nimage = 'FORMAT=32_UINT'\nvalues = [1]": "pass the end of region",
	} {
		if _, err := loadText(t, text, "bad.pm4", "NOP\nCB_COLOR0_BASE = b", "stray.pm4", ".long 1\n\x1a"); err == nil || !strings.Contains(filepath.ToSlash(err.Error()), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestNothingIsPlacedWhereARegionWillBe(t *testing.T) {
	report := runText(t, `
memory = [
  { name = "placed", values = [1] },
  { name = "later", address = 0x1234_0000_0000, values = [2], mapped = false },
  { name = "holes", address = 0x1238_0000_0000, size = 0x1000_0000_0000, sparse = true },
  { name = "unplaced", values = [3], mapped = false },
]
step = [
  { map = "later" }, { map = "unplaced" },
  { submit = "gfx", commands = "DMA_DATA SRC_ADDRESS=holes DST_ADDRESS=unplaced BYTE_COUNT=4" },
]
expect = [{ memory = "placed", values = [1] }, { memory = "later", values = [2] }, { memory = "unplaced", values = [0] }]`)
	if report.Status != OK {
		t.Error(report.Stop, report.Mismatches)
	}
}

func TestRestoredCountsGoOn(t *testing.T) {
	report := runText(t, `
memory = [{ name = "counts", size = 512 }]
step = [
  { restore = "gpu", samples = 77 }, { restore = "gfx", stream_out = [5, 0, 0, 0, 4, 0, 0, 0] },
  { submit = "gfx", commands = "EVENT_WRITE EVENT_TYPE=SAMPLE_STREAMOUTSTATS ADDRESS=counts; EVENT_WRITE EVENT_TYPE=ZPASS_DONE ADDRESS=counts+16" },
]
expect = [{ memory = "counts", values = [5, 0x8000_0000, 4, 0x8000_0000, 77, 0x8000_0000] }]`)
	if report.Status != OK {
		t.Error(report.Stop, report.Mismatches)
	}
}
