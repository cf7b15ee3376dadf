package job

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

const (
	header = "format = 1\ngpu = \"gfx1030\"\n"
	// These take lines 3 to 6, and 7 to 9.
	regionA = "[[memory]]\nname = \"a\"\naddress = 0x1000\nsize = 16\n"
	saxpy   = regionA + "[[step]]\nkernel = \"saxpy\"\nobject = \"saxpy.hsaco\"\n"
	shape   = "grid = [4, 1, 1]\ngroup = [4, 1, 1]\n"
	pointer = `{ memory = "a" }, `
	args    = "args = [" + pointer + pointer + pointer + "{ f32 = 2 }, { u32 = 4 }]\n"
	expectA = regionA + "[[expect]]\nmemory = \"a\"\n"
)

func zipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	w.Write(data)
	w.Close()
	return b.Bytes()
}

// dataFolder has files for jobs to name.
func dataFolder(t testing.TB) string {
	corpus := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(testenv.Corpus(t, "kernels"), "saxpy", name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	five, dir := zipped([]byte("12345")), t.TempDir()
	for name, data := range map[string][]byte{
		"saxpy.hsaco":   corpus("w32.hsaco"),
		"gfx1013.hsaco": corpus("gfx1013.hsaco"),
		"cut.hsaco":     corpus("w32.hsaco")[:2000],
		"empty.bin":     nil,
		"five.bin":      []byte("12345"),
		"five.bin.gz":   five,
		"cut.bin.gz":    five[:len(five)-3],
		"plain.bin.gz":  []byte("12345"),
		"large.bin.gz":  zipped(make([]byte, 1<<20)),
		"words.hex":     []byte("\ufeff# one\r\n0x11223344, AABBCCDD // two\r\n0X5"),
		"words.HEX.gz":  zipped([]byte("11223344 aabbccdd 5\n")),
		"bad.hex":       []byte("1\n123456789\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func mustRun(t *testing.T, j *Job, keep ...string) *Report {
	t.Helper()
	report, err := j.Run(t.Context(), wavelift.Options{Backend: wavelift.CPU}, keep...)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// parseBeside reads a job as if a file held it.
func parseBeside(path string, text []byte) (*Job, error) {
	var folders datafile.Folders
	if err := folders.Add(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return parse(path, text, folders)
}

func mustParse(t *testing.T, dir, text string) *Job {
	t.Helper()
	j, err := parseBeside(filepath.Join(dir, defaultName), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return j
}

var badJobs = []struct{ text, want string }{
	{"", `job.toml: the key "format" is missing`},
	{"format = 2\nnew = 1", "job.toml:1: format: this release reads format 1, not 2"},
	{"format = 1", `the key "gpu" is missing`},
	{header + `filter = "best"`, `job.toml:3: filter: unknown filter "best"`},
	{header + `filter = ""`, `job.toml:3: filter: unknown filter ""`},
	{"format = 1\ngpu = \"gfx900\"", `job.toml:2: gpu: unknown GPU "gfx900"`},
	{header + "about = 'x", "job.toml:3: "},
	{header + "gpu = \"ps5\"", "gpu is already defined"},
	{header + "about = " + strings.Repeat("[", 1<<20), "job.toml:3: "},
	{header + "[[steps]]", `job.toml:3: unknown key "steps"`},
	{header + "[memory]\nname = \"a\"", "job.toml:3: memory: a single table is not a list of tables"},
	{header + "memory = [1]", "1 is not a table"},
	{header + regionA + "Fill = 1", `job.toml:7: memory 1: unknown key "Fill"`},
	{header + regionA + "fill = -1", "job.toml:7: memory 1, fill: -1 is less than 0"},
	{header + regionA + "fill = 0x1_0000_0000", "more than the limit"},
	{header + regionA + "fill = 1.0", "not an integer"},
	{header + regionA + regionA, `job.toml:8: memory 2, name: another region is named "a"`},
	{header + regionA + "[[memory]]\nname = \"b\"\naddress = 0x100f\nsize = 1", `job.toml:9: memory 2, address: region "b" (0x100f..0x1010) overlaps region "a" (0x1000..0x1010)`},
	{header + regionA + "[[memory]]\nname = \"b\"\naddress = 0xffc\nfile = \"five.bin\"", "overlaps"},
	{header + `memory = [{ name = "a", alias = "a" }]`, `alias: no region before this one is named "a"`},
	{header + `memory = [{ name = "a", size = 8 }, { name = "b", alias = "a", offset = 8 }]`, `offset: 8 is past the last byte of region "a"`},
	{header + `memory = [{ name = "a", size = 8 }, { name = "b", alias = "a", size = 4 }, { name = "c", alias = "b", size = 5 }]`, `5 bytes at offset 0 pass the end of region "b"`},
	{header + `memory = [{ name = "a", size = 8 }, { name = "b", alias = "a", fill = 1 }]`, `fill: it cannot stand together with "alias"`},
	{header + `memory = [{ name = "a", size = 8, offset = 4 }]`, `offset: it is the offset of an "alias"`},
	{header + `memory = [{ name = "a", size = 8, sparse = true }, { name = "b", alias = "a" }]`, `region "a" is sparse`},
	{header + `memory = [{ name = "a", size = 8, sparse = true, values = [1] }]`, `values: it cannot stand together with "sparse"`},
	{header + `memory = [{ name = "a", sparse = true }]`, `the key "size" is missing`},
	{header + `memory = [{ name = "a", size = 8, read_only = 1 }]`, `1 is not true or false`},
	{header + "memory = [{ name = 'a', size = 8, sparse = true }]\nexpect = [{ memory = 'a', values = [0] }]", `region "a" is sparse`},
	{header + "step = [{ map = 'a' }]\n" + regionA, `step 1, map: region "a" is mapped already`},
	{header + "step = [{ map = 'b' }]\n" + regionA, `no region is named "b"`},
	{header + "step = [{ unmap = 'a' }, { unmap = 'a' }]\n" + regionA, `step 2, unmap: region "a" is not mapped`},
	{header + "step = [{ unmap = 'a' }, { write = 0x1000, values = [1] }]\n" + regionA, "no region holds the address 0x1000 at this step"},
	{header + "step = [{ map = 'b' }]\n" + regionA + "[[memory]]\nname = 'b'\naddress = 0x1008\nsize = 4\nmapped = false", `step 1, map: region "b" (0x1008..0x100c) overlaps region "a"`},
	{header + "step = [{ resume = 'gfx' }]", "the gfx queue is not waiting"},
	{header + "step = [{ submit = 'dma', memory = 'a', waits = true }, { submit = 'dma', memory = 'a' }]\n" + regionA, "step 2, submit: an earlier step has left the dma queue waiting"},
	{header + "step = [{ submit = 'gfx', memory = 'a', queue = 1 }]\n" + regionA, "there is only one gfx queue"},
	{header + "step = [{ submit = 'compute', memory = 'a', queue = 254 }]\n" + regionA, "more than the limit, 253"},
	{header + "step = [{ restore = 'gfx', stream_out = [1] }]", "it needs 8 numbers, not 1"},
	{header + "step = [{ restore = 'gfx', samples = 1 }]", `unknown key "samples"`},
	{header + `memory = [{ name = "a", size = 0x7fff_ffff_ffff }]`, "size: 140737488355327 (0x7fffffffffff) is more than the limit"},
	{header + `memory = [{ name = "a", size = 0x2_0000_0000, file = "five.bin" }, { name = "b", size = 0x2_0000_0000 }, { name = "c", size = 1 }]`, `with region "c" the job's memory passes the limit`},
	{header + `memory = [{ name = "a", size = 0 }]`, "is empty"},
	{header + `memory = [{ name = "a" }]`, "needs a size or a file"},
	{header + `memory = [{ name = "a", size = 2, address = 0xffff_ffff_ffff }]`, "passes the end of the 48-bit"},
	{header + `memory = [{ name = "a", size = 2, address = 0x1_0000_0000_0000 }]`, "more than the limit"},
	{header + `memory = [{ name = "a", size = 2, address = "ffff" }]`, "not a 64-bit number"},
	{header + `memory = [{ name = "a", file = "empty.bin" }]`, "empty.bin is empty"},
	{header + `memory = [{ name = "a", file = "." }]`, "it is a folder"},
	{header + `memory = [{ name = "a", file = "five.bin", size = 4 }]`, "five.bin: it holds more than 4 bytes"},
	{header + `memory = [{ name = "a", file = "words.hex", size = 11 }]`, "words.hex: it holds more than 11 bytes"},
	{header + regionA + `file = "absent.bin"`, "absent.bin: "},
	{header + regionA + `file = "large.bin.gz"`, `it holds more than 16 bytes, the size of region "a"`},
	{header + regionA + `file = "cut.bin.gz"`, "cut.bin.gz: it is cut off"},
	{header + regionA + `file = "plain.bin.gz"`, "does not start as gzip does"},
	{header + regionA + `file = "bad.hex"`, `bad.hex: line 2: "123456789" is not a 32-bit word`},

	{header + "[[step]]\nlabel = \"x\"", "job.toml:3: step 1: it needs one of the keys submit, resume, kernel, write, aql, loaded, map, unmap, restore"},
	{header + "[[step]]\nkernal = \"x\"", `job.toml:4: step 1: unknown key "kernal"`},
	{header + "[[step]]\nkernel = \"x\"\nwrite = 0", `write: it cannot stand together with "kernel"`},
	{header + `step = [{ aql = 8, packets = 1, queue = 0 }]`, `0x8 is not a multiple of 64`},
	{header + `step = [{ loaded = "cut.hsaco", address = 0 }]`, `the code object is cut off`},
	{header + `step = [{ submit = "video", address = 0, dwords = 1 }]`, `"video" is not one of gfx, compute, dma`},
	{header + `step = [{ submit = "gfx", address = 0 }]`, `the key "dwords" is missing`},
	{header + `step = [{ submit = "gfx", memory = "b" }]`, `no region is named "b"`},
	{header + regionA + "[[step]]\nsubmit = \"gfx\"\nmemory = \"a\"\ndwords = 5", `5 is more than the 4 of region "a"`},
	{header + "memory = [{ name = 'a', size = 0x4_0000_0000 }]\nstep = [{ submit = 'gfx', memory = 'a' }]", `step 1, memory: region "a" has 4294967296 dwords, and a submission takes 4294967295`},
	{header + "memory = [{ name = 'a', address = 0xfedc_ba00_fffc, size = 4, mapped = false }]", `job.toml:3: memory 1, address: region "a" (0xfedcba00fffc..0xfedcba010000) overlaps the addresses that are reserved for the GDS`},
	{header + regionA + "[[step]]\nwrite = 0x100c\nfile = \"five.bin\"", "no region holds the address 0x1010"},
	{header + saxpy + shape + args + "dwords = 1", `unknown key "dwords"`},
	{header + saxpy + shape, "kernel saxpy takes 5 arguments, but args has 0"},
	{header + saxpy + shape + strings.Replace(args, "f32", "f64", 1), "argument 4 of kernel saxpy (float) takes 4 bytes, but args gives it 8"},
	{header + saxpy + shape + "args = [\n" + pointer + "\n{ u23 = 1 }]", `job.toml:14: step 1, args 2: unknown key "u23"`},
	{header + saxpy + shape + "args = [{ u32 = 1, offset = 4 }]", `offset: it needs the key "memory"`},
	{header + saxpy + shape + "args = [{ i32 = 0x8000_0000 }]", "more than the limit"},
	{header + saxpy + shape + "args = [{ f32 = 1e39 }]", "too large for f32"},
	{header + saxpy + shape + `args = [{ bytes = "123" }]`, "not pairs of hexadecimal digits"},
	{header + saxpy + shape + args + "lds = 65537", "more than the limit"},
	{header + saxpy + args + "grid = [0, 1, 1]\ngroup = [1, 1, 1]", "grid: 0 is less than 1"},
	{header + saxpy + args + "grid = [1, 1, 1, 1]\ngroup = [1, 1, 1]", "it has 4 numbers"},
	{header + saxpy + args + "grid = [0xffffffff, 0xffffffff, 0xffffffff]\ngroup = [1, 1, 1]", "more than 2^40 work-items"},
	{header + saxpy + args + "grid = [1, 1, 1]\ngroup = [65536, 65536, 1]", "more than the hardware's 1024"},
	{header + saxpy + args + "grid = [1, 1, 1]\ngroup = [512, 1, 1]", "more than the 256 work-items that kernel saxpy was compiled for"},
	{header + strings.Replace(saxpy, `"saxpy"`, `"daxpy"`, 1) + shape + args, `job.toml:8: step 1, kernel: no kernel is named "daxpy": the object has saxpy`},
	{header + strings.Replace(saxpy, "saxpy.", "cut.", 1) + shape + args, "cut.hsaco: the code object is cut off after 2000 bytes"},
	{header + strings.Replace(saxpy, "saxpy.", "gfx1013.", 1) + shape + args, "the code object is for gfx1013, but the GPU is gfx1030"},

	{header + expectA, "it needs one of the keys file, values"},
	{header + expectA + "values = []", "nothing would be checked"},
	{header + expectA + "values = [1]\ntolerence = 1", `job.toml:10: expect 1: unknown key "tolerence"`},
	{header + expectA + "values = [1]\ntolerance = nan", "not a finite number"},
	{header + expectA + "values = [1]\ntype = \"i32\"", `"i32" is not one of u8, u16, u32, f32, f64`},
	{header + expectA + "values = [256]\ntype = \"u8\"", "more than the limit"},
	{header + expectA + "values = [1]\noffset = 13", `4 bytes at offset 13 pass the end of region "a"`},
	{header + expectA + `file = "five.bin"`, "not a whole number of u32 elements"},
	{header + `expect = [{ stop = "crash" }]`, `"crash" is not one of hang, fault, refused`},
	{header + `expect = [{ stop = "hang", offset = 1 }]`, `unknown key "offset"`},
	{header + `expect = [{ stop = "hang" }, { stop = "fault" }]`, "already expected to stop"},
	{header + strings.Repeat("a.", 100_000) + "a = 1", "nested more than 16 deep"},
	{header + "a = " + strings.Repeat("[", 20) + strings.Repeat("]", 20), "nested more than 16 deep"},
	{header + manyKeys(300), "more than 256 different keys"},
	{header + "about =\u00a0'x'", "only plain spaces"},
	{header + `memory = [{ name = "a", file = "data\five.bin" }]`, "has a control character: in"},
	{header + `memory = [{ name = "a", file = "data\words.hex" }]`, "a backslash starts an escape"},
}

func manyKeys(n int) (text string) {
	for i := range n {
		text += fmt.Sprintf("k%d = 1\n", i)
	}
	return text
}

func TestBadJobs(t *testing.T) {
	path := filepath.Join(dataFolder(t), defaultName)
	for _, c := range badJobs {
		_, err := parseBeside(path, []byte(c.text))
		if err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.300s\ngot  %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestCompiledCodeIsNoJob(t *testing.T) {
	for _, start := range []string{"\x7fELF", "__CLANG_OFFLOAD_BUNDLE__", "CCOB"} {
		path := filepath.Join(t.TempDir(), "kernels")
		if err := os.WriteFile(path, []byte(start+"\x02\x00"), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), "is compiled code, not a job") {
			t.Errorf("%q: %v", start, err)
		}
	}
}

func TestLoadingTakesMemoryByTheFilesAndNotTheSizes(t *testing.T) {
	dir := dataFolder(t)
	for _, file := range []string{"five.bin", "five.bin.gz", "words.hex"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mustParse(t, dir, header+`memory = [{ name = "a", size = 0x4000_0000, fill = 1, file = "`+file+`" }]`)
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc > 64<<20 {
			t.Errorf("with %s, loading took %d bytes", file, after.TotalAlloc-before.TotalAlloc)
		}
	}
	j := mustParse(t, dir, header+`memory = [{ name = "a", size = 0x10_0000, fill = 0x2e2e2e2e, file = "five.bin.gz" }]`)
	report, err := j.Run(t.Context(), wavelift.Options{Backend: wavelift.CPU}, "a")
	five, _ := os.ReadFile(filepath.Join(dir, "five.bin"))
	if err != nil || string(report.Memory["a"]) != string(five)+strings.Repeat(".", 1<<20-5) {
		t.Errorf("the region is not its file and then its fill (%v)", err)
	}
}

const memoryJob = header + `about = "Größe"
memory = [
  { name = "placed", file = "words.hex" },
  { name = "zipped", file = "words.HEX.gz" },
  { name = "filled", file = "five.bin.gz", size = 14, fill = 0x64636261, address = "0xffff_8000_0000_0000" },
  { name = "next", size = 4, address = 0x8000_0000_000e },
]
step = [{ write = 0x8000_0000_000c, file = "five.bin", label = "across" }]
`

func TestMemoryIsTheSameHoweverTheJobIsSaved(t *testing.T) {
	wide := func(text string, bigEndian bool) string {
		var b []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			if bigEndian {
				unit = unit<<8 | unit>>8
			}
			b = le.AppendUint16(b, unit)
		}
		return string(b)
	}
	const words = "\x44\x33\x22\x11\xdd\xcc\xbb\xaa\x05\x00\x00\x00"
	want := map[string]string{"placed": words, "zipped": words, "filled": "12345bcdabcd12", "next": "345\x00"}
	dir, crlf := dataFolder(t), strings.ReplaceAll(memoryJob, "\n", "\r\n")
	for name, text := range map[string]string{
		"plain": memoryJob, "BOM and CRLF": "\ufeff" + crlf, "CR": strings.ReplaceAll(memoryJob, "\n", "\r"),
		"backslashes": strings.ReplaceAll(memoryJob, `"five.bin"`, `'.\five.bin'`),
		"UTF-16LE":    wide("\ufeff"+crlf, false), "UTF-16BE": wide("\ufeff"+crlf, true), "UTF-16 with no BOM": wide(crlf, false),
	} {
		j := mustParse(t, dir, text)
		report := mustRun(t, j, j.Regions()...)
		for region, contents := range want {
			if got := string(report.Memory[region]); got != contents {
				t.Errorf("%s: region %s is %q, want %q", name, region, got, contents)
			}
		}
		if j.About != "Größe" || report.Status != OK || report.Steps[0].Label != "across" {
			t.Errorf("%s: about %q, report %+v", name, j.About, report)
		}
	}
}

func TestRunsAreIndependent(t *testing.T) {
	j := mustParse(t, dataFolder(t), memoryJob)
	clear(mustRun(t, j, "placed").Memory["placed"])
	if got := mustRun(t, j, "placed").Memory["placed"]; got[0] != 0x44 {
		t.Errorf("the second run starts with %x", got)
	}
}

func TestCancelledRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := mustParse(t, dataFolder(t), memoryJob).Run(ctx, wavelift.Options{Backend: wavelift.CPU})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestComparison(t *testing.T) {
	f32 := func(f float64) uint64 { return uint64(math.Float32bits(float32(f))) }
	inf := math.Inf(1)
	for _, c := range []struct {
		element             string
		want, got           uint64
		tolerance, relative float64
		holds               bool
	}{
		{"u8", 10, 12, 2, 0, true},
		{"u8", 12, 9, 2, 0, false},
		{"u8", 0, 255, 1, 0, false},
		{"u32", 0, 0xffff_ffff, 1, 0, false},
		{"u32", 0xffff_ffff, 0xffff_fffe, 0, 0, false},
		{"u32", 100, 151, 1, 0.5, true},
		{"u32", 100, 152, 1, 0.5, false},
		{"f32", 0, 0x8000_0000, 0, 0, false},
		{"f32", 0, 0x8000_0000, 0, 1e-6, true},
		{"f32", 0x7fc0_0000, 0xff80_0001, 0, 0, true},
		{"f32", 0x7fc0_0000, 0, 1e30, 0, false},
		{"f32", 0, 0x7fc0_0000, 1e30, 0, false},
		{"f32", f32(inf), f32(inf), 1, 1, true},
		{"f32", f32(inf), f32(-inf), 0, 1, false},
		{"f32", f32(inf), f32(1), 0, 1, false},
		{"f32", f32(-4), f32(-5), 0, 0.25, true},
		{"f32", f32(-4), f32(-5.01), 0, 0.25, false},
		{"f64", math.Float64bits(1), math.Float64bits(1) + 1, 0, 0, false},
		{"f64", math.Float64bits(1), math.Float64bits(1) + 1, 0, 3e-16, true},
	} {
		size := elements[c.element].size
		e := expectation{region: &region{}, data: le.AppendUint64(nil, c.want)[:size], element: elements[c.element], tolerance: c.tolerance, relative: c.relative}
		if how := e.check(le.AppendUint64(nil, c.got)[:size]); (how == "") != c.holds {
			t.Errorf("%+v: %q", c, how)
		}
	}
}

func TestOutliers(t *testing.T) {
	const text = header + expectA + "offset = 4\ntype = \"f32\"\nvalues = [0, 0.1, 2]\ntolerance = 0.01\noutliers = "
	if report := mustRun(t, mustParse(t, "", text+"2")); report.Status != OK {
		t.Errorf("two outliers: %v", report.Mismatches)
	}
	want := `expect 1: in region "a", 2 of 3 f32 elements differ by more than 0.01 + 0 * |expected|, and only 1 may; ` +
		"the first is element 1, at offset 0x8: expected 0.1 (0x3dcccccd), got 0 (0x00000000)"
	if report := mustRun(t, mustParse(t, "", text+"1")); report.Status != Mismatch || report.Mismatches[0] != want {
		t.Errorf("got  %v\nwant %s", report.Mismatches, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(memoryJob)
	f.Add(header + saxpy + shape + args)
	for _, c := range badJobs {
		if len(c.text) < 1000 {
			f.Add(c.text)
		}
	}
	path := filepath.Join(dataFolder(f), defaultName)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseBeside(path, []byte(text)); err != nil && !strings.HasPrefix(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func TestSubmissionsSeeEarlierWrites(t *testing.T) {
	j := mustParse(t, dataFolder(t), header+regionA+`
[[step]]
submit = "gfx"
memory = "a"
[[step]]
write = 0x1000
file = "five.bin"
[[step]]
submit = "compute"
address = 0x1004
dwords = 2
label = "second"`)
	var got []string
	gpu, err := wavelift.Open(wavelift.Options{Backend: wavelift.CPU})
	if err != nil {
		t.Fatal(err)
	}
	defer gpu.Close()
	err = j.Submissions(gpu, func(s Submission) error {
		first := make([]byte, 1)
		err := gpu.Read(s.Address, first)
		got = append(got, fmt.Sprintf("%v %q", s, first))
		return err
	})
	if want := []string{`{1  gfx 0 0x1000 4} "\x00"`, `{3 second compute 0 0x1004 2} "5"`}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %s, %v", got, err)
	}
}
