package shader

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Stage is the hardware stage that a program runs in.
type Stage string

// The stages.
const (
	Compute   Stage = "compute"
	Vertex    Stage = "vertex"    // the legacy VS stage
	Primitive Stage = "primitive" // NGG
	Pixel     Stage = "pixel"
)

// Program is bare machine code, as an emulator finds it in guest memory.
type Program struct {
	Name  string // for messages and for the Module
	Code  []byte // starting with the first instruction
	Stage Stage
	GPU   string // as in wavelift.Options
	Wave  uint32 // 32 or 64; if 0, what Registers say
	// Registers are keyed by "NAME" or "NAME.FIELD". A register of which only
	// fields are given is otherwise zero. docs/translate.md says which matter.
	Registers map[string]uint32
}

// waveBits says where each stage's registers choose wave32.
var waveBits = map[Stage][2]string{
	Compute:   {"COMPUTE_DISPATCH_INITIATOR", "CS_W32_EN"},
	Vertex:    {"VGT_SHADER_STAGES_EN", "VS_W32_EN"},
	Primitive: {"VGT_SHADER_STAGES_EN", "GS_W32_EN"},
	Pixel:     {"SPI_PS_IN_CONTROL", "PS_W32_EN"},
}

func (p *Program) settings(o Options) (cp.Settings, error) {
	waveBit, known := waveBits[p.Stage]
	switch {
	case !known:
		return nil, fmt.Errorf("the stage %q is not %s, %s, %s or %s", p.Stage, Compute, Vertex, Primitive, Pixel)
	case p.Wave != 0 && p.Wave != 32 && p.Wave != 64:
		return nil, fmt.Errorf("a wave has 32 or 64 lanes, not %d", p.Wave)
	case o.LDS != 0:
		return nil, errors.New("only a kernel has dynamic LDS: a compute program's is LDS_SIZE in COMPUTE_PGM_RSRC2")
	case o.Group != [3]uint32{} && p.Stage != Compute:
		return nil, fmt.Errorf("a %s program has no group", p.Stage)
	}
	s := cp.Settings{}
	for _, key := range slices.Sorted(maps.Keys(p.Registers)) { // a register, then its fields
		name, field, isField := strings.Cut(key, ".")
		id, ok := register.Lookup(name)
		fields := id.Fields()
		i := slices.IndexFunc(fields, func(f register.Field) bool { return f.Name == field })
		switch value := p.Registers[key]; {
		case !ok:
			return nil, fmt.Errorf("no register is named %s", name)
		case !isField:
			s[id] = value
		case i < 0:
			return nil, fmt.Errorf("%s has no field %s", name, field)
		case uint64(value)>>fields[i].Width != 0:
			return nil, fmt.Errorf("%d does not fit the %d bits of %s", value, fields[i].Width, key)
		default:
			s.Set(id, field, value)
		}
	}
	if p.Wave != 0 {
		s.Set(register.Named(waveBit[0]), waveBit[1], 64/p.Wave-1)
	}
	if p.Stage == Vertex || p.Stage == Primitive {
		s.Set(register.Named("VGT_SHADER_STAGES_EN"), "PRIMGEN_EN", map[Stage]uint32{Primitive: 1}[p.Stage])
	}
	groupX := register.Named("COMPUTE_NUM_THREAD_X")
	for axis, size := range o.Group {
		if size != 0 {
			s[groupX+register.ID(axis)] = size
		}
	}
	if _, given := s[groupX]; p.Stage == Compute && !given {
		return nil, errors.New("a compute program needs a group, or COMPUTE_NUM_THREAD_X")
	}
	return s, nil
}

// Translate makes a compute, vertex or fragment shader of the program. The
// error is a *wavelift.Refusal if no such shader can carry it out exactly.
func (p *Program) Translate(o Options) (*Module, error) {
	gpu, err := profile.Named(cmp.Or(p.GPU, profile.GFX1030.Name))
	if err != nil {
		return nil, err
	}
	settings, err := p.settings(o)
	if err != nil {
		return nil, err
	}
	if len(p.Code) == 0 || len(p.Code)%4 != 0 {
		return nil, fmt.Errorf("the code has %d bytes, which is not one or more dwords", len(p.Code))
	}
	var code memory.Space
	if _, err := code.Map(o.address(), p.Code); err != nil {
		return nil, err
	}

	var d *work.Dispatch
	var plain *stage.Plain
	if p.Stage == Compute {
		d, err = settings.Compute(gpu)
	} else {
		plain = &stage.Plain{Pixel: p.Stage == Pixel}
		plain.Draw, err = settings.Draw(gpu)
	}
	switch {
	case err != nil:
		return nil, err
	case p.Stage == Pixel:
		d = &plain.Draw.Pixel
	case plain != nil:
		d = &plain.Draw.Vertex
	}
	d.Program = work.Program{Entry: o.address(), Name: cmp.Or(p.Name, string(p.Stage))}
	return translateProgram(d, &code, nil, o, plain)
}
