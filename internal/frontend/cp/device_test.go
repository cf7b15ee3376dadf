package cp_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// device is a Machine that carries out the optional commands as their comments in
// package work describe, and lists the plain draws and dispatches that result.
type device struct {
	*rig
	declines func() bool // an optional command
	runs     bool        // the predicate

	ran      []any          // draws and dispatches
	commands map[string]int // those that it took, by type
	waits    [backend.Causes]int
}

func newDevice(t testing.TB, declines func() bool) *device {
	d := &device{rig: newRig(t), declines: declines, commands: map[string]int{}}
	d.Processor = cp.New(profile.GFX1030, d)
	return d
}

func never() bool  { return false }
func always() bool { return true }

// The device's work reads and writes so many words at data.
const deviceWords = 64

func (d *device) OnDevice(r memory.Range) bool {
	return r.Overlaps(memory.Range{Start: data, Size: 4 * deviceWords})
}

func (d *device) Read(at memory.Address, into []byte, why backend.Cause) error {
	if at >= work.Snapshots || d.OnDevice(memory.Range{Start: at, Size: uint64(len(into))}) {
		d.waits[why]++
	}
	return d.Space.Read(at, into)
}

func (d *device) mapped(at memory.Address, size uint64) bool {
	return d.Check(memory.Range{Start: at, Size: size}) == nil
}

func (d *device) Record(_ context.Context, c work.Command) error {
	if !backend.Basic(c) && d.declines() || !d.carryOut(c) {
		return backend.ErrNeedsHost
	}
	d.commands[fmt.Sprintf("%T", c)]++
	return nil
}

func (d *device) carryOut(c work.Command) bool {
	switch c := c.(type) {
	case *work.Copy:
		moved := make([]byte, c.Size)
		return d.Space.Read(c.From, moved) == nil && d.Space.Write(c.To, moved) == nil
	case *work.Fill:
		return d.Space.Write(c.Start, bytes.Repeat(binary.LittleEndian.AppendUint32(nil, c.Word), int(c.Size/4))) == nil
	case *work.Query:
		return d.Space.Write(c.At, binary.LittleEndian.AppendUint64(nil, c.Base+d.samples)) == nil
	case *work.Predicate:
		d.runs = c.RunsIfZero == (slices.Max(d.get(c.Start, int(c.Size/4))) == 0)
	case *work.Dispatch:
		d.dispatch(*c)
	case *work.Draw:
		return d.draw(*c)
	case *work.Clear:
		d.ran = append(d.ran, *c)
	}
	return true
}

// dispatch changes all the words, as a program might.
func (d *device) dispatch(c work.Dispatch) {
	if c.Indirect != 0 {
		c.Groups = [3]uint32(d.get(c.Indirect, 3))
	}
	if c.Predicated && !d.runs || slices.Contains(c.Groups[:], 0) {
		return
	}
	c.Indirect, c.Predicated, c.Overlaps = 0, false, false
	d.ran = append(d.ran, c)
	random := rand.New(rand.NewPCG(uint64(len(d.ran)), 0))
	for i := range memory.Address(deviceWords) {
		d.put(data+4*i, words{random.Uint32N(4)})
	}
}

func (d *device) draw(c work.Draw) bool {
	n, skipped, size := c.Indirect, c.Predicated && !d.runs, 4+min(int(c.Assembly.IndexBytes), 1)
	if n.Count != 0 && !d.mapped(n.Arguments, uint64(n.Count-1)*uint64(n.Stride)+4*uint64(size)) {
		return false
	}
	sgprs := c.Vertex.State.ArgumentSGPRs
	c.Serial, c.Indirect, c.Predicated, c.Fenced, c.Vertex.State.ArgumentSGPRs = 0, work.Indirect{}, false, false, [work.Arguments]uint8{}
	if skipped {
		return true
	}
	if n.Count == 0 {
		d.ran, d.samples = append(d.ran, c), d.samples+1
	}
	if n.CountAt != 0 {
		n.Count = min(n.Count, d.get(n.CountAt, 1)[0])
	}
	for i := range n.Count {
		one, w := c, d.get(n.Arguments+memory.Address(i*n.Stride), size)
		a, values := &one.Assembly, [...]uint32{work.BaseVertex: w[size-2], work.BaseInstance: w[size-1], work.DrawIndex: i}
		a.Count, a.Instances = w[0], w[1]
		if a.IndexBytes != 0 {
			values[work.FirstIndex] = w[2]
			a.Indices, a.IndexCount = a.Indices+memory.Address(w[2]*a.IndexBytes), max(a.IndexCount, w[2])-w[2]
		}
		for argument, sgpr := range sgprs {
			if sgpr != 0 {
				one.Vertex.UserData[sgpr-1] = values[argument]
			}
		}
		if a.Count != 0 && a.Instances != 0 {
			d.ran, d.samples = append(d.ran, one), d.samples+1
		}
	}
	return true
}

