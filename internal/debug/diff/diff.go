// Package diff runs a job on two back ends in lockstep, and finds the work after
// which their memories differ.
package diff

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/job"
)

// Side is one of the two runs.
type Side struct {
	Job     *job.Job
	Options wavelift.Options
}

// Options are the choices for Run.
type Options struct {
	// All goes on after a difference, with the reference's memory on both sides.
	All bool
	// Tolerance is how far apart two dwords may be as integers; for floats, in ulps.
	Tolerance uint32
}

// Result is how two runs compare.
type Result struct {
	Status      string       `json:"status"` // "same" or "different"
	Device      string       `json:"device"`
	Dispatches  int          `json:"dispatches"` // that were compared
	Draws       int          `json:"draws"`
	Differences []Difference `json:"differences"`
	Stop        string       `json:"stop,omitempty"` // that both runs ended with
}

// Difference is a piece of work with two outcomes.
type Difference struct {
	Place explain.Place `json:"place"`
	// How each side stopped, if one did.
	CPUStop    string `json:"cpu_stop,omitempty"`
	VulkanStop string `json:"vulkan_stop,omitempty"`

	Dwords  uint64  `json:"dwords"`  // that differ
	Largest uint32  `json:"largest"` // distance
	First   []Dword `json:"first"`
}

// Dword is four bytes that differ.
type Dword struct {
	At     string     `json:"at"` // REGION+OFFSET
	CPU    uint32     `json:"cpu"`
	Vulkan uint32     `json:"vulkan"`
	Target string     `json:"target,omitempty"`
	Pixel  *[2]uint32 `json:"pixel,omitempty"`

	address memory.Address
}

// runner is a side that is paused after each item.
type runner struct {
	explain.Session
	next   func() (*explain.Item, error, bool)
	stop   func()
	report *job.Report
	err    error
}

func start(ctx context.Context, side Side) *runner {
	r := &runner{}
	r.next, r.stop = iter.Pull2(func(yield func(*explain.Item, error) bool) {
		wanted := true
		r.Watch.Item = func(item *explain.Item, run func() error) error {
			err := run()
			if err == nil && item.Written.Size == 0 {
				err = cmp.Or(r.Engine.Finish(), r.Engine.Read(ctx, memory.All, backend.ForCaller))
			}
			wanted = wanted && yield(item, err)
			if !wanted {
				r.Stop()
			}
			return err
		}
		r.report, r.err = r.Run(ctx, side.Job, side.Options)
	})
	return r
}

// Run compares a run on the CPU with one on a device. What only one of them
// refuses is an error, since there is nothing to compare.
func Run(ctx context.Context, reference, other Side, o Options) (*Result, error) {
	cpu, device := start(ctx, reference), start(ctx, other)
	defer cpu.stop()
	defer device.stop()
	result := &Result{Status: "same", Differences: []Difference{}}
	for o.All || len(result.Differences) == 0 {
		theirs, deviceErr, deviceRuns := device.next()
		if device.err != nil {
			return nil, device.err
		}
		item, cpuErr, cpuRuns := cpu.next()
		if err := cmp.Or(cpu.err, ctx.Err()); err != nil {
			return nil, err
		}
		result.Device = device.Device
		if !cpuRuns && !deviceRuns {
			cpuErr, deviceErr = stopOf(cpu.report), stopOf(device.report)
		} else if !cpuRuns || !deviceRuns {
			cpuErr, deviceErr = cmp.Or(cpuErr, stopOf(cpu.report)), cmp.Or(deviceErr, stopOf(device.report))
		}
		if cpuErr != nil || deviceErr != nil || !cpuRuns || !deviceRuns {
			return result, result.end(cmp.Or(item, theirs), cpuErr, deviceErr)
		}
		result.Dispatches, result.Draws = max(result.Dispatches, item.Place.Dispatch), max(result.Draws, item.Place.Draw)
		if d, err := reconcile(cpu, device, item, o.Tolerance); err != nil {
			return nil, err
		} else if d.Dwords > 0 {
			result.add(d)
		}
	}
	return result, nil
}

