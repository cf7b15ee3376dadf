package spirv

import (
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// HoldsSpans reports whether modules for a host keep the whole span table in
// variables, which makes fast paths pointless. lavapipe 22.3 runs both sides of
// every branch, and compiles each access slowly, as a loop over the lanes.
func HoldsSpans(host abi.Host) bool { return host.CutsLoops && host.MappingBits <= 5 }

// heldSpans are the variables of such a module.
type heldSpans struct {
	entries []spv.ID
	marks   spv.ID // a bit for each span that was stored to
}

// The parts of an entry of the span table.
const (
	spanStart = iota
	spanEnd
	spanDevice
	spanMark = abi.MappingDirty / 2
)

func (e *emitter) spanType() spv.ID { return e.m.Vector(e.u64, 4) }

func (e *emitter) inSpanTable(t spv.ID, path ...spv.ID) spv.ID {
	return e.chain(spv.StorageClassStorageBuffer, t, append(append(make([]spv.ID, 0, 4), e.control, e.word(spanTableMember)), path...)...)
}

// lookUp returns where the device has some guest bytes, or if they are not all
// mapped, some that may be read instead. A store marks its span or its page.
// Bytes are bound if they are mapped, and not sparse.
func (e *emitter) lookUp(address spv.ID, bytes int, storing bool) (device, mapped, bound spv.ID) {
	e.result.ReadsAnywhere = true
	m, key := e.m, helperKey{purpose: looksUp}
	if storing {
		key.purpose = looksUpToStore
	}
	result := m.Struct(e.u64, e.boolean, e.boolean)
	search := e.helper(key, result, []spv.ID{e.u64, e.u64}, func(args []spv.ID) spv.ID {
		address, size := args[0], args[1]
		index, entry := e.findSpan(address)
		part := func(i spv.ID) spv.ID { return e.long(spv.OpCompositeExtract, entry, i) }
		inside := e.and(e.test(spv.OpULessThanEqual, part(spanStart), address),
			e.test(spv.OpULessThanEqual, e.long(spv.OpIAdd, address, size), part(spanEnd)))
		bound := inside
		if e.Host.Sparse {
			bound = e.and(inside, e.test(spv.OpIEqual, part(spanMark), m.U64(0)))
		}
		device := e.choose(e.u64, bound, e.long(spv.OpIAdd, part(spanDevice), e.long(spv.OpISub, address, part(spanStart))),
			e.long(spv.OpBitwiseAnd, part(spanDevice), m.U64(^uint64(abi.MappingAlignment-1))))
		switch {
		case storing && e.Host.DirtyPages:
			e.markPage(device)
		case storing && HoldsSpans(e.Host):
			if e.marks == 0 {
				e.marks = m.Global(spv.StorageClassPrivate, e.u32, e.word(0))
			}
			e.f.Do(spv.OpStore, e.marks, e.op(spv.OpBitwiseOr, e.op(spv.OpLoad, e.marks), e.op(spv.OpShiftLeftLogical, e.word(1), index)))
		case storing:
			e.markSpan(e.and(inside, e.test(spv.OpIEqual, part(spanMark), m.U64(0))), index)
		}
		return e.f.Op(spv.OpCompositeConstruct, result, device, inside, bound)
	})
	found := e.f.Call(result, search, address, m.U64(uint64(bytes)))
	return e.long(spv.OpCompositeExtract, found, 0), e.test(spv.OpCompositeExtract, found, 1), e.test(spv.OpCompositeExtract, found, 2)
}

// markPage sets a dirty byte. It looks first, since a whole device's stores to one
// byte would queue up.
func (e *emitter) markPage(device spv.ID) {
	page := e.masked(e.low(e.long(spv.OpShiftRightLogical, device, e.word(abi.DirtyPageBits))), abi.DirtyPages-1)
	at := e.long(spv.OpIAdd, e.typedParameter(ir.I64, abi.ParamDirtyPages), e.long(spv.OpUConvert, page))
	dirty := ir.Access{Bytes: 1, Align: 1}
	e.f.If(e.not(e.nonZero(e.load(dirty, at)[0])), func() { e.store(dirty, at, []spv.ID{e.word(1)}) }, nil)
}

// findSpan returns the last span that starts at or before an address, or else
// the first. It has a loop only for a table of any size, since some hosts count iterations.
func (e *emitter) findSpan(address spv.ID) (index, entry spv.ID) {
	span, count := e.spanType(), uint32(1)<<e.Host.MappingBits
	index = e.word(0)
	if !HoldsSpans(e.Host) {
		advance := func(index, step spv.ID) spv.ID {
			probe := e.op(spv.OpIAdd, index, step)
			start := e.long(spv.OpLoad, e.inSpanTable(e.u64, probe, e.word(spanStart)))
			return e.choose(e.u32, e.test(spv.OpULessThanEqual, start, address), probe, index)
		}
		for step := count / 2; step > 0; step /= 2 {
			index = advance(index, e.word(step))
		}
		if e.Host.MappingBits == 0 {
			l := e.f.Loop([]spv.ID{e.u32, e.u32}, []spv.ID{index, e.down(e.parameter(abi.ParamMappings), 1)})
			l.While(e.nonZero(l.Values[1]))
			l.End(advance(l.Values[0], l.Values[1]), e.down(l.Values[1], 1))
			index = l.Values[0]
		}
		return index, e.f.Op(spv.OpLoad, span, e.inSpanTable(span, index))
	}
	for i := range count {
		if int(i) == len(e.entries) {
			e.entries = append(e.entries, e.m.Global(spv.StorageClassPrivate, span))
		}
		next := e.f.Op(spv.OpLoad, span, e.entries[i])
		if i > 0 {
			reached := e.test(spv.OpULessThanEqual, e.long(spv.OpCompositeExtract, next, spanStart), address)
			index, next = e.choose(e.u32, reached, e.word(i), index), e.choose(span, reached, next, entry)
		}
		entry = next
	}
	return index, entry
}

func (e *emitter) markSpan(cond, index spv.ID) {
	e.f.If(cond, func() { e.f.Do(spv.OpStore, e.inSpanTable(e.u64, index, e.word(spanMark)), e.m.U64(1)) }, nil)
}

// withHeldSpans fills the variables before the program, and publishes its marks after it.
func (e *emitter) withHeldSpans(program func()) {
	for i, variable := range e.entries {
		e.f.Do(spv.OpStore, variable, e.f.Op(spv.OpLoad, e.spanType(), e.inSpanTable(e.spanType(), e.word(uint32(i)))))
	}
	program()
	for i := 0; e.marks != 0 && i < len(e.entries); i++ {
		e.markSpan(e.nonZero(e.masked(e.op(spv.OpLoad, e.marks), 1<<i)), e.word(uint32(i)))
	}
}