var indirectState = slices.Concat(drawState, group64, packet(0x11, 1, data, 0), packet(0x26, second, 0), packet(0x13, 100))

func predicated(p words) words { return append(words{p[0] | 1}, p[1:]...) }

func predicate32(at, runsIfNonZero uint32) words { return packet(0x20, 4<<16|runsIfNonZero<<8, at, 0) }

// drawMany is DRAW_INDEX_INDIRECT_MULTI, with the base vertex and instance in user SGPRs 1 and 2.
func drawMany(count, countAt uint32) words {
	return packet(0x38, 0, vertexUserData+1, vertexUserData+2, min(countAt, 1)<<30, count, countAt, 0, 20, 0)
}

func copyBytes(to, from, size uint32) words { return packet(0x50, 0, from, 0, to, 0, size) }
func fillBytes(to, word, size uint32) words { return packet(0x50, 2<<29, word, 0, to, 0, size) }

func randomPacket(random *rand.Rand) words {
	n := random.Uint32N
	pick := func(values ...uint32) uint32 { return values[random.IntN(len(values))] }
	word := func() uint32 { return data + 4*n(deviceWords-24) }
	place := func() uint32 {
		return pick(0, 0, vertexUserData+n(4), vertexUserData+n(4), vertexUserData+n(5), pixelUserData*n(2))
	}
	multi := func(op, initiator uint32) words {
		return packet(op, word()-data, place()|place()<<16, place(), place()|n(2)<<28|n(4)<<30, n(4), word(), 0, pick(20, 20, 24, 0), initiator)
	}
	switch n(22) {
	case 0, 1:
		return drawAuto(n(4))
	case 2:
		return packet(0x35, 50, 1, 3, 0)
	case 3:
		return packet(0x24, word()-data, place(), place(), pick(2, 2, 2, 0))
	case 4:
		return packet(0x25, word()-data, place()|place()<<16, place()|n(2)<<28, 0)
	case 5, 6:
		return multi(0x38, pick(0, 0, 0, 2))
	case 7:
		return multi(0x2c, 2)
	case 8:
		return dispatch(n(3), 1+n(2), 1, pick(1, 5, 0))
	case 9:
		return packet(0x16, word()-data, pick(1, 5, 0x21, 3))
	case 10:
		return pickPacket(random, setSH(0x200, 1), setSH(0x201, 2), setSH(0x204, n(2)), setSH(0x207, 64|n(2)<<20))
	case 11:
		return setSH(vertexUserData+n(3), n(100), n(100))
	case 12:
		return packet(0x2f, n(3))
	case 13, 14:
		return packet(0x20, pick(0, 3, 4, 4, 4)<<16|n(2)<<8|pick(0, 0, 0, 1)<<31, word()&^7, 0)
	case 15:
		return write(word(), n(4), n(4))
	case 16: // a register to memory
		id := pick(0x2c00+vertexUserData+n(5), 0xc24d, 0xa1fc, 0x2e00+n(4))
		return packet(0x40, 0x500, id, 0, second+4*n(1024), 0)
	case 17:
		return pickPacket(random, copyBytes(data+4*n(8), data+32+4*n(8), 4*n(16)), packet(0x40, 0x501|n(2)<<16, word(), 0, word(), 0))
	case 18:
		return packet(0x46, 21|1<<8, second+4096+8*n(8), 0)
	case 19:
		return pickPacket(random, slices.Concat(packet(0x12, 0), drawState), slices.Concat(packet(0x12, 3), packet(0x12, 2)), packet(0x51, 0x1fc, 3, 0))
	case 20:
		return setContext(lineWidth, n(3))
	}
	return pickPacket(random, fillBytes(data, n(3), 1024), packet(0x42, 0), packet(0x50, 2<<20, data, 0, data, 0, 64))
}

func pickPacket(random *rand.Rand, packets ...words) words { return packets[random.IntN(len(packets))] }