func (r *Result) add(d Difference) { r.Status, r.Differences = "different", append(r.Differences, d) }

func stopOf(r *job.Report) error {
	if r == nil || r.Stop == nil {
		return nil
	}
	return r.Stop.Err
}

func kindOf(err error) job.Status {
	switch {
	case err == nil:
		return job.OK
	case errors.As(err, new(*wavelift.Fault)):
		return job.Fault
	case errors.As(err, new(*wavelift.Hang)):
		return job.Hang
	}
	return job.Refused
}

// end judges the ends of the runs, which may come at an item.
func (r *Result) end(item *explain.Item, cpu, device error) error {
	text := func(err error) string {
		if err == nil {
			return ""
		}
		return err.Error()
	}
	switch {
	case kindOf(cpu) == job.Refused:
		return cpu
	case kindOf(device) == job.Refused:
		return fmt.Errorf("on %s: %w", r.Device, device)
	case kindOf(cpu) == kindOf(device):
		r.Stop = text(cpu)
	default:
		r.add(Difference{Place: cmp.Or(item, &explain.Item{}).Place, CPUStop: text(cpu), VulkanStop: text(device), First: []Dword{}})
	}
	return nil
}

// reconcile compares the job's regions after an item, and gives the device the CPU's bytes.
func reconcile(cpu, device *runner, item *explain.Item, tolerance uint32) (Difference, error) {
	d := Difference{Place: item.Place}
	for _, region := range cpu.Regions {
		if region.Bytes == nil || !region.MappedIn(item.Place.Step) {
			continue
		}
		r := region.Range
		if item.Written.Size > 0 {
			if !r.Overlaps(item.Written) {
				continue
			}
			r = memory.Between(max(r.Start, item.Written.Start), min(r.End(), item.Written.End()))
		}
		want, got := cpu.bytes(r), device.bytes(r)
		if bytes.Equal(want, got) {
			continue
		}
		// From equal memory, packets write equal bytes but for clocks, and for
		// the sample counts of an EVENT_WRITE.
		if item.Written.Size == 0 || item.Place.Packet == "EVENT_WRITE" {
			d.count(r.Start, want, got, tolerance)
		}
		if err := device.Memory.Write(r.Start, want); err != nil {
			return d, err
		}
		device.Engine.Invalidate(r)
	}
	for i := range d.First {
		d.First[i].name(&cpu.Session, item)
	}
	return d, nil
}

func (r *runner) bytes(of memory.Range) []byte {
	region := r.Memory.Find(of.Start)
	return region.Bytes[of.Start-region.Start:][:of.Size]
}

func (d *Difference) count(start memory.Address, want, got []byte, tolerance uint32) {
	const listed = 4
	for at := 0; at < len(want); at += 4 {
		var a, b [4]byte
		copy(a[:], want[at:])
		copy(b[:], got[at:])
		cpu, device := binary.LittleEndian.Uint32(a[:]), binary.LittleEndian.Uint32(b[:])
		if distance := max(cpu, device) - min(cpu, device); distance > tolerance {
			d.Dwords, d.Largest = d.Dwords+1, max(d.Largest, distance)
			if len(d.First) < listed {
				d.First = append(d.First, Dword{CPU: cpu, Vulkan: device, address: start + memory.Address(at)})
			}
		}
	}
}

func (d *Dword) name(s *explain.Session, item *explain.Item) {
	d.At = s.Name(d.address)
	here := memory.Range{Start: d.address, Size: 4}
	for _, t := range item.Targets() {
		if !t.Extent().Overlaps(here) {
			continue
		}
		for texel, bytes := range t.Texels {
			if bytes.Overlaps(here) {
				d.Target, d.Pixel = t.Role, &[2]uint32{texel.X, texel.Y}
				return
			}
		}
	}
}
