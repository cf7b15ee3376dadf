package randomasm

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/work"
)

// The first two regions lie across a multiple of 4 GiB, so that address sums carry.
const (
	input      memory.Address = 0x31_0000_0000 - 0x800
	output     memory.Address = 0x52_0000_0000 - 0x1000
	spare                     = output + 1<<24 // has cells too
	areasAt                   = 0x4_0000       // from there: 1 KiB for each wave
	inputBytes                = 64 << 10
	pointersAt                = 0xff00 // in the input: the pointer variables, and the distance from the output to the second
	cellBytes                 = 256    // of output for each work-item, and for the counters before those
)

// launch is all of a test case but the code.
type launch struct {
	seed, inputs uint64
	rig.Program
	memory rig.Memory
}

var edgeWords = []uint32{
	0, 1, 2, 31, 32, 0xff, 0x7fff, 0x8000, 0xffff, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 0x3c00_7c01, 0x03ff_8001,
	0x3f80_0000, 0xbf80_0000, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000, 0x7f80_0001, 0x7f7f_ffff, 0x4f00_0000, 0x4f80_0000,
	0x0080_0000, 0x0040_0000, 0x8000_0003, 0x0100_0001, 0x1f80_0000, 0x7ff0_0000, 0x0010_0000,
}

func randomWord(random *rand.Rand) uint32 {
	return oneOf(random, random.Uint32(), random.Uint32(), random.Uint32N(70), oneOf(random, edgeWords...),
		math.Float32bits(float32(random.NormFloat64()*8)))
}

func newLaunch(seed uint64) launch {
	random := rand.New(rand.NewPCG(seed, 0))
	wave := oneOf[uint32](random, 32, 64)
	l := launch{seed: seed, Program: rig.Program{Groups: 1 + random.Uint32N(3), State: work.State{
		GPU: oneOf(random, profile.GFX1030, profile.GFX1030, profile.GFX1013), Wave: wave, VGPRs: 32, FixedSGPRs: 0xf << 12,
		Mode: oneOf(random, 0x3f0, 0x3f0, 0x3c0, 0x1c0, 0x1f0, work.Mode(random.Uint32N(0x40)<<4), work.Mode(random.Uint32N(0x400))),
	}}}
	l.State.Group[0] = oneOf(random, wave, 2*wave, 128, 1+random.Uint32N(wave), 1+random.Uint32N(200))

	const unorm8x4, sint16x2, uint32x1, float32x4 = 56, 28, 20, 77
	table := rig.Buffer{Base: input + 16, Stride: 4 * random.Uint32N(9), Records: oneOf(random, 0, 40, 100, random.Uint32N(300)),
		Format: oneOf[uint32](random, unorm8x4, sint16x2, uint32x1, float32x4), Selects: rig.XYZW,
		Check: random.Uint32N(4), IndexStride: random.Uint32N(4), Swizzled: random.IntN(8) == 0}
	l.UserData = slices.Concat(rig.Pointer(input), rig.Pointer(output), rig.Bytes(output, uint32(l.cellsBytes())).Words(),
		table.Words(), rig.Scratch(wave).Words(), []uint32{0, 0})
	l.drawInputs(0)
	return l
}

func (l *launch) cellsBytes() int { return int(1+l.Groups*l.State.Group[0]) * cellBytes }

// drawInputs sets what may differ between launches of one program: the data, the
// arguments, and whether pointers alias.
func (l *launch) drawInputs(inputs uint64) {
	random := rand.New(rand.NewPCG(l.seed, 2+inputs))
	words := make([]byte, 0, inputBytes)
	for len(words) < inputBytes {
		words = binary.LittleEndian.AppendUint32(words, randomWord(random))
	}
	first, second := oneOf(random, output, output, spare), oneOf(random, spare, spare, output, output+16)
	for i, pointer := range []memory.Address{first, second, second - output} {
		binary.LittleEndian.PutUint64(words[pointersAt+8*i:], uint64(pointer))
	}
	const areasBytes = 3 * 8 << 10 // for the most groups and waves
	filled := func(size int) []byte { return slices.Repeat(words[:1001], size/1001+1)[:size] }
	l.inputs, l.memory = inputs, rig.Memory{input: words, output: filled(l.cellsBytes()), spare: filled(l.cellsBytes()), spare + areasAt: filled(areasBytes)}
	l.UserData[16], l.UserData[17] = random.Uint32(), random.Uint32N(8)
}

// exchangeAt is where the slots for barriers start in LDS. Some programs get more
// LDS than hosts have shared memory.
func (l *launch) exchangeAt() uint32 {
	if l.seed%8 == 0 {
		return 0xd000
	}
	return 0x1000
}

const headerFormat = "; seed %d, inputs %d, %d groups"

// withSource returns the launch's program, with a first line from which
// readProgram can make the launch again.
func (l *launch) withSource(source string) *rig.Program {
	p := l.Program
	p.Source = fmt.Sprintf(headerFormat+" of %d, %s, wave%d, mode %#x\n%s", l.seed, l.inputs, p.Groups, p.State.Group[0], p.State.GPU.Name, p.State.Wave, p.State.Mode, source)
	if strings.Contains(source, "ds_write") {
		p.State.LDSBytes = l.exchangeAt() + 0x3000
	}
	if strings.Contains(source, "scratch_") {
		p.State.ScratchBytes = 64
	}
	return &p
}

// A statement can be deleted, or replaced by one of its bodies.
type statement struct {
	parts []part
	needs traits
}

// part is a line or a body.
type part struct {
	line string
	body *body
}

type body []*statement

func (b body) visit(line func(string), enter func(*statement)) {
	for _, s := range b {
		enter(s)
		for _, p := range s.parts {
			if p.body != nil {
				p.body.visit(line, enter)
			} else {
				line(p.line)
			}
		}
	}
}

// program is a launch with statements that can be shrunk.
type program struct {
	launch
	kind   kind
	setups map[string]*statement // by the trait that needs each
	main   body
}

func (p *program) source() string {
	needs := traits{""}
	p.main.visit(func(string) {}, func(s *statement) { needs = append(needs, s.needs...) })
	var all body
	for _, need := range setupOrder {
		if needs.has(need) {
			all = append(all, p.setups[need])
		}
	}
	var text strings.Builder
	append(all, p.main...).visit(func(line string) {
		if !strings.HasSuffix(line, ":") {
			text.WriteByte('\t')
		}
		text.WriteString(line + "\n")
	}, func(*statement) {})
	return text.String() + "\ts_endpgm\n"
}

// shrink makes p as small as it can while fails holds.
func (p *program) shrink(fails func() bool) {
	if groups := p.Groups; groups > 1 {
		p.Groups = 1
		if !fails() {
			p.Groups = groups
		}
	}
	for p.main.shrink(fails) {
	}
}

func (b *body) shrink(fails func() bool) (shrunk bool) {
	try := func(start, end int, with body) bool {
		whole := *b
		*b = slices.Concat(whole[:start], with, whole[end:])
		if fails() {
			shrunk = true
			return true
		}
		*b = whole
		return false
	}
	for size := (len(*b) + 1) / 2; size > 0; size /= 2 {
		for end := len(*b); end > 0; end -= size {
			try(max(end-size, 0), end, nil)
		}
	}
	for i := len(*b) - 1; i >= 0; i-- {
		for _, p := range (*b)[i].parts {
			if p.body == nil {
				continue
			}
			if try(i, i+1, *p.body) {
				break
			}
			shrunk = p.body.shrink(fails) || shrunk
		}
	}
	return shrunk
}
