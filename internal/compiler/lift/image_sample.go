package lift

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// sampling is what the words of a sample's or gather's mnemonic say.
type sampling struct {
	op     texture.Op
	coarse bool // a quad has one set of derivatives
	narrow bool // derivatives are halves
	bias   bool
	level  bool // a level follows the coordinates
	clamp  bool // or a least level does
}

func (s sampling) isImplicit() bool { return s.op&texture.OpImplicit != 0 }

func init() {
	const gradients, implicit = texture.OpGradients, texture.OpGradients | texture.OpImplicit
	levels := map[string]sampling{
		"_lz": {}, "_l": {level: true}, "_d": {op: gradients}, "_cd": {op: gradients, coarse: true},
		"": {op: implicit}, "_b": {op: implicit, bias: true},
	}
	for _, infix := range []string{"", "_b", "_d", "_cd"} {
		clamped := levels[infix]
		clamped.clamp = true
		levels[infix+"_cl"] = clamped
	}
	for stem, kind := range map[string]texture.Op{
		"image_sample": 0, "image_sample_c": texture.OpCompare,
		"image_gather4": texture.OpGather, "image_gather4_c": texture.OpGather | texture.OpCompare,
	} {
		for infix, s := range levels {
			for suffix, offset := range map[string]texture.Op{"": 0, "_o": texture.OpOffset} {
				wide := s
				wide.op |= texture.OpSample | kind | offset
				narrow := wide
				narrow.narrow = true
				define(stem+infix+suffix, wide.sample)
				define(stem+infix+suffix+"_g16", narrow.sample)
			}
		}
	}
	define("image_get_lod", sampling{op: texture.OpSample | implicit}.levelOfDetail)
	defineRefused("image_gather4h image_msaa_load", "no public source says which texels it reads")
}

func (s sampling) sample(l *lifter) {
	switch {
	case s.op&texture.OpGather != 0 && bits.OnesCount8(l.in.DMask) != 1:
		l.refuse("%v with dmask %#x is not supported: a gather reads one channel", l.in.Opcode, l.in.DMask)
		return
	case s.op&texture.OpCompare != 0 && l.neverSet(l.in.Sampler.Reg):
		l.refuse(unreadableSampler, l.in.Opcode, "nothing sets "+l.in.Sampler.Reg.String())
		return
	case s.op&texture.OpGather != 0:
		s.op |= texture.OpChannel * texture.Op(bits.TrailingZeros8(l.in.DMask))
		if !s.isImplicit() && !s.level {
			s.op |= texture.OpBaseLevel
		}
	}
	i, sampler, at := s.descriptor(l), l.words(l.in.Sampler), s.point(l)
	if s.suitsHost(l, at) {
		i = l.offerToHost(i, sampler)
	}
	sampler = l.knownUnless(i.onHost, sampler)
	i = l.checked(l.layOut(i), sampler)
	unbordered := append(at.words(), l.zeros(4)...)
	l.requireUncompressed(i, metadata.PendingInSampleBuiltin, []ir.Value{i.op}, sampler, unbordered)
	i = l.withResidency(i, texture.UnboundInSampleBuiltin, sampler, i.layout, unbordered)
	results := s.orSampled(l, i, at, l.callOn(i, texture.SampleBuiltin, sampler, i.layout, at.words(), l.customBorder(i, sampler)))
	if s.op&texture.OpGather == 0 {
		results = l.underDMask(results)
	}
	l.setComponents(i, results)
}

func (s sampling) levelOfDetail(l *lifter) {
	i := l.layOut(s.descriptor(l))
	sampler := l.knownUnless(i.onHost, l.words(l.in.Sampler))
	i = l.checked(i, sampler)
	levels := l.CallAll(texture.LevelOfDetailBuiltin, slices.Concat([]ir.Value{i.op}, i.shape, sampler, i.layout, s.point(l).words(), l.zeros(4))...)
	l.setComponents(i, l.underDMask(append(levels, l.zeros(2)...)))
}

func (s sampling) descriptor(l *lifter) image {
	if l.has(isa.Unorm) {
		s.op |= texture.OpUnnormalized
	}
	if l.state.BorderColors != 0 {
		s.op |= texture.OpBorderTable
	}
	return l.descriptor(s.op)
}

// point is a texture.Point, up to its border colour.
type point struct {
	coordinates, gradients           []ir.Value
	level, least, reference, offsets ir.Value
	// inAnyLane has the coordinates of an implicit sample as the quad sees them, in EXEC or not.
	inAnyLane []ir.Value
}

func (p point) words() []ir.Value {
	return slices.Concat(p.coordinates, []ir.Value{p.level, p.least}, p.gradients, []ir.Value{p.reference, p.offsets})
}

