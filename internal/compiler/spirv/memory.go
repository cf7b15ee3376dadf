package spirv

import (
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/memory"
)

// access writes any other Load, Store or Atomic than accessGlobal does, for a
// lane that carries it out.
func (e *emitter) access(v ir.Value, slot int, types, otherwise []spv.ID) []spv.ID {
	op, a := e.Op(v), e.Nodes[v].Access()
	_, address, operands := a.Split(e.Args(v))
	data := e.idList(len(operands))
	for i, operand := range operands {
		data[i] = e.id(operand, slot)
	}
	if a.Space == ir.LDS || a.Space == ir.Scratch {
		return e.accessLocal(v, slot, data)
	}
	at := e.id(address[0], slot)
	if a.Flags&ir.Marks != 0 {
		e.markPage(at)
	}
	atomic := func(device spv.ID) []spv.ID {
		return []spv.ID{e.atomic(v, e.pointer(types[0], device), spv.ScopeDevice, data)}
	}
	switch {
	case op == ir.Load:
		return e.load(a, at)
	case op == ir.Store:
		e.store(a, at, data)
		return nil
	case a.Space == ir.Device:
		return atomic(at)
	}
	e.result.WritesAnywhere = true
	allowed := e.m.Truth(true)
	if a.Align < a.Bytes {
		misaligned := e.nonZero(e.masked(e.low(at), uint32(a.Bytes-1)))
		e.stop(misaligned, e.site(e.at, ir.MisalignedAtomic), e.cut(at))
		allowed = e.not(misaligned)
	}
	device, mapped := e.translate(at, int(a.Bytes), true, e.site(e.at, ir.UnmappedStore))
	return e.when(e.and(mapped, allowed), types, otherwise, func() []spv.ID { return atomic(device) })
}

// accessGlobal writes a Load or Store whose address is looked up, as a call. A
// program has many of these, and few shapes of them.
func (e *emitter) accessGlobal(v ir.Value, slot int, predicate spv.ID) []spv.ID {
	a, storing := e.Nodes[v].Access(), e.Op(v) == ir.Store
	key, result, problem := helperKey{loadsGlobal, a.Imm()}, e.void, ir.UnmappedLoad
	if storing {
		key.purpose, problem, e.result.WritesAnywhere = storesGlobal, ir.UnmappedStore, true
	} else {
		result = e.dwordsType(a.Dwords())
	}
	args := append(make([]spv.ID, 0, 7), predicate, e.site(e.at, problem))
	for _, arg := range e.Args(v)[1:] {
		args = append(args, e.id(arg, slot))
	}
	params := []spv.ID{e.boolean, e.u32, e.u64, e.u32, e.u32, e.u32, e.u32}[:len(args)]
	access := e.helper(key, result, params, func(args []spv.ID) spv.ID {
		predicate, site, pointer, data := args[0], args[1], args[2], args[3:]
		if storing {
			e.f.If(predicate, func() {
				device, mapped := e.translate(pointer, int(a.Bytes), true, site)
				e.f.If(mapped, func() { e.store(a, device, data) }, nil)
			}, nil)
			return 0
		}
		return e.when(predicate, []spv.ID{result}, []spv.ID{e.m.Null(result)}, func() []spv.ID {
			device, _ := e.translate(pointer, int(a.Bytes), false, site)
			return []spv.ID{e.gather(e.load(a, device))}
		})[0]
	})
	return e.scatter(e.idList(4)[:0], e.f.Call(result, access, args...), e.ResultCount(v))
}

func (e *emitter) dwordsType(count int) spv.ID {
	if count == 1 {
		return e.u32
	}
	if e.vectorTypes[count] == 0 {
		e.vectorTypes[count] = e.m.Vector(e.u32, count)
	}
	return e.vectorTypes[count]
}

// gather makes one value of a dwordsType.
func (e *emitter) gather(dwords []spv.ID) spv.ID {
	if len(dwords) == 1 {
		return dwords[0]
	}
	return e.f.Op(spv.OpCompositeConstruct, e.dwordsType(len(dwords)), dwords...)
}

// scatter appends the dwords of such a value.
func (e *emitter) scatter(dwords []spv.ID, all spv.ID, count int) []spv.ID {
	if count == 1 {
		return append(dwords, all)
	}
	for i := range count {
		dwords = append(dwords, e.op(spv.OpCompositeExtract, all, spv.ID(i)))
	}
	return dwords
}

