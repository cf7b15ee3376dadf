package spirv

import (
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// HoldsMappings reports whether modules for a host keep the whole table of mappings in
// variables, which makes fast paths pointless. lavapipe 22.3 runs both sides of
// every branch, and compiles each access slowly, as a loop over the lanes.
func HoldsMappings(host abi.Host) bool { return host.CutsLoops && host.MappingBits <= 5 }

// heldMappings are the variables of such a module.
type heldMappings struct {
	entries []spv.ID
	marks   spv.ID // a bit for each mapping that was stored to
}

// The parts of an entry of the table of mappings.
const (
	mappingStart = iota
	mappingEnd
	mappingDevice
	mappingMark = abi.MappingDirty / 2
)

func (e *emitter) mappingType() spv.ID { return e.m.Vector(e.u64, 4) }

func (e *emitter) inMappingTable(t spv.ID, path ...spv.ID) spv.ID {
	return e.chain(spv.StorageClassStorageBuffer, t, append(append(make([]spv.ID, 0, 4), e.control, e.word(mappingTableMember)), path...)...)
}

// lookUp returns where the device has some guest bytes, or if they are not all
// mapped, some that may be read instead. A store sets the dirty bit of its mapping or its page.
// To a store, read-only bytes are not mapped. Bytes are bound if they are mapped, and not sparse.
func (e *emitter) lookUp(address spv.ID, bytes int, storing bool) (device, mapped, bound spv.ID) {
	e.result.ReadsAnywhere = true
	m, key := e.m, helperKey{purpose: looksUp}
	if storing {
		key.purpose = looksUpToStore
	}
	result := m.Struct(e.u64, e.boolean, e.boolean)
	search := e.helper(key, result, []spv.ID{e.u64, e.u64}, func(args []spv.ID) spv.ID {
		address, size := args[0], args[1]
		index, entry := e.findMapping(address)
		part := func(i spv.ID) spv.ID { return e.long(spv.OpCompositeExtract, entry, i) }
		end := part(mappingEnd)
		if storing && e.Host.DirtyPages {
			end = e.long(spv.OpISub, end, e.long(spv.OpBitwiseAnd, part(mappingMark), m.U64(abi.MappingSparse-1)))
		}
		inside := e.and(e.test(spv.OpULessThanEqual, part(mappingStart), address), e.test(spv.OpULessThanEqual, e.long(spv.OpIAdd, address, size), end))
		bound := inside
		if e.Host.Sparse {
			bound = e.and(inside, e.test(spv.OpINotEqual, part(mappingMark), m.U64(abi.MappingSparse)))
		}
		device := e.choose(e.u64, bound, e.long(spv.OpIAdd, part(mappingDevice), e.long(spv.OpISub, address, part(mappingStart))),
			e.long(spv.OpBitwiseAnd, part(mappingDevice), m.U64(^uint64(abi.MappingAlignment-1))))
		switch {
		case storing && e.Host.DirtyPages:
			e.markPage(device)
		case storing && HoldsMappings(e.Host):
			if e.marks == 0 {
				e.marks = m.Global(spv.StorageClassPrivate, e.u32, e.word(0))
			}
			e.f.Do(spv.OpStore, e.marks, e.op(spv.OpBitwiseOr, e.op(spv.OpLoad, e.marks), e.op(spv.OpShiftLeftLogical, e.word(1), index)))
		case storing:
			e.markMapping(e.and(inside, e.test(spv.OpIEqual, part(mappingMark), m.U64(0))), index)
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

// findMapping returns the last mapping that starts at or before an address, or else
// the first. It has a loop only for a table of any size, since some hosts count iterations.
func (e *emitter) findMapping(address spv.ID) (index, entry spv.ID) {
	mapping, count := e.mappingType(), uint32(1)<<e.Host.MappingBits
	index = e.word(0)
	if !HoldsMappings(e.Host) {
		advance := func(index, step spv.ID) spv.ID {
			probe := e.op(spv.OpIAdd, index, step)
			start := e.long(spv.OpLoad, e.inMappingTable(e.u64, probe, e.word(mappingStart)))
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
		return index, e.f.Op(spv.OpLoad, mapping, e.inMappingTable(mapping, index))
	}
	for i := range count {
		if int(i) == len(e.entries) {
			e.entries = append(e.entries, e.m.Global(spv.StorageClassPrivate, mapping))
		}
		next := e.f.Op(spv.OpLoad, mapping, e.entries[i])
		if i > 0 {
			reached := e.test(spv.OpULessThanEqual, e.long(spv.OpCompositeExtract, next, mappingStart), address)
			index, next = e.choose(e.u32, reached, e.word(i), index), e.choose(mapping, reached, next, entry)
		}
		entry = next
	}
	return index, entry
}

func (e *emitter) markMapping(cond, index spv.ID) {
	e.f.If(cond, func() { e.f.Do(spv.OpStore, e.inMappingTable(e.u64, index, e.word(mappingMark)), e.m.U64(1)) }, nil)
}

// withHeldMappings fills the variables before the program, and publishes its marks after it.
func (e *emitter) withHeldMappings(program func()) {
	for i, variable := range e.entries {
		e.f.Do(spv.OpStore, variable, e.f.Op(spv.OpLoad, e.mappingType(), e.inMappingTable(e.mappingType(), e.word(uint32(i)))))
	}
	program()
	for i := 0; e.marks != 0 && i < len(e.entries); i++ {
		e.markMapping(e.nonZero(e.masked(e.op(spv.OpLoad, e.marks), 1<<i)), e.word(uint32(i)))
	}
}