// What runs and what is left must not depend on how much the device decides.
func TestDeviceAgreesWithHost(t *testing.T) {
	for seed := range uint64(30) {
		random, whim := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
		host := newDevice(t, always)
		devices := []*device{host, newDevice(t, never), newDevice(t, func() bool { return whim.IntN(4) == 0 })}
		for _, d := range devices {
			d.run(indirectState, dispatch(1, 1, 1, 1))
		}
		for round := range 200 {
			var stream []words
			for range 1 + random.IntN(12) {
				p := randomPacket(random)
				if random.IntN(2) == 0 && p[0]>>8&0xff != 0x12 {
					p = predicated(p)
				}
				stream = append(stream, p)
			}
			written, between := words{random.Uint32N(4), random.Uint32N(4)}, memory.Address(data+4*random.IntN(deviceWords-2))
			other := []words{group64, predicate32(uint32(between), 1), predicated(packet(0x16, data, 0, 5))}[:3*(random.IntN(8)/7)]
			var want error
			for i, d := range devices {
				err := errors.Join(d.submit(cp.Graphics, stream...), d.submit(cp.Compute, other...))
				d.put(between, written)
				if i == 0 {
					want = err
				}
				if fmt.Sprint(err) != fmt.Sprint(want) || !reflect.DeepEqual(d.ran, host.ran) ||
					!slices.Equal(d.get(data, 256), host.get(data, 256)) || !slices.Equal(d.get(second, 1200), host.get(second, 1200)) {
					t.Fatalf("seed %d, round %d, device %d: %d items and %v, want %d and %v, or memory differs: %#x", seed, round, i, len(d.ran), err, len(host.ran), want, stream)
				}
			}
			for _, d := range devices {
				d.ran = d.ran[:0]
			}
		}
		want, _, _ := host.Preamble(cp.Graphics)
		for i, d := range devices {
			if got, _, _ := d.Preamble(cp.Graphics); !slices.Equal(got, want) {
				t.Fatalf("seed %d, device %d: the registers are %#x, want %#x", seed, i, got, want)
			}
		}
	}
}

func TestFrameNeedsNoWait(t *testing.T) {
	d := newDevice(t, never)
	d.run(indirectState)
	for range 50 {
		d.run(
			setSH(vertexUserData, 1, 2, 3, 4), packet(0x2f, 1), drawAuto(3),
			dispatch(1, 1, 1, 5), packet(0x16, 0, 5), copyBytes(data+128, data, 16), packet(0x40, 0x501, data, 0, second, 0),
			packet(0x46, 21|1<<8, second, 0), drawMany(3, 0), drawMany(3, data+200), packet(0x46, 21|1<<8, second+8, 0),
			predicate32(data+8, 1), predicated(packet(0x50, 2<<20, data, 0, data, 0, 64)), predicated(drawMany(2, 0)),
			setSH(vertexUserData+1, 0, 0), packet(0x2f, 1), predicated(drawAuto(3)), predicated(dispatch(2, 1, 1, 5)), packet(0x20, 0, 0, 0),
		)
	}
	if d.waits != [backend.Causes]int{} || d.commands["*work.Draw"] != 5*50 || d.commands["*work.Query"] != 2*50 || d.commands["*work.Predicate"] != 50 {
		t.Errorf("waits by cause: %v; commands: %v", d.waits, d.commands)
	}
}

// Indirect draws in a row overwrite each other's registers, so they need no copies between them.
func TestLeftoverArguments(t *testing.T) {
	d := newDevice(t, never)
	d.put(data, words{3, 1, 0, 10, 11, 3, 7, 0, 20, 21})
	d.run(indirectState, drawMany(1, 0), drawMany(1, 0), drawMany(2, 0), write(data+24, 9, 9, 9, 9), drawAuto(3))
	last := d.ran[len(d.ran)-1].(work.Draw)
	if last.Assembly.Instances != 7 || [2]uint32(last.Vertex.UserData[1:]) != [2]uint32{20, 21} {
		t.Errorf("%d instances and the user data %v", last.Assembly.Instances, last.Vertex.UserData[:4])
	}
	if d.commands["*work.Copy"] != 1 || d.waits != [backend.Causes]int{backend.ForIndirect: 1} {
		t.Errorf("waits by cause: %v; commands: %v", d.waits, d.commands)
	}
}

