package aql

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const queue, descriptor, ring, slots = 0x10000, 0x10100, 0x10200, 4

// machine keeps what it is asked to run.
type machine struct {
	memory.Space
	dispatches []work.Dispatch
	buffers    []memory.Address
}

func (m *machine) Read(at memory.Address, into []byte, _ backend.Cause) error {
	return m.Space.Read(at, into)
}

func (m *machine) Record(_ context.Context, c work.Command) error {
	m.dispatches = append(m.dispatches, *c.(*work.Dispatch))
	return nil
}

func (m *machine) RunPM4(_ context.Context, at memory.Address, _ uint32) error {
	m.buffers = append(m.buffers, at)
	return nil
}

// newMachine has a queue whose read index is 6, and a kernel whose only user data is its dispatch's id.
// The offsets are those of amd_queue_t and of LLVM's AMDGPUUsage.
func newMachine(t *testing.T, packets ...[]byte) (*machine, *Processor) {
	m, bytes := new(machine), make([]byte, 4096)
	le.PutUint64(bytes[8:], ring)
	le.PutUint32(bytes[24:], slots)
	le.PutUint64(bytes[128:], 6)
	le.PutUint64(bytes[descriptor-queue+16:], 0x700)
	le.PutUint32(bytes[descriptor-queue+52:], 2<<1)
	le.PutUint16(bytes[descriptor-queue+56:], 1<<4|1<<10)
	copy(bytes[ring-queue:], slices.Concat(packets...))
	if _, err := m.Map(queue, bytes); err != nil {
		t.Fatal(err)
	}
	return m, New(profile.GFX1030, m)
}

func packet(header, dimensions, group uint16, grid uint32, kernel uint64) []byte {
	p := make([]byte, PacketBytes)
	for i, half := range []uint16{header, dimensions, group, 1, 1} {
		le.PutUint16(p[2*i:], half)
	}
	for i, word := range []uint32{grid, 1, 1} {
		le.PutUint32(p[12+4*i:], word)
	}
	le.PutUint64(p[32:], kernel)
	return p
}

func TestPackets(t *testing.T) {
	m, p := newMachine(t, packet(kernelDispatch|barrierBit, 1, 64, 200, descriptor), packet(vendorSpecific, 1, 0, 0, 0), packet(kernelDispatch, 1, 32, 32, descriptor))
	if err := p.Submit(t.Context(), queue, memory.Range{Start: ring, Size: 3 * PacketBytes}); err != nil {
		t.Fatal(err)
	}
	type launch struct {
		first, groups, size, id uint32
		overlaps                bool
	}
	var got []launch
	for _, d := range m.dispatches {
		got = append(got, launch{d.First[0], d.Groups[0], d.State.Group[0], d.UserData[0], d.Overlaps})
		if d.Program.Entry != descriptor+0x700 {
			t.Errorf("the entry is %v", d.Program.Entry)
		}
	}
	if want := []launch{{0, 3, 64, 8, false}, {3, 1, 8, 8, true}, {0, 1, 32, 10, true}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !slices.Equal(m.buffers, []memory.Address{ring + PacketBytes + 4}) {
		t.Errorf("the command buffers are %v", m.buffers)
	}
}

func TestBadPacketsStopAndMayBePassedOver(t *testing.T) {
	good := packet(kernelDispatch, 1, 32, 32, descriptor)
	for want, bad := range map[string][]byte{
		"refused: an AQL packet of type AGENT_DISPATCH":     packet(4, 1, 32, 32, descriptor),
		"refused: a vendor's AQL packet of format 3":        packet(vendorSpecific, 3, 0, 0, 0),
		"fault: the grid has no dimensions":                 packet(kernelDispatch, 0, 32, 32, descriptor),
		"fault: the kernel's descriptor is at the unmapped": packet(kernelDispatch, 1, 32, 32, 0x40),
	} {
		m, p := newMachine(t, bad, good)
		both := memory.Range{Start: ring, Size: 2 * PacketBytes}
		if err := p.Submit(t.Context(), queue, both); err == nil || !strings.HasPrefix(err.Error(), want) || len(m.dispatches) != 0 {
			t.Errorf("got %v, want %s", err, want)
		}
		stops := 0
		p.PassOver = func(error) { stops++ }
		if err := p.Submit(t.Context(), queue, both); err != nil || stops != 1 || len(m.dispatches) != 1 {
			t.Errorf("passing over %q: %v, %d stops and %d dispatches", want, err, stops, len(m.dispatches))
		}
	}
	_, p := newMachine(t)
	if err := p.Submit(t.Context(), queue, memory.Range{Start: ring + slots*PacketBytes, Size: PacketBytes}); err == nil || !strings.Contains(err.Error(), "not in the ring") {
		t.Errorf("a packet behind the ring gave %v", err)
	}
}
