// Package rig lets tests run a few lines of assembly on a back end.
package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/backend/vulkan"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// Entry is where programs are put.
const Entry memory.Address = 0x20_0000_0000

// defaultBudget ends a program that has gone wrong within a second or so.
const defaultBudget = 1 << 24

// Machine is a back end with its memory.
type Machine struct {
	backend.Backend
	space memory.Space
	fast  *Machine // beside the CPU's reference form, which it must agree with
}

// Open starts the "cpu" or the "vulkan" back end for the length of a test. The
// CPU's results are those of its reference form, and Run fails unless its fast
// form gives the same.
func Open(t testing.TB, name string) *Machine {
	t.Helper()
	return OpenWithBudget(t, name, defaultBudget)
}

// OpenWithBudget is Open with a limit on the instructions that loops may spend.
func OpenWithBudget(t testing.TB, name string, budget uint64) *Machine {
	t.Helper()
	m, options := &Machine{}, backend.Options{Budget: budget}
	if name == "cpu" {
		m.Backend, m.fast = cpu.NewReference(&m.space, options), &Machine{}
		m.fast.Backend = cpu.New(&m.fast.space, options)
	} else if device, err := vulkan.New(&m.space, options, -1); err != nil {
		testenv.Missing(t, err.Error())
	} else {
		m.Backend = device
	}
	t.Cleanup(m.Close)
	return m
}

// Program is assembly and how to launch it. What State leaves at zero becomes
// gfx1030, wave32, one wave and 256 VGPRs. The group's id follows the user data.
type Program struct {
	Source   string
	State    work.State
	Groups   uint32
	UserData []uint32
}

// Target is the program's instruction set.
func (p *Program) Target() isa.Target {
	return isa.Target{Chip: cmp.Or(p.State.GPU, profile.GFX1030).Chip, Wave64: p.State.Wave == 64}
}

func (p *Program) dispatch() *work.Dispatch {
	d := &work.Dispatch{Program: work.Program{Entry: Entry, Name: "test"}, State: p.State, Groups: [3]uint32{max(p.Groups, 1), 1, 1}}
	s := &d.State
	s.GPU, s.Wave, s.VGPRs = cmp.Or(s.GPU, profile.GFX1030), cmp.Or(s.Wave, 32), cmp.Or(s.VGPRs, 256)
	s.Group = [3]uint32{cmp.Or(s.Group[0], s.Wave), max(s.Group[1], 1), max(s.Group[2], 1)}
	s.UserSGPRs, s.GroupIDs[0], s.ThreadIDs = uint32(copy(d.UserData[:], p.UserData)), true, max(s.ThreadIDs, 1)
	s.Fixed = [work.MaxUserData]uint32{}
	for i, word := range p.UserData {
		s.Fixed[i] = word * (s.FixedSGPRs >> i & 1)
	}
	return d
}

var usesReserved = regexp.MustCompile(`gds|time|CYCLES`)

// Memory is the contents of regions, by their addresses.
type Memory map[memory.Address][]byte

// Run returns what a program makes of some memory, which it leaves as it is.
func (m *Machine) Run(p *Program, before Memory) (Memory, error) {
	code, err := p.Target().Assemble(p.Source)
	if err != nil {
		return nil, err
	}
	after, err := m.run(p, code, before)
	if m.fast == nil {
		return after, err
	}
	fast, fastErr := m.fast.run(p, code, before)
	if fmt.Sprint(fastErr) != fmt.Sprint(err) {
		return after, fmt.Errorf("%w: the fast one ends with %v, and the reference with %v", ErrFormsDiffer, fastErr, err)
	}
	if err != nil && p.Groups > 1 { // later groups may have got anywhere
		return after, err
	}
	for at, want := range after {
		for i, got := range fast[at] {
			if got != want[i] {
				return after, fmt.Errorf("%w: the fast one leaves %#x at %v, and the reference %#x", ErrFormsDiffer, got, at+memory.Address(i), want[i])
			}
		}
	}
	return after, err
}

// ErrFormsDiffer is a fault of the CPU back end.
var ErrFormsDiffer = errors.New("the CPU's forms differ")

func (m *Machine) run(p *Program, code []byte, before Memory) (Memory, error) {
	for _, region := range slices.Clone(m.space.Regions()) {
		if err := m.space.Unmap(region.Start); err != nil {
			return nil, err
		}
	}
	after := Memory{Entry: code}
	if usesReserved.MatchString(p.Source) {
		after[work.GDS] = make([]byte, work.Snapshots-work.GDS)
	}
	for at, bytes := range before {
		after[at] = slices.Clone(bytes)
	}
	for at, bytes := range after {
		if _, err := m.space.Map(at, bytes); err != nil {
			return nil, err
		}
	}
	err := m.Record(context.Background(), p.dispatch())
	return after, cmp.Or(err, m.Finish(), m.Read(context.Background(), memory.All, backend.ForCaller))
}

// Lowering names how the latest program was translated, and why.
func (m *Machine) Lowering() (name, why string) {
	programs := m.Stats().Programs
	if len(programs) == 0 {
		return "", ""
	}
	return programs[len(programs)-1].Lowering, programs[len(programs)-1].Why
}

// Pointer is an address as user data.
func Pointer(at memory.Address) []uint32 { return []uint32{uint32(at), uint32(at >> 32)} }

// Buffer is a buffer descriptor.
type Buffer struct {
	Base                    memory.Address
	Stride, Records         uint32
	Format, Selects         uint32
	Check, IndexStride      uint32 // OOB_SELECT and INDEX_STRIDE
	Swizzled, AddLaneNumber bool
}

// XYZW are the Selects that leave each channel in its place.
const XYZW = 4 | 5<<3 | 6<<6 | 7<<9

// Bytes describes a buffer that is addressed and checked by byte offset.
func Bytes(base memory.Address, size uint32) Buffer {
	return Buffer{Base: base, Records: size, Format: 20, Selects: XYZW, Check: 3}
}

// Scratch describes the lanes' own memory, as the ROCm runtime does.
func Scratch(wave uint32) Buffer {
	return Buffer{Records: ^uint32(0), Format: 20, Selects: XYZW, Check: 2, IndexStride: 1 + wave/32, Swizzled: true, AddLaneNumber: true}
}

// Words encodes the descriptor.
func (b Buffer) Words() []uint32 {
	const resourceLevel = 1 << 24
	words := []uint32{uint32(b.Base), uint32(b.Base>>32) | b.Stride<<16, b.Records,
		b.Selects | b.Format<<12 | b.IndexStride<<21 | resourceLevel | b.Check<<28}
	if b.Swizzled {
		words[1] |= 1 << 31
	}
	if b.AddLaneNumber {
		words[3] |= 1 << 23
	}
	return words
}
