package explain

import (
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

// RegionAt returns the job's region that holds an address, or nil.
func (s *Session) RegionAt(at memory.Address) *observe.Region {
	for i := range s.Regions {
		if s.Regions[i].Holds(memory.Range{Start: at, Size: 1}) {
			return &s.Regions[i]
		}
	}
	return nil
}

// Name gives an address as REGION+OFFSET, if a region holds it.
func (s *Session) Name(at memory.Address) string {
	if r := s.RegionAt(at); r != nil {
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
	if a == nil {
		a = s.Allocations.Nearest(at)
	}
	if s.RegionAt(at) != nil || a == nil || a.Distance(at) > near && s.Allocations.Find(at) == nil {
		return "at " + s.Name(at)
	}
	return a.Relate(at, s.argumentFor(a))
}

// DescribeFault is a fault's message, and what its address is near.
func (s *Session) DescribeFault(f *stop.Fault) string {
	return strings.TrimSuffix(f.What+", "+s.Allocations.LocateFault(f, s.argumentFor), ", ")
}

// argumentFor names an allocation after the current kernel's parameter that points into it, or returns "".
func (s *Session) argumentFor(a *allocation.Allocation) string {
	if s.Current == nil || s.Current.Dispatch == nil {
		return ""
	}
	d := s.Current.Dispatch
	kernel := d.Program.Source
	if kernel == nil || kernel.ArgumentSGPR < 0 {
		return ""
	}
	arguments := memory.Cut(uint64(d.UserData[kernel.ArgumentSGPR]) | uint64(d.UserData[kernel.ArgumentSGPR+1])<<32)
	for i, p := range kernel.Parameters {
		var pointer [8]byte
		if p.Size != 8 || s.Memory.Read(arguments+memory.Address(p.Offset), pointer[:]) != nil || a.Distance(memory.Cut(binary.LittleEndian.Uint64(pointer[:]))) > 0 {
			continue
		}
		name := fmt.Sprint("argument ", i+1)
		if given := kernel.ParameterName(i); given != "" {
			name = "`" + given + "`"
		}
		if a.Name != "" {
			name += ", which is " + a.Name
		}
		return name
	}
	return ""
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
	return g.Where(lane.Wave, int(lane.Index), in)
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
