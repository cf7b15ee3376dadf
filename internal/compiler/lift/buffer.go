package lift

import (
	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/isa"
)

func init() {
	defineTransfers("buffer", (*lifter).buffer)
	for i, channels := range []string{"x", "xy", "xyz", "xyzw"} {
		for infix, place := range placements {
			name := "_format" + infix + "_" + channels
			define("buffer_load"+name+" tbuffer_load"+name, func(l *lifter) { l.loadElement(i+1, place) })
			define("buffer_store"+name+" tbuffer_store"+name, func(l *lifter) { l.storeElement(i+1, place) })
		}
	}
}

// bufferAddress is what a buffer instruction's address follows from.
type bufferAddress struct {
	descriptor                  []ir.Value
	index, offset, scalarOffset ir.Value
}

func (l *lifter) bufferAddress() bufferAddress {
	a := bufferAddress{descriptor: l.words(l.in.Base)}
	registers := l.words(l.in.Addr)
	a.index, a.offset, a.scalarOffset = l.Word(0), l.Word(uint32(l.in.Imm)), l.scalar(l.in.SOffset)
	if l.has(isa.IdxEn) {
		a.index = registers[0]
	}
	if l.has(isa.OffEn) {
		a.offset = l.Add(registers[len(registers)-1], a.offset)
	}
	return a
}

// buffer is a port through the instruction's descriptor.
func (l *lifter) buffer() port {
	a := l.bufferAddress()
	memory := l.direct(ir.Buffer, append(a.descriptor, a.index, a.offset, a.scalarOffset)...)
	if l.state.ScratchBytes == 0 {
		return memory
	}
	// The descriptor for scratch interleaves the lanes. So does that of a geometry ring, but it has a stride.
	interleaves := l.NonZero(l.And(l.Field(a.descriptor, descriptor.BufferSwizzle), l.Field(a.descriptor, descriptor.BufferAddLane)))
	private := l.Known(l.And(interleaves, l.Is(l.Field(a.descriptor, descriptor.BufferStride), 0)))
	return l.either(private, l.scratch(l.Add(a.offset, l.perLane(a.scalarOffset))), memory)
}

// elementSizes are the sizes that a buffer format can have.
var elementSizes = []uint8{1, 2, 4, 8, 12, 16}

// elementFormat returns the format and channel selects of a typed access.
func (l *lifter) elementFormat() (format, selects ir.Value) {
	if l.in.Encoding == isa.MTBUF {
		const identity = 4 | 5<<3 | 6<<6 | 7<<9
		return l.Word(uint32(l.in.Format)), l.Word(identity)
	}
	words := l.words(l.in.Base)
	return l.Known(l.Field(words, descriptor.BufferFormat)), l.Known(l.Field(words, descriptor.BufferSelects))
}

// eachElementSize makes an access of each size, in the lanes whose format has
// that size. Format 0 marks a descriptor that is not bound.
func (l *lifter) eachElementSize(format ir.Value, access func(a ir.Access, lanes ir.Value)) {
	size := l.Call(texture.ElementBytesBuiltin, format)
	l.Stop(l.And(l.NonZero(format), l.Is(size, 0)), ir.Problem{What: "buffer format %d is not supported"}, format)
	for _, bytes := range elementSizes {
		if fits := l.Is(size, uint64(bytes)); !l.IsConst(fits, 0) {
			access(ir.Access{Bytes: bytes, Flags: ir.Whole}, l.And(l.exec(), fits))
		}
	}
}

func (l *lifter) loadElement(channels int, place placement) {
	format, selects := l.elementFormat()
	p, zero := l.buffer(), l.Word(0)
	args := []ir.Value{format, selects, zero, zero, zero, zero}
	l.eachElementSize(format, func(a ir.Access, lanes ir.Value) {
		for i, word := range p(ir.Load, a, lanes) {
			args[2+i] = l.Or(args[2+i], word)
		}
	})
	l.setBufferStatus(l.Call(texture.ElementBytesBuiltin, format), true)
	values := l.CallAll(texture.DecodeElementBuiltin, args...)[:channels]
	if place == wholeRegister && channels == 1 {
		l.deliver(values[0], place)
	} else if place == wholeRegister {
		l.setWords(l.in.Dst, values)
	} else {
		l.setNarrowed(values, format, place)
	}
}

func (l *lifter) storeElement(channels int, place placement) {
	format, selects := l.elementFormat()
	p, data, zero := l.buffer(), l.words(l.in.Data), l.Word(0)
	args := []ir.Value{format, selects, l.Word(uint32(channels)), zero, zero, zero, zero}
	for i := range channels {
		if place == wholeRegister {
			args[3+i] = data[i]
			continue
		}
		v := l.halfOf(data[i/2], place == highHalf || i%2 == 1)
		args[3+i] = l.Call(texture.WidenBuiltin, format, v)
	}
	words := l.CallAll(texture.EncodeElementBuiltin, args...)
	l.eachElementSize(format, func(a ir.Access, lanes ir.Value) { p(ir.Store, a, lanes, words[:a.Dwords()]...) })
}
