package cpu

import (
	"encoding/binary"
	"errors"

	"github.com/wavelift/wavelift/internal/backend/cpu/paging"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
)

// view is one worker's access to guest memory. It keeps the first fault for
// the instruction to report. It is also a builtin.Memory.
type view struct {
	space  *paging.Memory
	recent *memory.Region

	problem    *ir.Problem
	badAddress memory.Address
	badLane    int // its user sets this
}

func (v *view) fault(p *ir.Problem, at memory.Address) {
	if v.problem == nil {
		v.problem, v.badAddress = p, at
	}
}

// regionAt returns nil if the address is not mapped.
func (v *view) regionAt(at memory.Address) *memory.Region {
	if v.recent == nil || !v.recent.Holds(memory.Range{Start: at, Size: 1}) {
		v.recent = v.space.Find(at)
	}
	return v.recent
}

// from returns the rest of an address's region, if that allows the access. It is for the caller to Touch.
func (v *view) from(at memory.Address, writes bool) []byte {
	if region := v.regionAt(at); region != nil && !(writes && region.ReadOnly) {
		return region.Bytes[at-region.Start:]
	}
	return nil
}

// bytes returns guest bytes in place, or nil unless one region has them all and allows the access.
func (v *view) bytes(at memory.Address, size int, writes bool) []byte {
	r := memory.Range{Start: at, Size: uint64(size)}
	if v.recent == nil || !v.recent.Holds(r) {
		v.recent = v.space.Find(at)
		if v.recent == nil || !v.recent.Holds(r) {
			return nil
		}
	}
	if writes && v.recent.ReadOnly {
		return nil
	}
	v.space.Touch(r, writes)
	return v.recent.Bytes[at-v.recent.Start:][:size]
}

func (v *view) note(p *ir.Problem, at memory.Address, err error) {
	if gap, ok := errors.AsType[*memory.UnmappedError](err); ok && gap.ReadOnly {
		v.fault(&ir.ReadOnlyStore, gap.Address)
	} else if ok {
		v.fault(p, at)
	}
}

// load reads up to 8 bytes.
func (v *view) load(pointer uint64, size int) uint64 {
	at := memory.Cut(pointer)
	bytes := v.bytes(at, size, false)
	if bytes == nil {
		bytes = make([]byte, size)
		v.note(&ir.UnmappedLoad, at, v.space.Read(at, bytes))
	}
	return get(bytes)
}

func (v *view) store(pointer uint64, size int, x uint64) {
	at := memory.Cut(pointer)
	if bytes := v.bytes(at, size, true); bytes != nil {
		put(bytes, x)
	} else {
		v.note(&ir.UnmappedStore, at, v.space.Write(at, binary.LittleEndian.AppendUint64(nil, x)[:size]))
	}
}

// forAtomic returns the bytes that an atomic updates, or nil after a fault.
func (v *view) forAtomic(pointer uint64, size int) []byte {
	at := memory.Cut(pointer)
	if pointer%uint64(size) != 0 {
		v.fault(&ir.MisalignedAtomic, at)
		return nil
	}
	if bytes := v.bytes(at, size, true); bytes != nil {
		return bytes
	}
	if v.Unbound(pointer) {
		return make([]byte, size) // It finds zero, and its store is dropped.
	}
	v.note(&ir.UnmappedStore, at, v.space.CheckWritable(memory.Range{Start: at, Size: uint64(size)}))
	v.fault(&ir.UnmappedStore, at)
	return nil
}

func (v *view) Unbound(address uint64) bool {
	at := memory.Cut(address)
	return v.space.Sparse.Overlaps(memory.Range{Start: at, Size: 1}) && v.space.Find(at) == nil
}

func (v *view) Load32(address uint64) uint32     { return uint32(v.load(address, 4)) }
func (v *view) Store8(address uint64, x uint32)  { v.store(address, 1, uint64(x)) }
func (v *view) Store16(address uint64, x uint32) { v.store(address, 2, uint64(x)) }
func (v *view) Store32(address uint64, x uint32) { v.store(address, 4, uint64(x)) }

func get(bytes []byte) uint64 {
	switch len(bytes) {
	case 4:
		return uint64(binary.LittleEndian.Uint32(bytes))
	case 8:
		return binary.LittleEndian.Uint64(bytes)
	case 2:
		return uint64(binary.LittleEndian.Uint16(bytes))
	}
	return uint64(bytes[0])
}

func put(bytes []byte, x uint64) {
	switch len(bytes) {
	case 4:
		binary.LittleEndian.PutUint32(bytes, uint32(x))
	case 8:
		binary.LittleEndian.PutUint64(bytes, x)
	case 2:
		binary.LittleEndian.PutUint16(bytes, uint16(x))
	default:
		bytes[0] = byte(x)
	}
}
