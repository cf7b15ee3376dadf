package cp

import (
	"encoding/binary"
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// space is something that packets read and write.
type space uint8

const (
	memorySpace space = iota + 1
	registerSpace
	gdsSpace
)

// location is a byte of some space.
type location struct {
	space  space
	offset uint64
}

func inMemory(pointer uint64) location { return location{memorySpace, uint64(memory.Cut(pointer))} }

func inRegister(id register.ID) location { return location{registerSpace, 4 * uint64(id)} }

// at reads an address field as the packets that move dwords lay it out.
func (s space) at(address uint64) location {
	const registerBits, gdsBits = 1<<18 - 1, work.GDSBytes - 1
	switch s {
	case registerSpace:
		return inRegister(register.ID(address & registerBits))
	case gdsSpace:
		return location{gdsSpace, address & gdsBits}
	default:
		return inMemory(address &^ 3)
	}
}

func (l location) plus(bytes uint64) location { return location{l.space, l.offset + bytes} }

func (l location) address() memory.Address {
	if l.space == gdsSpace {
		return work.GDS + memory.Address(l.offset)
	}
	return memory.Address(l.offset)
}

func (l location) bytes(n uint64) memory.Range { return memory.Range{Start: l.address(), Size: n} }

func (l location) register() register.ID { return register.ID(l.offset / 4) }

func (l location) String() string {
	switch l.space {
	case registerSpace:
		return l.register().String()
	case gdsSpace:
		return fmt.Sprintf("GDS offset %#x", l.offset)
	default:
		return "memory at " + memory.Address(l.offset).String()
	}
}

// stage returns room for n bytes, good until the next call.
func (p *Processor) stage(n uint64) []byte {
	if n > uint64(len(p.staging)) {
		p.staging = make([]byte, max(n, 2*uint64(len(p.staging))))
	}
	return p.staging[:n]
}

// load returns n bytes, good until the next load or stage.
func (q *queue) load(from location, n uint64) ([]byte, error) {
	if err := q.checkAccess(from, n); err != nil {
		return nil, err
	}
	data := q.stage(n)
	switch from.space {
	case registerSpace:
		for i := uint64(0); i < n; i += 4 {
			value, err := q.readRegister(from.plus(i).register())
			if err != nil {
				return nil, err
			}
			binary.LittleEndian.PutUint32(data[i:], value)
		}
	default:
		if err := q.machine.Read(from.address(), data, causeOf(q.packet.Opcode())); err != nil {
			return nil, q.accessError("reading", err)
		}
	}
	return data, nil
}

func (q *queue) store(to location, data []byte) error {
	n := uint64(len(data))
	if err := q.checkAccess(to, n); err != nil {
		return err
	}
	switch to.space {
	case registerSpace:
		q.progress.writes++
		for i := uint64(0); i < n; i += 4 {
			if err := q.writeRegister(to.plus(i).register(), binary.LittleEndian.Uint32(data[i:])); err != nil {
				return err
			}
		}
	default:
		q.noteStore(to.bytes(n))
		if err := q.write(to.address(), data); err != nil {
			return q.accessError("writing", err)
		}
	}
	return nil
}

// noteStore keeps the commands that were read ahead, and the watch on loops, right.
func (q *queue) noteStore(written memory.Range) {
	q.progress.writes++
	if written.Overlaps(q.progress.commands) {
		q.progress.rewrites++
	}
	if written.Overlaps(q.prefetch.span) {
		q.prefetch.drop()
	}
}

// charge is for an access to n bytes.
func (q *queue) charge(n uint64) { q.spent += accessCost + n/4/dwordsPerCost }

// checkAccess charges for an access, and checks what the Machine will not.
func (q *queue) checkAccess(at location, n uint64) error {
	q.charge(n)
	switch {
	case at.space == gdsSpace && at.offset+n > work.GDSBytes:
		return q.fault("%d bytes at %v pass the end of the GDS", n, at)
	case at.space == registerSpace && (at.offset|n)%4 != 0:
		return q.fault("%d bytes at byte %#x of the registers are not whole dwords", n, at.offset)
	}
	return nil
}

// loadValue reads a number of 4 or 8 bytes.
func (q *queue) loadValue(from location, size uint64) (uint64, error) {
	data, err := q.load(from, size)
	var value [8]byte
	copy(value[:], data)
	return binary.LittleEndian.Uint64(value[:]), err
}

// storeValue writes the low 4 or 8 bytes of a number.
func (q *queue) storeValue(to location, value, size uint64) error {
	data := q.stage(8)
	binary.LittleEndian.PutUint64(data, value)
	return q.store(to, data[:size])
}