func (e *emitter) cut(pointer spv.ID) spv.ID {
	return e.long(spv.OpBitwiseAnd, pointer, e.m.U64(uint64(memory.Limit-1)))
}

// translate looks a guest pointer up, and stops at the site if that fails. Sparse
// memory is no fault, and is not mapped either.
func (e *emitter) translate(pointer spv.ID, bytes int, storing bool, site spv.ID) (device, mapped spv.ID) {
	address := e.cut(pointer)
	device, mapped, bound := e.lookUp(address, bytes, storing)
	e.stop(e.not(mapped), site, address)
	return device, bound
}

func (e *emitter) pointer(t, device spv.ID) spv.ID {
	return e.f.Op(spv.OpConvertUToPtr, e.m.Pointer(spv.StorageClassPhysicalStorageBuffer, t), device)
}

func (e *emitter) read(t, device spv.ID, align int, flags ir.AccessFlags) spv.ID {
	if flags&ir.Coherent != 0 { // NVIDIA serves even a volatile load from a stale cache
		return e.f.Op(spv.OpAtomicLoad, t, e.pointer(t, device), e.word(uint32(spv.ScopeDevice)), e.word(0))
	}
	return e.f.Op(spv.OpLoad, t, e.pointer(t, device), spv.ID(spv.MemoryAccessAligned), spv.ID(align))
}

func (e *emitter) write(t, device, value spv.ID, align int) {
	e.f.Do(spv.OpStore, e.pointer(t, device), value, spv.ID(spv.MemoryAccessAligned), spv.ID(align))
}

// narrow returns an 8- or 16-bit integer type that is only loaded and stored,
// for which a host need have no arithmetic.
func (e *emitter) narrow(bytes int) spv.ID {
	if bytes == 1 {
		e.m.Capability(spv.CapabilityStorageBuffer8BitAccess)
	} else {
		e.m.Capability(spv.CapabilityStorageBuffer16BitAccess)
	}
	return e.m.Int(8 * bytes)
}

// vectors splits aligned dwords into the widest accesses that their alignment allows.
func (e *emitter) vectors(a ir.Access, each func(t spv.ID, first, count int)) {
	for first, count := 0, int(a.Align)/4; first < a.Dwords(); first += count {
		for first+count > a.Dwords() {
			count /= 2
		}
		each(e.dwordsType(count), first, count)
	}
}

func (e *emitter) load(a ir.Access, device spv.ID) (dwords []spv.ID) {
	coherent := a.Flags&ir.Coherent != 0 // and so read in whole, single dwords
	a.Align = max(a.Align, 1)
	if coherent {
		a.Align = min(a.Align, 4)
	}
	switch bytes := int(a.Bytes); {
	case a.Align < min(a.Bytes, 4) || coherent && bytes < 4:
		// The runner leaves room to read the dwords around any mapped byte.
		start, shift := e.long(spv.OpBitwiseAnd, device, e.m.U64(^uint64(3))), e.byteShift(e.low(device))
		low := e.read(e.u32, start, 4, a.Flags)
		for i := range a.Dwords() {
			high := e.read(e.u32, e.offsetBy(start, 4*i+4), 4, a.Flags)
			dwords, low = append(dwords, e.funnel(low, high, shift, a.Bytes)), high
		}
	case bytes < 4:
		dwords = append(dwords, e.op(spv.OpUConvert, e.read(e.narrow(bytes), device, bytes, a.Flags)))
	default:
		e.vectors(a, func(t spv.ID, first, count int) {
			dwords = e.scatter(dwords, e.read(t, e.offsetBy(device, 4*first), 4*count, a.Flags), count)
		})
	}
	return dwords
}

// byteShift is the place in bits of an address within its dword.
func (e *emitter) byteShift(address spv.ID) spv.ID { return e.up(e.masked(address, 3), 3) }

// funnel takes up to four bytes from two dwords.
func (e *emitter) funnel(low, high, shift spv.ID, bytes uint8) spv.ID {
	word := e.low(e.long(spv.OpShiftRightLogical, e.pack(low, high), shift))
	if bytes < 4 {
		return e.masked(word, 1<<(8*bytes)-1)
	}
	return word
}

