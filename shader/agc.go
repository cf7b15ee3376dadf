package shader

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// AGC is a shader with the header of the PS5's graphics library, which lists its registers.
type AGC struct {
	// Program has those registers. Its Stage is empty if the shader has no meaning by itself.
	Program
	Kind string // the stage, or the part of one, in words

	inputs, outputs []semantic
}

// ErrNoHeader is data that does not start as such a shader does.
var ErrNoHeader = errors.New("it has no AGC shader header")

const (
	agcMagic   = "1234"
	agcVersion = 0x18
)

// agcHeader is the fixed part. In a file a pointer counts from its own place, and once the
// library has created the shader it is an address.
type agcHeader struct {
	Magic, Version                           uint32
	UserData, Code                           uint64
	Context, SH, Specials, Inputs, Outputs   uint64
	HeaderBytes, CodeBytes, _, _, InputCount uint32
	ScratchDwords, OutputCount, SpecialBytes uint16
	Kind, ContextCount, SHCount              uint8
	_                                        [3]uint8
}

// The places of the pointers.
const (
	contextAt = 0x18 + 8*iota
	shAt
	specialsAt
	inputsAt
	outputsAt
)

type registerPair struct{ Offset, Value uint32 }

// agcSpecials are what the library merges with other state. A pair with offset 0 is unused.
type agcSpecials struct {
	Groups, Stages        registerPair
	DispatchModifier      uint32
	_                     [3]uint32
	OutputType, UserVGPRs registerPair
}

// semantic joins a parameter to the attribute that has the same id.
type semantic uint32

func (s semantic) id() uint8         { return uint8(s) }
func (s semantic) parameter() uint32 { return uint32(s >> 8 & 31) }

// control is SPI_PS_INPUT_CNTL for an input.
func (s semantic) control(parameter uint32) uint32 {
	const halves, flat, perVertex = 3 << 20, 1 << 22, 1 << 24
	const ownValues, flatShade, fp16Mode = 32, 1 << 10, 1 << 19
	switch {
	case s&perVertex != 0:
		return parameter | ownValues | flatShade
	case s&flat != 0:
		return parameter | flatShade
	case s&halves != 0:
		return parameter | fp16Mode
	}
	return parameter
}

var agcKinds = []struct {
	name    string
	stage   Stage
	waveBit [2]string
}{
	{"compute shader", Compute, waveBits[Compute]},
	{"pixel shader", Pixel, waveBits[Pixel]},
	{"primitive shader", Primitive, waveBits[Primitive]},
	{"hull shader", "", hullWaveBit},
	{"first half of a primitive shader", "", waveBits[Primitive]},
	{"first half of a hull shader", "", hullWaveBit},
	{"second half of a primitive shader", "", waveBits[Primitive]},
	{"second half of a hull shader", "", hullWaveBit},
	{"shader function", "", waveBits[Compute]},
}

var hullWaveBit = [2]string{"VGT_SHADER_STAGES_EN", "HS_W32_EN"}

// LoadAGC reads an ELF file with the sections .shader_header and .shader_text, or a header
// that is followed by any zeros and then by its code. For other data the error is ErrNoHeader.
func LoadAGC(data []byte) (*AGC, error) {
	header, code, inELF := agcSections(data)
	if !inELF {
		header = data
	}
	var h agcHeader
	switch _, err := binary.Decode(header, binary.LittleEndian, &h); {
	case !inELF && !bytes.HasPrefix(data, []byte(agcMagic)):
		return nil, ErrNoHeader
	case err != nil || uint64(h.HeaderBytes) > uint64(len(header)):
		return nil, errors.New("its AGC header is cut off")
	case !bytes.HasPrefix(header, []byte(agcMagic)) || h.Version != agcVersion:
		return nil, fmt.Errorf("its AGC header starts with %q and version %#x, not with %q and %#x", header[:4], h.Version, agcMagic, agcVersion)
	case int(h.Kind) >= len(agcKinds):
		return nil, fmt.Errorf("its AGC header has the unknown stage %d", h.Kind)
	}
	if !inELF {
		// No instruction is a zero dword, though one may start with a zero byte.
		code = data[h.HeaderBytes:]
		if uint64(len(code)) > uint64(h.CodeBytes) {
			code = data[max((len(data)-len(bytes.TrimLeft(code, "\x00")))&^3, int(h.HeaderBytes)):]
		}
	}
	if uint64(len(code)) < uint64(h.CodeBytes) || h.CodeBytes < 4 {
		return nil, fmt.Errorf("its AGC header is for %d bytes of code, and %d are there", h.CodeBytes, len(code))
	}
	kind := agcKinds[h.Kind]
	a := &AGC{Kind: kind.name, Program: Program{Code: code[:h.CodeBytes&^3], Stage: kind.stage, GPU: profile.PS5.Name, Registers: map[string]uint32{}}}
	if err := a.readTables(&h, header[:h.HeaderBytes]); err != nil {
		return nil, err
	}
	bit := register.Named(kind.waveBit[0]).Field(kind.waveBit[1])
	a.Wave = 64 >> bit.Of(a.Registers[kind.waveBit[0]])
	return a, nil
}

