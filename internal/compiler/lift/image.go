package lift

import (
	"math/bits"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

func init() {
	for infix, mip := range map[string]bool{"": false, "_mip": true} {
		for suffix, op := range map[string]texture.Op{"": 0, "_pck": texture.OpRaw, "_pck_sgn": texture.OpRaw | texture.OpSignExtend} {
			define("image_load"+infix+suffix, func(l *lifter) { l.loadTexel(op, mip) })
			define("image_store"+infix+suffix, func(l *lifter) { l.storeTexel(op|texture.OpStore, mip) })
		}
	}
	for name, update := range updates {
		define("image_atomic_"+name, func(l *lifter) { l.updateTexel(update) })
	}
	define("image_get_resinfo", func(l *lifter) {
		i, address := l.layOut(l.descriptor(0)), l.imageAddress()
		size := l.CallAll(texture.SizeBuiltin, slices.Concat([]ir.Value{i.op}, i.shape, i.layout, address.packed(1))...)
		l.setComponents(i, l.underDMask(size))
	})
}

// image is an instruction's view of its descriptor: the arguments that the
// texture unit's built-ins share.
type image struct {
	op            ir.Value
	words         []ir.Value
	shape, layout []ir.Value
	lanes         ir.Value // those that may access it with a built-in
	unbound       ir.Value // those whose texels are in unbound sparse memory, if that is asked

	// Where onHost holds, the host's texture unit serves the instruction instead.
	handle, onHost ir.Value
}

// descriptor reads an instruction's T#.
func (l *lifter) descriptor(op texture.Op) image {
	l.has(isa.Unorm) // matters to samples alone
	words := l.words(l.in.Base)
	if l.has(isa.R128) {
		const lastLevel, multisampled = 0xf << 16, 14 << 28
		l.Stop(l.And(l.exec(), l.And(l.NonZero(l.Masked(words[3], lastLevel)), l.LtU(words[3], l.Word(multisampled)))),
			ir.Problem{What: "mip levels in a 128-bit image descriptor are not supported"}, l.Word(0))
		words = append(words[:4], l.zeros(4)...)
	}
	return image{op: l.Word(uint32(op) | uint32(l.in.Dim)), words: words, unbound: l.Truth(false), onHost: l.Truth(false)}
}

// layOut works out what the built-ins take. A program is not specialised on any
// of it for an image that the host has.
func (l *lifter) layOut(i image) image {
	config, err := texture.ConfigOf(l.state.GPU)
	if err != nil {
		l.refuse("%v", err)
	}
	args := append([]ir.Value{l.Word(uint32(config))}, i.words...)
	i.shape, i.layout = l.knownUnless(i.onHost, l.CallAll(texture.ShapeOfBuiltin, args...)), l.CallAll(texture.LayoutOfBuiltin, args...)
	i.lanes = l.AndNot(l.exec(), i.onHost)
	return i
}

// accessed lays out and checks an image for an instruction that goes on to one texel.
func (l *lifter) accessed(i image, at []ir.Value) image {
	i = l.checked(l.layOut(i), l.zeros(4))
	l.requireUncompressed(i, metadata.PendingAtBuiltin, at)
	return i
}

// extent is the start and the size of the image's bytes.
func (i image) extent() (start, size ir.Value) { return i.layout[0], i.layout[1] }

// checked refuses what the texture unit cannot do with an image and a sampler.
func (l *lifter) checked(i image, sampler []ir.Value) image {
	problem := l.Call(texture.CheckBuiltin, slices.Concat([]ir.Value{i.op}, i.shape, sampler)...)
	for p := texture.NoProblem + 1; p < texture.ProblemCount; p++ {
		if p < texture.FirstSamplerProblem || l.in.Sampler.Dwords != 0 {
			l.Stop(l.And(i.lanes, l.Is(problem, uint64(p))), ir.Problem{What: p.String() + " is not supported"}, l.Word(0))
		}
	}
	_, size := i.extent()
	tooLarge := l.NonZero(l.Known(l.Number(l.AndNot(l.LtU(l.Long(texture.MaxImageBytes), size), i.onHost))))
	l.Stop(l.And(i.lanes, tooLarge), ir.Problem{What: "an image of %d bytes is not supported: the limit is 4 GiB"}, size)
	i.lanes = l.And(i.lanes, l.AndNot(l.Is(problem, uint64(texture.NoProblem)), tooLarge))
	return i
}

// callOn calls a built-in that takes an Op and a Shape first, and accesses the image.
func (l *lifter) callOn(i image, r *builtin.Function, args ...[]ir.Value) []ir.Value {
	start, size := i.extent()
	return l.CallMemory(r, i.lanes, start, size, slices.Concat([]ir.Value{i.op}, i.shape, slices.Concat(args...))...)
}

func (l *lifter) zeros(n int) []ir.Value { return slices.Repeat([]ir.Value{l.Word(0)}, n) }

func (l *lifter) knownUnless(unused ir.Value, words []ir.Value) []ir.Value {
	known := make([]ir.Value, len(words))
	for i, word := range words {
		known[i] = l.Known(l.Select(unused, l.Word(0), word))
	}
	return known
}

// imageAddress hands out an instruction's address registers in order.
type imageAddress struct {
	*lifter
	rest []isa.Reg
	read func(isa.Reg) ir.Value
	a16  bool
}

func (l *lifter) imageAddress() *imageAddress {
	a := &imageAddress{lifter: l, read: l.vgpr, a16: l.has(isa.A16)}
	for i := range l.in.Addr.Dwords {
		a.rest = append(a.rest, l.in.Addr.Reg+isa.Reg(i))
	}
	a.rest = append(a.rest, l.in.NSA[:l.in.NSACount]...)
	return a
}

// take returns n values, which lie two to a register if they are narrow.
func (a *imageAddress) take(n int, narrow bool) []ir.Value {
	values, used := make([]ir.Value, n), n
	for i := range values {
		if narrow {
			values[i], used = a.halfOf(a.read(a.rest[i/2]), i%2 == 1), i/2+1
		} else {
			values[i] = a.read(a.rest[i])
		}
	}
	a.rest = a.rest[used:]
	return values
}

// packed takes integers that A16 narrows.
func (a *imageAddress) packed(n int) []ir.Value { return a.take(n, a.a16) }

// floats takes floats, and widens them if they are halves.
func (a *imageAddress) floats(n int, narrow bool) []ir.Value {
	values := a.take(n, narrow)
	for i := 0; narrow && i < n; i++ {
		values[i] = a.Call(softfloat.F16ToF32Builtin, values[i], a.Word(softfloat.DefaultMode))
	}
	return values
}

// The fields of a texture.Texel. A texture.Point's coordinates are the first three.
const (
	texelX = iota
	texelY
	texelZ
	texelLevel
	texelSample
	texelFields
)

// imageDimensions is indexed by an instruction's DIM.
var imageDimensions = [8]struct {
	coordinates []int // where each goes
	axes        int   // how many have derivatives
}{
	texture.Dim1D:          {[]int{texelX}, 1},
	texture.Dim2D:          {[]int{texelX, texelY}, 2},
	texture.Dim3D:          {[]int{texelX, texelY, texelZ}, 3},
	texture.DimCube:        {[]int{texelX, texelY, texelZ}, 2},
	texture.Dim1DArray:     {[]int{texelX, texelZ}, 1},
	texture.Dim2DArray:     {[]int{texelX, texelY, texelZ}, 2},
	texture.Dim2DMSAA:      {[]int{texelX, texelY, texelSample}, 2},
	texture.Dim2DMSAAArray: {[]int{texelX, texelY, texelZ, texelSample}, 2},
}

// coordinates reads the instruction's coordinates, and a level after them if
// there is one, into the fields of a texture.Texel.
func (l *lifter) coordinates(level bool, read func(n int) []ir.Value) []ir.Value {
	places, fields := imageDimensions[l.in.Dim].coordinates, l.zeros(texelFields)
	if level {
		places = append(slices.Clip(places), texelLevel)
	}
	for i, v := range read(len(places)) {
		fields[places[i]] = v
	}
	return fields
}

func (l *lifter) texel(mip bool) []ir.Value { return l.coordinates(mip, l.imageAddress().packed) }

// underDMask keeps the components that DMASK names.
func (l *lifter) underDMask(components []ir.Value) (kept []ir.Value) {
	if l.in.DMask == 0 {
		l.refuse("%v with an empty dmask is not supported", l.in.Opcode)
	}
	for i, v := range components {
		if l.in.DMask>>i&1 != 0 {
			kept = append(kept, v)
		}
	}
	return kept
}

// setComponents writes results to adjacent registers, or halves of them.
func (l *lifter) setComponents(i image, values []ir.Value) {
	dwords := len(values)
	if l.has(isa.D16) {
		dwords = (dwords + 1) / 2
		l.setNarrowed(values, l.resultFormat(i), lowHalf)
	} else {
		l.setWords(l.in.Dst, values)
	}
	l.setImageStatus(i, l.in.Dst.Reg+isa.Reg(dwords))
}

func (l *lifter) imageFormat(i image) ir.Value { return l.Bits(i.words[1], 20, 9) }

// resultFormat is the format that an instruction's results are in. A compare's are in none.
func (l *lifter) resultFormat(i image) ir.Value {
	return l.Select(l.NonZero(l.Masked(i.op, uint64(texture.OpCompare))), l.Word(0), l.imageFormat(i))
}

// setNarrowed writes a format's components to the halves of the destination, from some place on.
func (l *lifter) setNarrowed(values []ir.Value, format ir.Value, first placement) {
	how := l.Known(l.Call(texture.NarrowingOfBuiltin, format))
	for i, v := range values {
		nearest := l.Call(softfloat.F32ToF16Builtin, v, l.Word(softfloat.DefaultMode))
		v = l.Select(l.Is(how, uint64(texture.ToNearestHalf)), nearest, l.Call(texture.NarrowBuiltin, how, v))
		l.setPlaced(l.in.Dst.Reg+isa.Reg(i/2), v, first+placement(i%2))
	}
}

func (l *lifter) loadTexel(op texture.Op, mip bool) {
	i, at := l.descriptor(op), l.texel(mip)
	if op == 0 && !(mip && texture.Dim(l.in.Dim).Multisampled()) {
		i = l.offerToHost(i, l.zeros(4))
	}
	i = l.accessed(i, at)
	i = l.withResidency(i, texture.UnboundAtBuiltin, i.layout, at)
	texel := l.callOn(i, texture.LoadBuiltin, i.layout, at)
	l.setComponents(i, l.underDMask(l.orFetched(i, at, texel)))
}

func (l *lifter) storeTexel(op texture.Op, mip bool) {
	at := l.texel(mip)
	i, data, components := l.accessed(l.descriptor(op), at), l.words(l.in.Data), l.zeros(4)
	narrow, next := l.has(isa.D16), 0
	for c := range components {
		if l.in.DMask>>c&1 == 0 {
			continue
		}
		if narrow {
			components[c] = l.Call(texture.WidenBuiltin, l.Known(l.imageFormat(i)), l.halfOf(data[next/2], next%2 == 1))
		} else {
			components[c] = data[next]
		}
		next++
	}
	l.callOn(i, texture.StoreBuiltin, i.layout, at, components)
}

func (l *lifter) updateTexel(update atomic.Op) {
	bytes, op := uint8(4*bits.OnesCount8(l.in.DMask)), texture.OpAtomic32
	if update == atomic.CompareSwap || update == atomic.FloatCompareSwap {
		bytes /= 2
	}
	if bytes == 8 {
		op = texture.OpAtomic64
	}
	at := l.texel(false)
	i := l.accessed(l.descriptor(op), at)
	place := l.CallAll(texture.LocateBuiltin, slices.Concat(i.shape, i.layout, at)...)
	address, inside := place[0], place[1]
	l.setWords(l.in.Dst, l.atomicOn(l.direct(ir.Global, address), update, bytes, l.And(i.lanes, inside), l.words(l.in.Data)))
}
