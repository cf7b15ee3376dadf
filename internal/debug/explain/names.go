package explain

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// RegionAt returns the job's region that holds an address in this step, or nil.
func (s *Session) RegionAt(at memory.Address) *observe.Region { return s.RegionIn(s.Place.Step, at) }

// Name gives an address as REGION+OFFSET, if a region holds it in this step.
func (s *Session) Name(at memory.Address) string { return NameIn(s.RegionAt(at), at) }

// NameIn is Name for a region that is known, and may be nil.
func NameIn(r *observe.Region, at memory.Address) string {
	if r != nil {
		return fmt.Sprintf("%s+%#x", r.Name, uint64(at-r.Start))
	}
	return at.String()
}

// NameTouch is Name for an address in any space.
func (s *Session) NameTouch(t observe.Touch) string {
	if !t.InMemory() {
		return fmt.Sprintf("%v %#x", t.Space, t.Address)
	}
	return s.Name(memory.Address(t.Address))
}

// Describe says where an address of the current item is, with a preposition: "at out+0x40", or "just past the end of `o`".
func (s *Session) Describe(at memory.Address) string {
	const near = 1 << 20
	a := s.Allocations.Find(at)
	if s.RegionAt(at) != nil || a == nil && s.Regions == nil {
		return "at " + s.Name(at)
	} else if a != nil && a.Distance(at) == 0 {
		return a.Relate(at, s.nameOf(a, at))
	} else if meant := s.meantBy(at); meant != nil && (a != nil || meant.Distance(at) <= near) {
		return meant.Relate(at, s.nameOf(meant, at))
	}
	return "at " + s.Name(at)
}

// meantBy returns the allocation that a stray address was likely meant for, or nil:
// the nearest, unless the kernel was not given that and has run over another.
func (s *Session) meantBy(at memory.Address) *allocation.Allocation {
	const adjacent = 64 << 10
	meant := s.Allocations.Nearest(at)
	if meant == nil || meant.Distance(at) <= adjacent {
		return meant
	}
	var given *allocation.Allocation
	for _, pointer := range s.pointers {
		if a := s.Allocations.Find(pointer); a != nil && (given == nil || a.Distance(at) < given.Distance(at)) {
			given = a
		}
	}
	return cmp.Or(given, meant)
}

// DescribeFault is a fault's message, and what its address is near.
func (s *Session) DescribeFault(f *stop.Fault) string {
	const reach = 1 << 30 // of an index
	at, isAddress := allocation.AddressOf(f)
	if !isAddress {
		return f.What
	} else if where := s.Allocations.NearNull(at); where != "" {
		return f.What + ", " + where
	}
	meant := s.meantBy(at)
	for name, pointer := range s.pointers {
		if offset := uint64(at - pointer); offset < reach && s.Memory.Find(pointer) == nil && s.Allocations.Find(pointer) == nil && (meant == nil || offset < meant.Distance(at)) {
			return fmt.Sprintf("%s, through %s, which points to no memory that the GPU has, as a pointer of the host's does", f.What, name)
		}
	}
	if meant == nil {
		return f.What
	} else if meant.Distance(at) > reach { // It may as well have been meant for another.
		return fmt.Sprintf("%s, far from every allocation; it is %s", f.What, meant.Relate(at, s.nameOf(meant, at)))
	}
	return f.What + ", " + meant.Relate(at, s.nameOf(meant, at))
}

// pointers yields the name and the value of each of the current kernel's arguments that may be a pointer.
func (s *Session) pointers(yield func(string, memory.Address) bool) {
	if s.Current == nil || s.Current.arguments() == 0 {
		return
	}
	kernel, arguments := s.Current.Dispatch.Program.Source, s.Current.arguments()
	for i, p := range kernel.Parameters {
		var pointer [8]byte
		if p.Size != 8 || s.Memory.Read(arguments+memory.Address(p.Offset), pointer[:]) != nil {
			continue
		}
		name := fmt.Sprint("argument ", i+1)
		if given := kernel.ParameterName(i); given != "" {
			name = "`" + given + "`"
		}
		if !yield(name, memory.Cut(binary.LittleEndian.Uint64(pointer[:]))) {
			return
		}
	}
}

// nameOf names an allocation after a parameter of the current kernel that points into it, or returns "".
// A program may cut several arrays from one, so it takes the parameter that comes closest before an address.
func (s *Session) nameOf(a *allocation.Allocation, at memory.Address) string {
	name, start := "", a.Start
	at = max(at, a.Start)
	for parameter, pointer := range s.pointers {
		if a.Distance(pointer) == 0 && (name == "" || uint64(at-pointer) < uint64(at-start)) {
			name, start = parameter, pointer
		}
	}
	if name == "" {
		return ""
	} else if start != a.Start { // Offsets count from the allocation's start, and not from the pointer.
		name = "what " + name + " points into"
	}
	return strings.TrimSuffix(name+", which is "+a.Name, ", which is ")
}

// Stopped completes the place of a stop that the current item, packet or step has just met. The lane may be nil.
func (s *Session) Stopped(where stop.Place, lane *stop.Lane) Place {
	g := s.waves.group
	if g == nil || g.Item != s.Current || g.Program.Label() != where.Program || g.Place.Step != s.Place.Step || where.Instruction == "" {
		return Place{Step: s.Place.Step, Place: where}
	}
	in := Decode(s.Memory, g.Program, ir.Offset(where.Offset), Machine(g.State))
	if lane == nil {
		p := g.Place
		p.Place, p.Frames = where, in.Stack()
		return p
	}
	if int(lane.Wave) < len(s.waves.waves) && s.waves.detail == work.ProbeAll {
		in.Caller = s.waves.waves[lane.Wave].callAt(in.At)
	}
	faulting := *g
	if g.Dispatch != nil { // It may be one of those that were not watched.
		faulting.ID = lane.Workgroup
	}
	return faulting.Where(lane.Wave, int(lane.Index), in)
}

// Faulting returns the instruction at which the current group has faulted, with the
// registers before it, or nil if that group was not watched.
func (s *Session) Faulting(f *stop.Fault) *Event {
	t := &s.waves
	if f.Lane == nil || t.detail != work.ProbeAll || int(f.Lane.Wave) >= len(t.waves) {
		return nil
	}
	e := &Event{Group: t.group, Wave: t.waves[f.Lane.Wave]}
	e.Instruction, e.Exec = t.instruction(e.Wave, ir.Offset(f.Place.Offset)), 1<<f.Lane.Index
	return e
}