func (e *emitter) store(a ir.Access, device spv.ID, data []spv.ID) {
	a.Align = max(a.Align, 1)
	switch natural := min(a.Bytes, 4); {
	case a.Align < natural:
		aligned := a
		aligned.Align = natural
		e.f.If(e.nonZero(e.masked(e.low(device), uint32(natural-1))), func() {
			for i, word := range data {
				bytes := make([]spv.ID, natural)
				for j := range bytes {
					bytes[j] = e.down(word, uint32(8*j))
				}
				t := e.m.Vector(e.narrow(1), len(bytes))
				e.write(t, e.offsetBy(device, 4*i), e.f.Op(spv.OpUConvert, t, e.f.Op(spv.OpCompositeConstruct, e.m.Vector(e.u32, len(bytes)), bytes...)), 1)
			}
		}, func() { e.store(aligned, device, data) })
	case natural < 4:
		t := e.narrow(int(natural))
		e.write(t, device, e.f.Op(spv.OpUConvert, t, data[0]), int(natural))
	default:
		e.vectors(a, func(t spv.ID, first, count int) {
			e.write(t, e.offsetBy(device, 4*first), e.gather(data[first:first+count]), 4*count)
		})
	}
}

// within writes into a function of the built-in compiler's.
func (e *emitter) within(f *spv.Function) (restore func()) {
	outer := e.f
	e.f = f
	return func() { e.f = outer }
}

// deviceMemory serves a built-in whose bytes are known to be mapped. The payload
// is the device address minus the guest's.
type deviceMemory struct{ *emitter }

func (d deviceMemory) Load32(f *spv.Function, payload, address spv.ID) spv.ID {
	defer d.within(f)()
	return d.read(d.u32, d.long(spv.OpIAdd, address, payload), 4, 0)
}

func (d deviceMemory) LoadWords(f *spv.Function, count int, payload, address spv.ID) []spv.ID {
	defer d.within(f)()
	return d.load(wordsAccess(count), d.long(spv.OpIAdd, address, payload))
}

// wordsAccess describes a builtin.LoadWords.
func wordsAccess(count int) ir.Access {
	return ir.Access{Bytes: uint8(4 * count), Align: uint8(min(4*count, 16))}
}

func (d deviceMemory) Store(f *spv.Function, bytes int, payload, address, value spv.ID) {
	defer d.within(f)()
	d.store(ir.Access{Bytes: uint8(bytes), Align: uint8(bytes)}, d.long(spv.OpIAdd, address, payload), []spv.ID{value})
}

// guestMemory looks each of a built-in's addresses up. The payload has the sites
// for a failed load and for a failed store.
type guestMemory struct{ *emitter }

func (g guestMemory) Load32(f *spv.Function, payload, address spv.ID) spv.ID {
	defer g.within(f)()
	device, _ := g.translate(address, 4, false, g.low(payload))
	return g.read(g.u32, device, 4, 0)
}

func (g guestMemory) LoadWords(f *spv.Function, count int, payload, address spv.ID) (words []spv.ID) {
	defer g.within(f)()
	device, mapped := g.translate(address, 4*count, false, g.low(payload))
	for len(words) < count { // a failed lookup gives room for four words only
		at := g.choose(g.u64, mapped, g.offsetBy(device, 4*len(words)), device)
		words = append(words, g.load(wordsAccess(min(count, 4)), at)...)
	}
	return words
}

func (g guestMemory) Unbound(f *spv.Function, _, address spv.ID) spv.ID {
	if !g.Host.Sparse {
		return g.m.Truth(false)
	}
	defer g.within(f)()
	_, mapped, bound := g.lookUp(g.cut(address), 1, false)
	return g.and(mapped, g.not(bound))
}

func (g guestMemory) Store(f *spv.Function, bytes int, payload, address, value spv.ID) {
	defer g.within(f)()
	device, mapped := g.translate(address, bytes, true, g.high(payload))
	f.If(mapped, func() { g.store(ir.Access{Bytes: uint8(bytes), Align: uint8(bytes)}, device, []spv.ID{value}) }, nil)
}

func (e *emitter) callOnGuestMemory(v ir.Value, slot int) []spv.ID {
	e.result.WritesAnywhere = e.result.WritesAnywhere || e.Callee(v).Effect == builtin.Writes
	sites := e.pack(e.site(e.at, ir.UnmappedLoad), e.site(e.at, ir.UnmappedStore))
	return e.callBuiltin(v, slot, e.Args(v)[3:], guestMemory{e}, sites)
}
