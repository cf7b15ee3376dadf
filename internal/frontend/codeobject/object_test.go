package codeobject

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

var testSite = Site{GPU: profile.GFX1030, Image: 0x12_0000_0000, Block: 0x34_0000_0100, ID: 7}

func corpusFile(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join(testenv.Corpus(t, "kernels"), name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func mustParse(t *testing.T, data []byte) *Object {
	t.Helper()
	o, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// link builds testdata/hand.s with LLVM.
func link(t *testing.T) *Object {
	dir := t.TempDir()
	unlinked, linked := filepath.Join(dir, "hand.o"), filepath.Join(dir, "hand.hsaco")
	for _, command := range [][]string{
		{"llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-mattr=+wavefrontsize64", "-filetype=obj", "testdata/hand.s", "-o", unlinked},
		{"ld.lld", "-shared", unlinked, "-o", linked, "--section-start=.data=0x8000", "--section-start=.text=0x4000"},
	} {
		if out, err := exec.Command(testenv.Tool(t, command[0]), command[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	data, _ := os.ReadFile(unlinked)
	if _, err := Parse(data); err == nil || !strings.Contains(err.Error(), "not linked") {
		t.Errorf("an unlinked object gave %v", err)
	}
	data, _ = os.ReadFile(linked)
	return mustParse(t, data)
}

func TestRelocationsAndFunctions(t *testing.T) {
	o := link(t)
	image := o.Image(testSite.Image)
	for i, want := range []uint64{0x12_0000_4008, 0x12_0000_8010, 0} {
		if got := le.Uint64(image[0x8000+8*i:]); got != want {
			t.Errorf("pointer %d is %#x, want %#x", i, got, want)
		}
	}
	if want := []uint64{0x4008, 0x4004}; !slices.Equal(o.functions, want) {
		t.Errorf("functions %#x, want %#x", o.functions, want)
	}
}

func TestAnyPartOfAPlacedImageIsRead(t *testing.T) {
	p := Placed{link(t), testSite.Image}
	var want []byte
	for _, pointer := range []uint64{0, 0x12_0000_4008, 0x12_0000_8010, 0} { // from a gap into .data
		want = le.AppendUint64(want, pointer)
	}
	for start := range want {
		for end := start; end <= len(want); end++ {
			got := bytes.Repeat([]byte{0xaa}, end-start)
			if err := p.Read(p.Base+0x7ff8+memory.Address(start), got); err != nil || !bytes.Equal(got, want[start:end]) {
				t.Fatalf("bytes %d to %d are %x, want %x: %v", start, end, got, want[start:end], err)
			}
		}
	}
	end := p.Base + memory.Address(p.Object.Size)
	for at, unmapped := range map[memory.Address]memory.Address{p.Base - 4: p.Base - 4, end - 4: end, end + 4: end + 4} {
		if gap, ok := errors.AsType[*memory.UnmappedError](p.Read(at, make([]byte, 8))); !ok || gap.Address != unmapped {
			t.Errorf("a read at %v gives %v, want %v unmapped", at, gap, unmapped)
		}
	}
}

// A loader applies relocations in the order of the file, whatever their places.
func TestTheLastOfOverlappingRelocationsWins(t *testing.T) {
	o := link(t)
	const absolute64, symbol = 3, 0
	entries, err := binary.Append(nil, le, []elf.Rela64{
		{Off: 0x8004, Info: elf.R_INFO(symbol, absolute64), Addend: 0x1111_1111_1111_1111},
		{Off: 0x8000, Info: elf.R_INFO(symbol, absolute64), Addend: 0x2222_2222_2222_2222},
	})
	table := o.contents(o.elf.Section(".rela.dyn"))
	clear(table)
	if err != nil || copy(table, entries) != len(entries) {
		t.Fatalf("no room for the relocations in %d bytes: %v", len(table), err)
	}
	o = mustParse(t, o.data)
	want, part := []byte("\x22\x22\x22\x22\x22\x22\x22\x22\x11\x11\x11\x11"), make([]byte, 6)
	if got := o.Image(testSite.Image)[0x8000:][:len(want)]; !bytes.Equal(got, want) {
		t.Errorf("the image has %x, want %x", got, want)
	}
	if err := (Placed{o, testSite.Image}).Read(testSite.Image+0x8006, part); err != nil || !bytes.Equal(part, want[6:]) {
		t.Errorf("a part has %x, want %x: %v", part, want[6:], err)
	}
}

func TestPrepare(t *testing.T) {
	k := link(t).Kernels[0]
	launch := &Launch{Grid: [3]uint32{20, 6, 1}, Group: [3]uint32{8, 3, 1}, LDS: 500, Arguments: [][]byte{{0xab, 0xcd}}}
	block, dispatches, err := k.Prepare(launch, testSite)
	if err != nil {
		t.Fatal(err)
	}

	scratch := []uint32{0, 0x8000_0000, 0xffff_ffff, 0x21e1_4fac}
	state := work.State{
		GPU: profile.GFX1030, Wave: 64, Group: launch.Group, Mode: 0x3c0, VGPRs: 12 + 16, SharedVGPRs: 16, LDSBytes: 1024, ScratchBytes: 12,
		UserSGPRs: 15, GroupIDs: [3]bool{true, false, true}, GroupInfo: true, ScratchOffset: true, TrapHandler: true, ThreadIDs: 2,
		FixedSGPRs: 0b111_0000_0000_1111, Fixed: [work.MaxUserData]uint32{14: 12},
	}
	copy(state.Fixed[:], scratch)
	userData := append(scratch, 0x100, 0x34, 0x140, 0x34, 0x300, 0x34, 7, 0, 0, 0, 12)
	d := dispatches[0]
	if d.State != state || !slices.Equal(d.UserData[:15], userData) || d.Program.Entry != 0x12_0000_4000 {
		t.Errorf("got  %+v\nwant %+v, user data %v", d, state, userData)
	}
	if len(dispatches) != 2 || d.Groups != [3]uint32{2, 2, 1} || dispatches[1].State.Group != [3]uint32{4, 3, 1} {
		t.Errorf("the grid is split as %v", dispatches)
	}

	for _, c := range []struct {
		what string
		at   memory.Address
		want []byte
	}{
		{"the packet's shape", 0x102, []byte{2, 0, 8, 0, 3, 0, 1, 0, 0, 0, 20, 0, 0, 0, 6, 0, 0, 0, 1, 0, 0, 0, 12, 0, 0, 0, 0x58, 2, 0, 0}},
		{"the packet's argument pointer", 0x128, []byte{0, 3, 0, 0, 0x34, 0, 0, 0}},
		{"the apertures", 0x180, []byte{0, 0, 0, 0x80, 0, 0, 0, 0x70}},
		{"the arguments", 0x300, []byte{0xab, 0xcd, 0, 0, 2, 0, 0, 0, 3, 0, 4, 0, 2, 0, 0, 0, 0xf4, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}},
	} {
		if got := block[c.at-0x100:][:len(c.want)]; !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %x, want %x", c.what, got, c.want)
		}
	}
}

func TestStackAllowance(t *testing.T) {
	for _, c := range []struct {
		d    kernelDescriptor
		want uint64
	}{
		{kernelDescriptor{ScratchBytes: 17}, 20},
		{kernelDescriptor{ScratchBytes: 16, Properties: dynamicStack}, 4112},
		{kernelDescriptor{ScratchBytes: 1024, Properties: dynamicStack}, 1024},
	} {
		if got := c.d.scratchBytes(); got != c.want {
			t.Errorf("%+v: got %d, want %d", c.d, got, c.want)
		}
	}
}

func TestEveryCutIsNamed(t *testing.T) {
	data := corpusFile(t, "function_pointers/w32.hsaco")
	for n := 4; n < len(data); n++ {
		if _, err := Parse(data[:n]); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Fatalf("the first %d bytes gave %v", n, err)
		}
	}
}

func TestPatchedObjects(t *testing.T) {
	// The offsets are those that llvm-readelf shows.
	const relocations, descriptor, metadata = 0x928, 0x9c0, 0x214
	for _, c := range []struct {
		at      int
		patch   []byte
		refusal bool
		want    string
	}{
		{0, []byte{0}, false, "not a code object"},
		{18, []byte{62, 0}, false, "EM_X86_64"},
		{48, []byte{0x41}, true, "gfx1100"},
		{7, []byte{65}, true, "OS ABI 65"},
		{8, []byte{1}, true, "version 3"},
		{relocations + 8, []byte{14}, true, "relocation type 14"},
		{relocations + 4, []byte{1}, false, "points outside"},
		{descriptor + 20, []byte{1}, false, "not code"},
		{descriptor + 7, []byte{1}, false, "scratch"},
		{descriptor + 55, []byte{1}, true, "exceptions"},
		{descriptor + 57, []byte{0x84}, true, "properties 0x8000"},
		{descriptor + 52, []byte{0x83}, false, "user SGPRs"},
		{metadata + 16, []byte{0xdd, 0x7f, 0xff, 0xff, 0xff}, false, "metadata is damaged"},
		{metadata, bytes.Repeat([]byte{0x91}, 100), false, "nested too deeply"},
	} {
		data := corpusFile(t, "function_pointers/w32.hsaco")
		copy(data[c.at:], c.patch)
		err := use(data)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.As(err, new(*stop.Refusal)) != c.refusal {
			t.Errorf("want %q (a refusal: %v), got %v", c.want, c.refusal, err)
		}
	}
}

// use does all that can be done with an object.
func use(data []byte) error {
	o, err := Parse(data)
	if err != nil {
		return err
	}
	o.Texts()
	if o.Size < 1<<20 {
		o.Image(testSite.Image)
	}
	for _, k := range o.Kernels {
		launch := &Launch{Grid: [3]uint32{100, 3, 1}, Group: k.Group()}
		for _, size := range k.ArgumentSizes() {
			launch.Arguments = append(launch.Arguments, make([]byte, min(size, MaxBlockBytes)))
		}
		if _, _, err := k.Prepare(launch, testSite); err != nil {
			return err
		}
	}
	return nil
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"saxpy/gfx1013.hsaco", "function_pointers/w32.hsaco", "reduce/w64.hsaco"} {
		f.Add(corpusFile(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		before := bytes.Clone(data)
		if err := use(data); err != nil && err.Error() == "" {
			t.Error("an error says nothing")
		}
		if !bytes.Equal(data, before) {
			t.Error("the input was changed")
		}
	})
}

func TestAKernelMayRelyOnWholeGroups(t *testing.T) {
	source := map[string][]byte{"k.cl": []byte("kernel void k(void) {}")}
	for flag, wanted := range map[string]bool{"-foffload-uniform-block": true, "-fno-offload-uniform-block": false} {
		o := mustParse(t, makeFile(t, source, "clang-19 -x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib "+flag+" k.cl -o out"))
		for grid, whole := range map[uint32]bool{128: true, 100: false} {
			err := o.Kernels[0].Check(&Launch{Grid: [3]uint32{2, grid, 1}, Group: [3]uint32{1, 64, 1}})
			if refused := err != nil && strings.Contains(err.Error(), ".uniform_work_group_size"); refused != (wanted && !whole) || !refused && err != nil {
				t.Errorf("%s, a grid of %d: %v", flag, grid, err)
			}
		}
	}
}
