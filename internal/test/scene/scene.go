// Package scene gives a back end a few draws as PM4, for tests that vary their registers.
package scene

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/pm4"
)

// The regions of guest memory. Each is a mapping of its own.
const (
	commands = (1 + iota) << 26
	code
	Vertices
	Indices
	rings
	Results // the programs' stores, after the counts of samples
	Surfaces
)

// The parts of Results.
const (
	Stores      = Results + 256
	ResultBytes = 4 << 10
)

var regionBytes = map[memory.Address]int{
	commands: 64 << 10, code: 4 << 20, Vertices: 64 << 10, Indices: 4 << 10, rings: 1 << 20, Results: ResultBytes, Surfaces: 32 << 20,
}

// Scene is some draws, and what the Surfaces hold before them.
type Scene struct {
	Draws    []Draw
	Surfaces []byte
}

// Draw is one draw packet and all its state.
type Draw struct {
	Registers Registers
	Programs  map[register.ID]Program // by the register of their address
	Vertices  []Vertex
	Indices   []byte // nil if they are counted
	Count     uint32
	Limit     uint32 // of indices in the buffer
	Fenced    bool
}

// Program is assembly, but for its s_endpgm.
type Program struct {
	Source string
	Wave64 bool
}

// Result is what a scene leaves.
type Result struct {
	Surfaces, Stores []byte
	Samples          uint64 // that passed
}

// Machine is a GPU with the regions mapped.
type Machine struct {
	*gpu.GPU
	placed map[Program]memory.Address
	next   memory.Address
	last   Registers // of the last draw
	stale  Registers // those that earlier draws may have left set
}

// Open starts a back end, which the caller must close.
func Open(t testing.TB, backend gpu.Backend) *Machine {
	t.Helper()
	g, err := gpu.Open(gpu.Options{Backend: backend, Budget: 1 << 20}, gpu.Host{})
	if err != nil {
		testenv.Missing(t, err.Error())
	}
	for at, bytes := range regionBytes {
		if err := g.Map(at, make([]byte, bytes)); err != nil {
			t.Fatal(err)
		}
	}
	return &Machine{GPU: g, placed: map[Program]memory.Address{}, next: code, stale: Registers{}}
}

// Place returns where a program is. Each stays where it was first put.
func (m *Machine) Place(p Program) (memory.Address, error) {
	if at, known := m.placed[p]; known {
		return at, nil
	}
	words, err := isa.Target{Wave64: p.Wave64}.Assemble(p.Source + "\ns_endpgm")
	if err != nil {
		return 0, fmt.Errorf("%w in\n%s", err, p.Source)
	}
	at, bytes := m.next, device.BytesOf(words)
	m.placed[p], m.next = at, at+memory.Address(len(bytes)+255)&^255
	return at, m.Write(at, bytes)
}

// must is for what only a mistake in a test can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Run draws a scene, inside an occlusion query.
func (m *Machine) Run(ctx context.Context, s *Scene) (*Result, error) {
	const zPassDone, withAddress = 0x15, 1 << 8
	count := func(to uint32) []uint32 { return must(pm4.New(pm4.EventWrite, 0, zPassDone|withAddress, to, 0)) }
	stream := count(Results)
	for i := range s.Draws {
		packets, err := m.load(&s.Draws[i], uint32(i))
		if err != nil {
			return nil, err
		}
		stream = append(stream, packets...)
	}
	stream = append(stream, count(Results+8)...)

	results, surfaces := make([]byte, ResultBytes), make([]byte, len(s.Surfaces))
	if err := cmp.Or(m.Write(commands, device.BytesOf(stream)), m.Write(Results, results), m.Write(Surfaces, s.Surfaces),
		m.Submit(ctx, cp.Graphics, commands, uint32(len(stream))), m.Finish(), m.Read(Results, results), m.Read(Surfaces, surfaces)); err != nil {
		return nil, err
	}
	m.stale = m.last // every packet has run, which after a stop is not so
	return &Result{surfaces, results[Stores-Results:], binary.LittleEndian.Uint64(results[8:]) - binary.LittleEndian.Uint64(results)}, nil
}

// load puts the data of a scene's nth draw in memory, and returns its packets.
func (m *Machine) load(d *Draw, n uint32) (stream []uint32, err error) {
	const psPartialFlush, counted = 0x10 | 4<<8, 2
	vertices, indices := Vertices+n*TableBytes, Indices+n<<10
	registers := Registers{register.SPI_SHADER_USER_DATA_VS_0: vertices, register.SPI_SHADER_USER_DATA_GS_0: vertices, register.SPI_SHADER_USER_DATA_HS_0: vertices}
	for id, p := range d.Programs {
		at, err := m.Place(p)
		if err != nil {
			return nil, err
		}
		registers[id] = uint32(at >> 8)
	}
	maps.Copy(registers, d.Registers)
	initiator := registers[register.VGT_DRAW_INITIATOR]
	delete(registers, register.VGT_DRAW_INITIATOR)

	if d.Fenced {
		stream = must(pm4.New(pm4.EventWrite, 0, psPartialFlush))
	}
	stream = append(stream, must(pm4.New(pm4.ClearState, 0, 0))...)
	for id := range m.stale {
		if _, set := registers[id]; !set && !register.Context.Holds(id) {
			stream = appendSet(stream, id, 0)
		}
	}
	for id, value := range registers {
		stream = appendSet(stream, id, value)
	}
	maps.Copy(m.stale, registers)
	m.last = registers
	draw := must(pm4.New(pm4.DrawIndexAuto, 0, d.Count, initiator^counted))
	if d.Indices != nil {
		draw = must(pm4.New(pm4.DrawIndex2, 0, d.Limit, indices, 0, d.Count, initiator))
	}
	return append(stream, draw...), cmp.Or(m.Write(memory.Address(vertices), device.BytesOf(d.Vertices)), m.Write(memory.Address(indices), d.Indices))
}

func appendSet(stream []uint32, id register.ID, value uint32) []uint32 {
	bank, _ := id.Bank()
	op := pm4.SetContextReg
	switch bank {
	case register.SH:
		op = pm4.SetSHReg
	case register.UserConfig:
		op = pm4.SetUConfigReg
	}
	return append(stream, 3<<30|1<<16|uint32(op)<<8, uint32(id-bank.Start), value)
}
