package shader_test

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/shader"
)

func encode(parts ...any) (data []byte) {
	for _, part := range parts {
		data, _ = binary.Append(data, binary.LittleEndian, part)
	}
	return data
}

// header has its special registers at 0x60 and its SH registers at 0x90, as Sony's compiler puts them.
func header(kind uint8, semantics []uint32, sh ...uint32) []byte {
	end := uint32(0x90 + 4*len(sh))
	return encode([]byte("1234"), uint32(0x18), []uint64{0, 0, 0, 0x70, 0x38, uint64(end - 0x30), uint64(end - 0x38)},
		[]uint32{end + 4*uint32(len(semantics)), 4, 0, 0, uint32(len(semantics))}, []uint16{0, uint16(len(semantics)), 0x30}, []uint8{kind, 0, uint8(len(sh) / 2), 0, 0, 0},
		[]uint32{4: 0x8000, 11: 0}, sh, semantics)
}

var (
	endProgram    = encode(uint32(0xbf810000))
	computeHeader = header(0, nil, 0x207, 8, 0x208, 4, 0x209, 1)
)

func inELF(header, code []byte) []byte {
	const names, start = "\x00.shader_header\x00.shader_text\x00", 64 + 4*64
	h, c := uint64(len(header)), uint64(len(code))
	return encode(
		elf.Header64{Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Machine: uint16(elf.EM_AMDGPU), Version: 1, Shoff: 64, Ehsize: 64, Shentsize: 64, Shnum: 4, Shstrndx: 3},
		[]elf.Section64{{}, {Name: 1, Type: 1, Off: start, Size: h}, {Name: 16, Type: 1, Off: start + h, Size: c}, {Type: 3, Off: start + h + c, Size: uint64(len(names))}},
		header, code, []byte(names))
}

func TestAGCContainers(t *testing.T) {
	for name, data := range map[string][]byte{
		"ELF":    inELF(computeHeader, endProgram),
		"joined": slices.Concat(computeHeader, endProgram),
		"padded": slices.Concat(computeHeader, make([]byte, 88), endProgram, endProgram),
	} {
		a, err := shader.LoadAGC(data)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		m, err := a.Translate(shader.Options{})
		if err != nil || m.Group != [3]uint32{8, 4, 1} || a.Wave != 32 || !slices.Equal(a.Code, endProgram) {
			t.Errorf("%s: got %+v, %v", name, a, err)
		}
	}
}

func TestAGCSemanticsLinkTwoShaders(t *testing.T) {
	load := func(kind uint8, semantics ...uint32) *shader.AGC {
		a, err := shader.LoadAGC(append(header(kind, semantics), endProgram...))
		if err != nil {
			t.Fatal(err)
		}
		return a
	}
	const flat = 1 << 22
	primitive := load(2, 0x00f, 0x12f, 0x203)
	if err := primitive.Feed(load(1, 3, flat|15)); err != nil {
		t.Fatal(err)
	}
	if r := primitive.Registers; r["SPI_PS_INPUT_CNTL_0"] != 2 || r["SPI_PS_INPUT_CNTL_1"] != 0x400 || r["SPI_PS_IN_CONTROL"] != 2 {
		t.Errorf("the registers are %#x", r)
	}
	if err := primitive.Feed(load(1, 4)); err == nil || !strings.Contains(err.Error(), "semantic 4") {
		t.Errorf("an input with no output gives %v", err)
	}
	if _, err := load(4).Translate(shader.Options{}); !errors.As(err, new(*wavelift.Refusal)) {
		t.Errorf("half a shader gives %v", err)
	}
}

func TestBadAGCHeaders(t *testing.T) {
	patched := func(at int, b byte) []byte {
		data := slices.Concat(computeHeader, endProgram)
		data[at] = b
		return data
	}
	for want, data := range map[string][]byte{
		"no AGC shader header":      endProgram,
		"cut off":                   computeHeader[:0x70],
		"version 0x19":              patched(4, 0x19),
		"unknown stage 9":           patched(0x5a, 9),
		"SH registers of its":       patched(0x5c, 4),
		"4 bytes of code, and 0 ar": inELF(computeHeader, nil),
	} {
		if _, err := shader.LoadAGC(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzLoadAGC(f *testing.F) {
	f.Add(inELF(computeHeader, endProgram))
	f.Add(append(header(1, []uint32{1, 2}, 0xa, 1), endProgram...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, err := shader.LoadAGC(data); err == nil && (len(a.Code) == 0 || len(a.Code)%4 != 0) {
			t.Errorf("the code has %d bytes", len(a.Code))
		}
	})
}
