package lift

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// longestInstruction is an image instruction with three words of addresses.
const longestInstruction = 20

// windowBytes is how much code is read at a time.
const windowBytes = 1024

// Code is the bytes that a program was lifted from.
type Code struct {
	// Regions are sorted and apart. They include the jump tables that were read.
	Regions []Region

	target isa.Target
	entry  memory.Address
	// incomplete: the program runs into unmapped memory.
	incomplete bool
	// unguessed, if it is set, has the regions that no loaded target leads to. The
	// rest may be data behind a jump that is never taken.
	unguessed []Region

	// These serve while lifting.
	opcodes []opcode
	label   func() string
	memory  memory.Reader
	err     error
	window  Region // the bytes read last
	listing
	prepass
}

// Region is a run of bytes at an offset from the entry.
type Region struct {
	At    ir.Offset
	Bytes []byte
}

func (p Region) end() ir.Offset { return p.At + ir.Offset(len(p.Bytes)) }

// from returns the region's bytes from an offset on, if it holds that offset.
func (p Region) from(at ir.Offset) []byte {
	if at < p.At || at >= p.end() {
		return nil
	}
	return p.Bytes[at-p.At:]
}

func newCode(program *work.Program, target isa.Target, m memory.Reader) *Code {
	return &Code{target: target, entry: program.Entry, opcodes: opcodes(), label: program.Label, memory: m, listing: newListing()}
}

func (c *Code) address(at ir.Offset) memory.Address {
	return memory.Cut(uint64(c.entry) + uint64(int64(at)))
}

// offset is the inverse of address, for a target that could be code.
func (c *Code) offset(target uint64) (ir.Offset, bool) { return offsetFrom(c.entry, target) }

func offsetFrom(entry memory.Address, target uint64) (ir.Offset, bool) {
	distance := int64(memory.Cut(target) - entry)
	return ir.Offset(distance), distance%4 == 0 && distance > -1<<30 && distance < 1<<30
}

// peek returns at least n bytes at an offset, or as many as are mapped.
func (c *Code) peek(at ir.Offset, n int) []byte {
	if len(c.window.from(at)) >= n {
		return c.window.from(at)
	}
	bytes := arena.Room[byte](c.arena, windowBytes)[:windowBytes]
	err := c.memory.Read(c.address(at), bytes)
	if gap, ok := errors.AsType[*memory.UnmappedError](err); ok {
		bytes = bytes[:gap.Address-c.address(at)]
		err = c.memory.Read(c.address(at), bytes)
	}
	if err != nil {
		c.err = cmp.Or(c.err, err)
		return nil
	}
	c.window = Region{at, bytes}
	return bytes
}

func (c *Code) record(at ir.Offset, bytes []byte) {
	if last := len(c.Regions) - 1; last >= 0 && c.Regions[last].end() == at {
		c.Regions[last].Bytes = append(arena.Grow(c.arena, c.Regions[last].Bytes, len(bytes)), bytes...)
	} else {
		c.Regions = arena.Append(c.arena, c.Regions, Region{at, arena.Clone(c.arena, bytes)})
	}
}

// word reads a dword of a table near the code.
func (c *Code) word(address uint64) (uint64, bool) {
	at, near := c.offset(address)
	if !near || len(c.peek(at, 4)) < 4 {
		return 0, false
	}
	c.record(at, c.peek(at, 4)[:4])
	return uint64(binary.LittleEndian.Uint32(c.peek(at, 4))), true
}

// explore decodes along the branches from an offset, since data may follow or
// lie between the instructions.
func (c *Code) explore(start ir.Offset) {
	for leaders := append(make([]ir.Offset, 0, 32), start); len(leaders) > 0; {
		first := leaders[len(leaders)-1]
		leaders = leaders[:len(leaders)-1]
		leaders = c.decodeRun(first, leaders)
		c.decodedAt(first).leader = true
	}
}