// point reads a sample's registers, which run: offsets, bias, reference,
// derivatives, coordinates, level.
func (s sampling) point(l *lifter) (p point) {
	address := l.imageAddress()
	optional := func(present, narrow bool) ir.Value {
		if !present {
			return l.Word(0)
		}
		return address.floats(1, narrow)[0]
	}
	p.offsets = optional(s.op&texture.OpOffset != 0, false)
	p.level, p.least = optional(s.bias, address.a16), l.Word(0)
	p.reference = optional(s.op&texture.OpCompare != 0, false)
	p.gradients = s.gradients(address)
	if s.isImplicit() {
		whole := *address
		whole.read = l.get
		p.inAnyLane = whole.point(false)[:texelLevel]
	}
	at := address.point(s.level || s.clamp)
	p.coordinates = at[:texelLevel]
	if s.level {
		p.level = at[texelLevel]
	} else if s.clamp {
		p.least = at[texelLevel]
	}
	return p
}

// point takes a sample's coordinates, and a level after them if there is one.
func (a *imageAddress) point(level bool) []ir.Value {
	return a.coordinates(level, func(n int) []ir.Value { return a.floats(n, a.a16) })
}

// gradients takes the derivatives, or finds them from the coordinates that come next.
func (s sampling) gradients(a *imageAddress) []ir.Value {
	if s.isImplicit() {
		args := []ir.Value{a.Word(uint32(a.in.Dim))}
		for _, lane := range []uint32{topLeft, topRight, bottomLeft} {
			args = append(args, a.inQuad(lane).point(false)[:texelLevel]...)
		}
		return a.CallAll(texture.GradientsBuiltin, args...)
	}
	gradients, axes := a.zeros(6), imageDimensions[a.in.Dim].axes
	for direction := 0; direction < 2 && s.op&texture.OpGradients != 0; direction++ {
		if s.coarse {
			a.requireSameInQuad(axes, s.narrow)
		}
		copy(gradients[3*direction:], a.floats(axes, s.narrow))
	}
	return gradients
}

// The lanes of a quad.
const (
	topLeft = iota
	topRight
	bottomLeft
)

// inQuad returns the rest of the address as one lane of each quad has it, in EXEC or not.
func (a *imageAddress) inQuad(lane uint32) *imageAddress {
	other, source := *a, a.Or(a.Masked(a.Lane(), 63&^3), a.Word(lane))
	other.read = func(r isa.Reg) ir.Value { return a.Shuffle(a.get(r), source) }
	return &other
}

// requireSameInQuad looks at the next n values. No source says whose
// derivatives a quad uses when its lanes give different ones.
func (a *imageAddress) requireSameInQuad(n int, narrow bool) {
	own := *a
	first := a.inQuad(topLeft).take(n, narrow)
	for i, v := range own.take(n, narrow) {
		a.Stop(a.AndNot(a.exec(), a.Eq(v, first[i])), ir.Problem{What: "coarse derivatives that differ within a quad are not supported"}, a.Word(0))
	}
}

// customBorder reads the sampler's entry in the border colour table, if it uses one.
func (l *lifter) customBorder(i image, sampler []ir.Value) []ir.Value {
	if l.state.BorderColors == 0 {
		return l.zeros(4)
	}
	entry := l.CallAll(texture.BorderEntryBuiltin, slices.Concat([]ir.Value{i.op}, i.shape, sampler)...)
	address, needed := l.Add(l.Long(uint64(l.state.BorderColors)), l.Widen(entry[0])), entry[1]
	return l.direct(ir.Global, address)(ir.Load, ir.Access{Bytes: 16, Align: 16}, l.And(i.lanes, needed))
}

const unreadableSampler = "%v compares by a sampler that cannot be read: %s"

// neverSet reports whether a scalar register is no user data, and no
// instruction's destination.
func (l *lifter) neverSet(r isa.Reg) bool {
	for d := range l.code.each {
		if d.Dst.Reg <= r && r < d.Dst.Reg+isa.Reg(d.Dst.Dwords) {
			return false
		}
	}
	return uint32(r-isa.S0) >= l.state.UserSGPRs
}

// Stopped returns the error for a problem at an offset of f, which is as Lift
// made it. A compare does not know its function without its sampler, so a
// failure to load that is the compare's refusal, not the load's fault.
func (c *Code) Stopped(d *work.Dispatch, f *ir.Func, at ir.Offset, p ir.Problem, value uint64) error {
	if p == ir.UnmappedLoad {
		const opArg, samplerArg = 3, 6 // after the predicate and the extent, and after the shape
		for v := range f.All {
			if f.Op(v) != ir.CallMemory || f.Callee(v) != texture.SampleBuiltin {
				continue
			}
			op, _ := f.Constant(f.Arg(v, opArg))
			if texture.Op(op)&texture.OpCompare != 0 && comesFrom(f, f.Args(v)[samplerArg:][:4], at, map[ir.Value]bool{}) {
				return stop.Refuse(c.Place(d, f.Nodes[v].At), unreadableSampler, "the sample", fmt.Sprintf("address %#x is not mapped", value))
			}
		}
	}
	return p.At(c.Place(d, at), value)
}

// comesFrom reports whether any of some values depends on a load at an offset.
func comesFrom(f *ir.Func, values []ir.Value, at ir.Offset, seen map[ir.Value]bool) bool {
	return slices.ContainsFunc(values, func(v ir.Value) bool {
		if seen[v] {
			return false
		}
		seen[v] = true
		if f.Op(v) == ir.Load {
			return f.Nodes[v].At == at
		}
		return comesFrom(f, f.Args(v), at, seen)
	})
}