// The ring of snapshots wraps around those that are still needed, and when it is full the host reads.
func TestSnapshotsLast(t *testing.T) {
	d := newDevice(t, never)
	d.put(data, words{5, 6, 7})
	d.run(indirectState, packet(0x16, 0, 5), write(data, 3, 8, 0, 0, 0), write(data+200, 0))
	for range 30 {
		d.run(packet(0x2f, 1), setSH(vertexUserData+1, 0, 0), drawMany(10_000, data+200))
	}
	if d.waits != [backend.Causes]int{} {
		t.Errorf("waits by cause: %v", d.waits)
	}
	d.run(write(data+200, 1), drawMany(1, data+200), write(data+200, 0))
	d.run(slices.Repeat(drawMany(10_000, data+200), 30), drawMany(100_000, data+200), write(data, 0, 0))
	d.expectRegisters(cp.Graphics, 0x2e01, 5, 6, 7)
	d.expectRegisters(cp.Graphics, 0xc24d, 8)
}

const dcc = second + 2<<20

// withDCC adds a colour target of one texel.
var withDCC = slices.Concat(setContext(0x202, 1<<4|0xcc<<16), setContext(0x8f, 15), setContext(0x1c5, 9),
	setContext(0x318, (second+1<<20)>>8), setContext(0x31c, 10<<2|1<<28), setContext(0x325, dcc>>8), setContext(0x3b8, 27<<14))

// A clear is found though the submission has made just as many writes as the last one had.
func TestFastClearAfterEliminate(t *testing.T) {
	d := newDevice(t, never)
	d.run(indirectState, withDCC, drawAuto(3))
	d.run(setContext(0x202, 2<<4), drawAuto(3), fillBytes(dcc, 0, 4096), withDCC, drawAuto(3))
	d.expect(dcc, 0xffff_ffff)
}

func TestPredicatedFastClear(t *testing.T) {
	for value, wantWord := range []uint32{0, 0xffff_ffff} {
		d := newDevice(t, never)
		d.run(indirectState, withDCC, write(data, uint32(value)), predicate32(data, 1), write(data, uint32(1-value)), predicated(drawAuto(3)))
		d.expect(dcc, wantWord)
		if len(d.ran) != 2*value || d.waits != [backend.Causes]int{backend.ForQuery: 1} {
			t.Errorf("a predicate of %d: %d items; waits by cause: %v", value, len(d.ran), d.waits)
		}
	}
}

func TestTransfersOnDevice(t *testing.T) {
	for _, c := range []struct {
		packet        words
		copies, fills int
	}{
		{copyBytes(second, second+1<<20, 64<<10), 1, 0}, {copyBytes(second, second+1<<20, 64<<10-4), 0, 0},
		{copyBytes(second, data, 3), 1, 0}, {copyBytes(data, data+4, 16), 0, 0},
		{fillBytes(second, 1, 1024), 0, 1}, {fillBytes(second, 1, 1020), 0, 0}, {fillBytes(second+2, 1, 1024), 0, 0},
	} {
		d := newDevice(t, never)
		d.run(c.packet)
		if d.commands["*work.Copy"] != c.copies || d.commands["*work.Fill"] != c.fills {
			t.Errorf("%#x gives %v", c.packet, d.commands)
		}
	}

	// Commands that were read ahead are read again.
	d := newDevice(t, never)
	d.put(data, write(second, 7))
	d.run(copyBytes(commands+7*4, data, 20), write(second, 1))
	d.expect(second, 7)
	d.run(fillBytes(commands+7*4, nop[0], 1024), write(second, 1), slices.Repeat(nop, 251))
	d.expect(second, 7)
}

func TestStopsOnDevice(t *testing.T) {
	d := newDevice(t, never)
	d.run(indirectState)
	d.stops(d.submit(cp.Graphics, copyBytes(unmapped, data, 16)), faulted, "writing: address 0x40000000")
	d.stops(d.submit(cp.Graphics, fillBytes(unmapped, 0, 4096)), faulted, "writing: address 0x40000000")
	d.stops(d.submit(cp.Graphics, packet(0x46, 21|1<<8, unmapped, 0)), faulted, "writing: address 0x40000000")
	d.stops(d.submit(cp.Graphics, drawMany(regionSize/20+1, 0)), faulted, "reading: address 0x30400000")
	loop := slices.Concat(predicate32(data, 1), drawMany(1, 0))
	d.stops(d.submit(cp.Graphics, loop, chain(commands, len(loop)+4)), hung, "only tests memory")
}
