package cp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/pm4"
)

// buffer is a run of commands, and the position in it.
type buffer struct {
	start     memory.Address
	next, end uint64 // in dwords from start; they run on past a ring's end
	ring      uint64 // the dwords in the ring, or 0
	loop      loopWatch
}

func newBuffer(at memory.Address, dwords uint32) buffer {
	return buffer{start: memory.Cut(uint64(at)), end: uint64(dwords)}
}

func (b *buffer) left() uint64 { return b.end - b.next }

// offset gives the bytes from the buffer's start to a position.
func (b *buffer) offset(position uint64) uint64 {
	if b.ring != 0 {
		position %= b.ring
	}
	return 4 * position
}

func (b *buffer) address(position uint64) memory.Address {
	return b.start + memory.Address(b.offset(position))
}

// prefetch holds commands read ahead, as the hardware's parser does. Reading each
// packet by itself would make the Machine look for pending writers every time.
type prefetch struct {
	words []uint32
	first uint64       // the position of words[0] in the innermost buffer
	span  memory.Range // covers the words
}

// Each read ahead doubles the last, so that one which is dropped wasted little.
const (
	minPrefetch = 64
	maxPrefetch = 16 << 10
)

// drop makes the next packet come from memory. The running one stays readable.
func (p *prefetch) drop() { p.words, p.span = p.words[:0], memory.Range{} }

// from returns the words that are held from a position on.
func (p *prefetch) from(position uint64) []uint32 {
	return p.words[min(position-p.first, uint64(len(p.words))):]
}

func (q *queue) top() *buffer { return &q.stack[len(q.stack)-1] }

// hasPacket returns from the buffers that have ended, and reports whether one is left.
func (q *queue) hasPacket() bool {
	for len(q.stack) > 0 && q.top().left() == 0 {
		q.stack = q.stack[:len(q.stack)-1]
		q.prefetch.drop()
	}
	return len(q.stack) > 0
}

// fetchPacket makes the next packet the running one.
func (q *queue) fetchPacket() error {
	if q.number == DMA {
		return q.fetchSDMA()
	}
	b := q.top()
	if held := q.prefetch.from(b.next); len(held) > 0 {
		if length, err := pm4.Length(held[0]); err == nil && length <= len(held) {
			offset := b.offset(b.next)
			q.packet, b.next = held[:length], b.next+uint64(length)
			q.place.Packet, q.place.PacketAddress, q.place.PacketOffset = q.packet.Opcode().String(), uint64(b.start)+offset, offset
			return nil
		}
	}
	return q.readPacket(b)
}

// readPacket is fetchPacket for one that has not been read ahead, or is not whole.
func (q *queue) readPacket(b *buffer) error {
	header := stop.Place{Packet: "header", PacketAddress: uint64(b.address(b.next)), PacketOffset: b.offset(b.next)}
	if b.next > 0 || q.place.Packet == "" {
		q.place = header // but a buffer that is not there at all is the fault of the packet that led to it
	}
	words, err := q.peek(b, 1)
	if err != nil {
		return err
	}
	q.place = header
	length, err := pm4.Length(words[0])
	if err != nil {
		return q.refuse("unknown packet: %v", err)
	}
	q.place.Packet = pm4.Packet(words).Opcode().String()
	if uint64(length) > b.left() {
		return q.fault("the packet runs past the end of its buffer: it has %d dwords, and %d are left", length, b.left())
	}
	if q.packet, err = q.peek(b, uint64(length)); err != nil {
		return err
	}
	b.next += uint64(length)
	return nil
}

// peek returns the next n dwords, which the buffer has.
func (q *queue) peek(b *buffer, n uint64) ([]uint32, error) {
	if held := q.prefetch.from(b.next); n <= uint64(len(held)) {
		return held[:n], nil
	}
	ahead := min(max(2*uint64(len(q.prefetch.words)), minPrefetch), maxPrefetch)
	q.prefetch.drop()
	q.prefetch.first = b.next
	err := q.readAhead(b, min(max(n, ahead), b.left()))
	if _, unmapped := errors.AsType[*memory.UnmappedError](err); unmapped {
		// Commands that are never reached need not be mapped.
		q.prefetch.drop()
		err = q.readAhead(b, n)
	}
	if err != nil {
		return nil, q.accessError("reading commands", err)
	}
	return q.prefetch.words[:n], nil
}

func (q *queue) readAhead(b *buffer, n uint64) error {
	for position, end := b.next, b.next+n; position < end; {
		dwords := end - position
		if b.ring != 0 {
			dwords = min(dwords, b.ring-position%b.ring)
		}
		span := memory.Range{Start: b.address(position), Size: 4 * dwords}
		data := q.stage(span.Size)
		if err := q.machine.Read(span.Start, data, backend.ForPacket); err != nil {
			return err
		}
		words := slices.Grow(q.prefetch.words, int(dwords))
		for ; len(data) >= 4; data = data[4:] {
			words = append(words, binary.LittleEndian.Uint32(data))
		}
		q.prefetch.words = words
		q.prefetch.span = cover(q.prefetch.span, span)
		q.progress.commands = cover(q.progress.commands, span)
		position += dwords
	}
	return nil
}

// cover returns the smallest range that holds both; a may be empty.
func cover(a, b memory.Range) memory.Range {
	if a.Size == 0 {
		return b
	}
	start := min(a.Start, b.Start)
	return memory.Range{Start: start, Size: uint64(max(a.End(), b.End()) - start)}
}

// accessError blames the running packet for an unmapped address. Any other error
// is the stop of earlier work.
func (q *queue) accessError(doing string, err error) error {
	if unmapped, ok := errors.AsType[*memory.UnmappedError](err); ok {
		return &stop.Fault{What: fmt.Sprintf("%s: %v", doing, unmapped), Address: uint64(unmapped.Address), Place: q.place}
	}
	return err
}
