package listing

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// Kind is a kind of descriptor.
type Kind struct {
	Name     string
	Dwords   int
	Describe func(words []uint32) string
}

// The kinds.
var (
	Buffer  = Kind{"buffer", 4, func(w []uint32) string { return texture.DescribeBuffer([4]uint32(w)) }}
	Image   = Kind{"image", 8, func(w []uint32) string { return texture.DescribeImage([8]uint32(w)) }}
	Sampler = Kind{"sampler", 4, func(w []uint32) string { return texture.DescribeSampler([4]uint32(w)) }}
)

func (p *printer) describeDispatch(v cp.Visit) []string {
	userData := v.Registers.ComputeUserData()
	if p.memory == nil {
		return guessDescriptors(userData)
	}
	const wave32 = 1 << 15 // in the initiator, which ends every dispatch packet
	entry := v.Registers.ComputeProgram()
	t := tracer{memory: p.memory, found: []string{"program at " + entry.String()}}
	for i, word := range userData {
		t.sgprs[i] = sgpr{word, true, fmt.Sprintf("in user data %d", i)}
	}
	t.trace(isa.Target{Chip: p.gpu.Chip, Wave64: v.Packet[len(v.Packet)-1]&wave32 == 0}, entry)
	return t.found
}

// guessDescriptors goes by looks, where there is no program to ask. Buffers and
// images have a type, and a bit that is always set; samplers have neither.
func guessDescriptors(userData []uint32) (found []string) {
	const alignment = 4 // of descriptors in SGPRs
	for i := 0; i+Buffer.Dwords <= len(userData); i += alignment {
		words, kind := userData[i:], Buffer
		switch buffer := [4]uint32(words); {
		case len(words) >= Image.Dwords && descriptor.ImageValid.IsSet([8]uint32(words)) && descriptor.ImageResourceLevel.IsSet([8]uint32(words)):
			kind = Image
		case descriptor.BufferType.Of(buffer) != 0 || descriptor.BufferResourceLevel.Of(buffer) == 0:
			continue
		}
		found = append(found, fmt.Sprintf("likely %s in user data %d: %s", kind.Name, i, kind.Describe(words[:kind.Dwords])))
		i += kind.Dwords - alignment
	}
	return found
}

// tracer reads a program from top to bottom, follows user data through moves and
// loads, and notes the descriptors that instructions then use. One that is
// computed, or chosen by an index, is not found.
type tracer struct {
	memory memory.Reader
	sgprs  [isa.VCCHi + 1]sgpr
	found  []string
}

type sgpr struct {
	value  uint32
	known  bool
	origin string
}

func (t *tracer) trace(target isa.Target, at memory.Address) {
	const maxInstructions = 1 << 16
	furthest := at // that a branch leads to
	for range maxInstructions {
		in, ok := t.decode(target, at)
		if !ok {
			return
		}
		at += memory.Address(in.Size)
		name := in.Opcode.String()
		if name == "s_endpgm" && at > furthest {
			return
		}
		if name == "s_branch" || strings.HasPrefix(name, "s_cbranch") {
			furthest = max(furthest, at+memory.Address(4*int64(in.Imm)))
		}
		t.noteDescriptors(&in, name)
		t.assign(in.Dst, t.result(&in, name))
		t.assign(in.Carry, nil)
	}
}

func (t *tracer) decode(target isa.Target, at memory.Address) (isa.Inst, bool) {
	var code [20]byte // the longest instruction
	n := len(code)
	for n > 0 && t.memory.Read(at, code[:n]) != nil {
		n -= 4
	}
	in, err := target.Decode(code[:n])
	return in, err == nil
}

func (t *tracer) noteDescriptors(in *isa.Inst, name string) {
	switch {
	case in.Encoding == isa.MUBUF || in.Encoding == isa.MTBUF || strings.HasPrefix(name, "s_buffer_"):
		t.note(Buffer, in.Base)
	case in.Encoding == isa.MIMG && !strings.HasPrefix(name, "image_bvh"):
		t.note(Image, in.Base)
		t.note(Sampler, in.Sampler)
	}
}

func (t *tracer) note(kind Kind, o isa.Operand) {
	words, ok := t.values(o)
	if !ok {
		return
	}
	words = append(words, make([]uint32, kind.Dwords)...) // an image may come in four dwords
	line := fmt.Sprintf("%s %s: %s", kind.Name, t.sgprs[o.Reg].origin, kind.Describe(words[:kind.Dwords]))
	if !slices.Contains(t.found, line) {
		t.found = append(t.found, line)
	}
}

// registers returns the operand's SGPRs, or nil if it is something else.
func (t *tracer) registers(o isa.Operand) []sgpr {
	if end := int(o.Reg) + int(o.Dwords); end <= len(t.sgprs) {
		return t.sgprs[o.Reg:end]
	}
	return nil
}

func (t *tracer) values(o isa.Operand) (words []uint32, known bool) {
	for _, r := range t.registers(o) {
		if !r.known {
			return nil, false
		}
		words = append(words, r.value)
	}
	return words, len(words) > 0
}

func (t *tracer) assign(o isa.Operand, values []sgpr) {
	to := t.registers(o)
	clear(to[copy(to, values):])
}

// result returns what an instruction writes to its destination, if that is known.
func (t *tracer) result(in *isa.Inst, name string) []sgpr {
	const origin = "made by the program"
	switch {
	case name == "s_movk_i32":
		return []sgpr{{uint32(in.Imm), true, origin}}
	case name == "s_mov_b32" || name == "s_mov_b64":
		if bits, ok := in.Constant(in.Src[0]); ok {
			return []sgpr{{uint32(bits), true, origin}, {uint32(bits >> 32), true, origin}}
		}
		return t.registers(in.Src[0])
	case strings.HasPrefix(name, "s_load_dword"):
		return t.load(in)
	}
	return nil
}

func (t *tracer) load(in *isa.Inst) (loaded []sgpr) {
	base, ok := t.values(in.Base)
	if !ok {
		return nil
	}
	pointer := (uint64(base[1])<<32 | uint64(base[0])) + uint64(in.Imm)
	if in.SOffset.Dwords != 0 && in.SOffset.Reg != isa.Null {
		offset, ok := t.values(in.SOffset)
		if !ok {
			return nil
		}
		pointer += uint64(offset[0])
	}
	at, data := memory.Cut(pointer&^3), make([]byte, 4*int(in.Dst.Dwords))
	if t.memory.Read(at, data) != nil {
		return nil
	}
	for word := range slices.Chunk(data, 4) {
		loaded = append(loaded, sgpr{binary.LittleEndian.Uint32(word), true, "at " + at.String()})
		at += 4
	}
	return loaded
}