// decodeRun decodes until control leaves, or meets what is known. It appends the targets of branches.
func (c *Code) decodeRun(at ir.Offset, targets []ir.Offset) []ir.Offset {
	for more := c.decodedAt(at) == nil; more; {
		bytes, used := c.peek(at, longestInstruction), 0
		for more && (used == 0 || len(bytes)-used >= longestInstruction) {
			d := c.add(at + ir.Offset(used))
			var err error
			d.Inst, err = c.target.Decode(bytes[used:])
			if c.exceeds(c.count, maxInstructions, "instructions") {
				err = c.err
			}
			if err != nil {
				d.failed, c.errors[at+ir.Offset(used)] = true, err
			}
			used += int(d.Size)
			next, way := at+ir.Offset(used), c.opcodes[d.Opcode].way
			if err == nil && way&branches != 0 {
				targets = append(targets, next+4*ir.Offset(d.Imm))
			}
			more = err == nil && way&stays == 0 && c.decodedAt(next) == nil
		}
		c.record(at, bytes[:min(used, len(bytes))])
		at += ir.Offset(used)
	}
	return targets
}

// finish lets go of what only lifting needs, and joins the regions in an arena.
func (c *Code) finish(a *arena.Arena) {
	defer c.arena.Release()
	c.label, c.memory, c.listing, c.prepass, c.window = nil, nil, listing{}, prepass{}, Region{}
	regions, size := c.Regions, 0
	slices.SortFunc(regions, func(a, b Region) int { return cmp.Compare(a.At, b.At) })
	for _, p := range regions {
		size += len(p.Bytes)
	}
	kept := arena.Room[byte](a, size)
	c.Regions = nil
	for _, p := range regions {
		if last := len(c.Regions) - 1; last < 0 || c.Regions[last].end() < p.At {
			c.Regions, kept = append(c.Regions, Region{At: p.At}), kept[len(kept):]
		}
		last := &c.Regions[len(c.Regions)-1]
		kept = append(kept, p.from(last.end())...)
		last.Bytes = slices.Clip(kept)
	}
}

// Place describes the instruction at an offset, for a dispatch of the program.
func (c *Code) Place(d *work.Dispatch, at ir.Offset) stop.Place {
	place := d.Origin
	place.Program, place.Offset, place.Instruction = d.Program.Label(), int64(at), "no instruction"
	place.Source = d.Program.Source.Stack(int64(at)).String()
	for _, p := range c.Regions {
		bytes := p.from(at)
		if len(bytes) < 4 {
			continue
		}
		in, err := c.target.Decode(bytes)
		if err == nil {
			place.Instruction = c.target.Format(&in)
			break
		}
		var words []string
		for word := range slices.Chunk(bytes[:min(int(in.Size), len(bytes)&^3)], 4) {
			words = append(words, fmt.Sprintf("%08x", binary.LittleEndian.Uint32(word)))
		}
		place.Instruction = strings.Join(words, " ")
	}
	return place
}

// Refusals returns a *stop.Refusal with every refusal in f that is certain
// once it is reached, or nil. Those in guessed code wait until they are reached.
func (c *Code) Refusals(d *work.Dispatch, f *ir.Func) error {
	if !f.Has(ir.Stop) {
		return nil
	}
	var refusal stop.Refusal
	listed := map[[2]uint64]bool{} // a function's are repeated at each call
	for v := range f.All {
		n := &f.Nodes[v]
		key := [2]uint64{uint64(n.At), n.Imm}
		if n.Op != ir.Stop || f.Problems[n.Imm].Fault || f.Problems[n.Imm] == ir.Interrupt || !f.IsConst(f.Arg(v, 0), 1) || listed[key] || c.isGuessed(n.At) {
			continue
		}
		if value, ok := f.Constant(f.Arg(v, 1)); ok {
			listed[key] = true
			refusal.Reasons = append(refusal.Reasons, stop.Reason{What: f.Problems[n.Imm].Text(value), Place: c.Place(d, n.At)})
		}
	}
	if refusal.Reasons == nil {
		return nil
	}
	slices.SortStableFunc(refusal.Reasons, func(a, b stop.Reason) int { return cmp.Compare(a.Place.Offset, b.Place.Offset) })
	return &refusal
}

func (c *Code) isGuessed(at ir.Offset) bool {
	return c.unguessed != nil && !slices.ContainsFunc(c.unguessed, func(p Region) bool { return p.from(at) != nil })
}

// undecodable stops at words that are no instruction.
func (l *lifter) undecodable(err error) {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		l.code.incomplete = true
		l.fault(l.Truth(true), "the program runs into unmapped memory at %#x", l.Long(uint64(l.code.address(l.At))))
	} else {
		l.refuse("%v", err)
	}
}