func agcSections(data []byte) (header, code []byte, found bool) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil || file.Section(".shader_header") == nil {
		return nil, nil, false
	}
	read := func(name string) (contents []byte) {
		if section := file.Section(name); section != nil { // the header's sizes show what is missing
			contents, _ = io.ReadAll(io.LimitReader(section.Open(), int64(len(data))))
		}
		return contents
	}
	return read(".shader_header"), read(".shader_text"), true
}

// offsetOf returns where in the header the pointer at a place leads.
func (h *agcHeader) offsetOf(pointer, place uint64) uint64 {
	if pointer < uint64(h.HeaderBytes) {
		return place + pointer
	}
	// The header's own address is not recorded, but its first table follows the fixed part.
	pointers := slices.DeleteFunc([]uint64{h.UserData, h.Context, h.SH, h.Specials, h.Inputs, h.Outputs}, func(p uint64) bool { return p == 0 })
	return pointer - slices.Min(pointers) + uint64(binary.Size(h))
}

func (a *AGC) readTables(h *agcHeader, header []byte) error {
	if a.Stage == Pixel && h.InputCount > work.MaxParameters {
		return fmt.Errorf("its AGC header has %d inputs, and a pixel shader takes %d", h.InputCount, work.MaxParameters)
	} else if a.Stage == Pixel {
		a.inputs = make([]semantic, h.InputCount)
	} else {
		a.outputs = make([]semantic, h.OutputCount)
	}
	context, sh, specials := make([]registerPair, h.ContextCount), make([]registerPair, h.SHCount), make([]agcSpecials, min(h.Specials, 1))
	for _, table := range []struct {
		name           string
		pointer, place uint64
		into           any
	}{
		{"context registers", h.Context, contextAt, context}, {"SH registers", h.SH, shAt, sh}, {"special registers", h.Specials, specialsAt, specials},
		{"inputs", h.Inputs, inputsAt, a.inputs}, {"outputs", h.Outputs, outputsAt, a.outputs},
	} {
		if binary.Size(table.into) == 0 {
			continue
		}
		at := min(h.offsetOf(table.pointer, table.place), uint64(len(header)))
		if _, err := binary.Decode(header[at:], binary.LittleEndian, table.into); err != nil || table.pointer == 0 {
			return fmt.Errorf("the %s of its AGC header lie outside it", table.name)
		}
	}
	for i, input := range a.inputs {
		a.set(register.SPI_PS_INPUT_CNTL_0+register.ID(i), input.control(uint32(i)))
	}
	for _, s := range specials {
		a.setPairs(register.Context, s.Stages, s.OutputType)
		a.setPairs(register.UserConfig, s.Groups, s.UserVGPRs)
		if a.Stage == Compute {
			a.set(register.COMPUTE_DISPATCH_INITIATOR, s.DispatchModifier)
		}
	}
	a.setPairs(register.Context, context...)
	a.setPairs(register.SH, sh...)
	if config, ok := a.Registers["SPI_VS_OUT_CONFIG"]; ok {
		count, none := register.SPI_VS_OUT_CONFIG.Field("VS_EXPORT_COUNT"), register.SPI_VS_OUT_CONFIG.Field("NO_PC_EXPORT")
		a.set(register.SPI_PS_IN_CONTROL, (count.Of(config)+1)*(1-none.Of(config)))
	}
	return nil
}

func (a *AGC) setPairs(bank register.Bank, pairs ...registerPair) {
	for _, pair := range pairs {
		if id := bank.Start + register.ID(pair.Offset&0xffff); pair.Offset != 0 && bank.Holds(id) {
			a.set(id, pair.Value)
		}
	}
}

// set passes over registers with no name, which no stage reads.
func (a *AGC) set(id register.ID, value uint32) {
	if _, named := register.Lookup(id.String()); named {
		a.Registers[id.String()] = value
	}
}

// Feed gives a primitive shader the attributes of a pixel shader, as the library links the two.
// Otherwise attribute n is parameter n, and is interpolated.
func (a *AGC) Feed(pixel *AGC) error {
	if a.Stage != Primitive || pixel.Stage != Pixel {
		return fmt.Errorf("a primitive shader feeds a pixel shader, and these are a %s and a %s", a.Kind, pixel.Kind)
	}
	for i, input := range pixel.inputs {
		output := slices.IndexFunc(a.outputs, func(s semantic) bool { return s.id() == input.id() })
		if output < 0 {
			return fmt.Errorf("input %d of the pixel shader has the semantic %d, which no output has", i, input.id())
		}
		a.set(register.SPI_PS_INPUT_CNTL_0+register.ID(i), input.control(a.outputs[output].parameter()))
	}
	a.set(register.SPI_PS_IN_CONTROL, uint32(len(pixel.inputs)))
	return nil
}

// Translate is Program.Translate. It refuses a shader that has no stage.
func (a *AGC) Translate(o Options) (*Module, error) {
	if a.Stage == "" {
		return nil, stop.Refuse(stop.Place{Program: a.Name}, "a %s cannot be a shader of its own, only part of a whole draw or dispatch", a.Kind)
	}
	return a.Program.Translate(o)
}
