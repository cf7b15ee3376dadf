package sanitizer

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/debug/allocation"
	"github.com/wavelift/wavelift/internal/debug/check"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Process is what is known of one process. It is a server.Debugger.
type Process struct {
	sanitizer *Sanitizer
	guest     check.Guest
	live      check.Live
	features  uint64

	calls    map[uint32]string // by the numbers that markers hold
	markers  []memory.Range
	objects  map[memory.Address]*source.File // whose variables are known, by their bases
	launches map[string][]launch             // that have yet to run, by their kernel's name
	graph    call                            // that has launched one; it has no line if several lines have
	last     explain.Place                   // of the last dispatch
}

type launch struct {
	call   string
	stream uint64
}

// NewProcess starts with what OpenGL promises, since that sends no notes.
func (s *Sanitizer) NewProcess() *Process {
	return &Process{
		sanitizer: s, guest: check.Guest{Language: source.GLSL, NullDescriptors: true},
		calls: map[uint32]string{}, launches: map[string][]launch{}, objects: map[memory.Address]*source.File{},
	}
}

// Attach returns a context in which the process's work is checked.
func (p *Process) Attach(ctx context.Context) context.Context {
	p.live = check.Live{Guest: &p.guest, Workgroups: p.sanitizer.Workgroups, Prepare: p.prepare, Checked: p.sanitizer.add}
	return p.live.Attach(ctx)
}

// byRuntime stands for the call that freed an allocation, until a note names that.
const byRuntime = "the runtime"

// Remapped keeps what was unmapped in mind, until its addresses are used again.
func (p *Process) Remapped(r memory.Range, mapped bool) {
	p.markers = slices.DeleteFunc(p.markers, r.Overlaps)
	if mapped {
		p.guest.Allocations.Remove(r)
		return
	}
	for _, a := range p.guest.Allocations.Overlapping(r) {
		if a.Freed == "" && r.Holds(a.Range) {
			a.Freed = byRuntime
		}
	}
}

// Note takes what the process has done on the host.
func (p *Process) Note(n *observe.Note) {
	c, a := p.sanitizer.callers.parse(n.Text), p.guest.Allocations.Find(n.Range.Start)
	switch n.Kind {
	case observe.Allocated:
		a = &allocation.Allocation{Range: n.Range, Made: c.String(), Fill: uint32(n.Value), Blank: memory.Range{Start: n.Range.Start, Size: min(n.Value>>32, n.Range.Size)}}
		if n.Padded.Holds(n.Range) {
			a.Padded = n.Padded
		}
		if a.Size > 0 {
			p.guest.Allocations.Add(a)
		}
	case observe.Freed:
		p.free(n, c, a)
	case observe.Named:
		if a != nil && a.Range == n.Range {
			a.Name = c.name
		}
	case observe.Used:
		p.checkUse(n, c, a)
	case observe.ReadBack:
		p.checkReadBack(n.Range, c, a)
	case observe.Launched:
		p.noteLaunch(c, n.Value)
	case observe.Failed:
		symbol, reason, _ := strings.Cut(c.detail, " ")
		kernel := source.Demangle(symbol)
		p.launches[kernel] = p.launches[kernel][:max(len(p.launches[kernel])-1, 0)]
		p.report(check.FailedLaunch, c, "keep the launch within the device's limits and the kernel's launch bounds, and look at hipGetLastError()", "%s does not run: %s", kernel, reason)
	case observe.Numbered:
		p.calls[uint32(n.Value)] = c.String() + c.detail
	case observe.Marker:
		p.markers = append(p.markers, n.Range)
	case observe.Features:
		// With several devices, what any allows is allowed.
		p.features |= n.Value
		p.guest.NullDescriptors, p.guest.StrictBuffers = p.features&observe.AllowsNullDescriptors != 0, p.features&observe.AllowsBufferOverruns == 0
		if p.features&observe.UsesOpenCL != 0 {
			p.guest.Language = source.OpenCL
		}
	}
}

func (p *Process) free(n *observe.Note, c call, a *allocation.Allocation) {
	switch at := n.Range.Start; {
	case a == nil && n.Value != 0:
		p.report(check.BadFree, c, "free memory with the counterpart of the call that allocated it", "%s is given %v, which the runtime has not allocated", c.name, at)
	case a == nil || n.Range.Size != 0 && a.Range != n.Range:
	case n.Value == 0 && at == a.Start:
		a.Freed = c.String()
	case at != a.Start:
		p.report(check.BadFree, c, "free the pointer that the allocation gave", "%s is given an address %s", c.name, a.Relate(at, ""))
	case a.Freed != "":
		p.report(check.BadFree, c, "free it once", "%s is given an address %s", c.name, a.Relate(at, ""))
	}
}

func (p *Process) checkUse(n *observe.Note, c call, a *allocation.Allocation) {
	verb := "reads"
	if n.Value != 0 {
		verb = "writes"
	}
	switch {
	case a == nil:
	case a.Freed != "":
		p.report(check.UseAfterFree, c, "free it only after its last use", "%s %s %d bytes %s", c.name, verb, n.Range.Size, a.Relate(n.Range.Start, ""))
	case !a.Holds(n.Range):
		p.report(check.OutOfBounds, c, "correct the size, which counts bytes, or allocate more", "%s %s %d bytes %s", c.name, verb, n.Range.Size, a.Relate(n.Range.Start, ""))
	}
}

func (p *Process) checkReadBack(r memory.Range, c call, a *allocation.Allocation) {
	if a == nil || a.Freed != "" {
		return
	}
	if gap := p.live.FirstUnwritten(a, r); gap.Size > 0 {
		p.report(check.UnwrittenMemory, c, "let the launch cover every element, copy only those that it writes, or clear the rest with hipMemset",
			"%s copies to the host %d bytes that were never written, %s; on hardware they hold what earlier work left", c.name, gap.Size, a.Relate(gap.Start, ""))
	}
}

func (p *Process) noteLaunch(c call, stream uint64) {
	switch kernel := source.Demangle(c.detail); {
	case kernel != "":
		p.launches[kernel] = append(p.launches[kernel], launch{c.String(), stream})
	case p.graph.name == "" || p.graph.String() == c.String():
		p.graph = c
	default:
		p.graph = call{name: c.name}
	}
}

func (p *Process) report(rule check.Rule, c call, advice, format string, args ...any) {
	p.sanitizer.add(&check.Result{Findings: []check.Finding{{
		Rule: rule, Message: fmt.Sprintf(format, args...), Advice: advice,
		Place: explain.Place{Call: c.name, Frames: c.frames}, Cause: check.CauseOf(rule, c.String()),
	}}})
}

// prepare says whose a dispatch or a draw is.
func (p *Process) prepare(s *explain.Session, item *explain.Item) {
	place := &item.Place
	if item.IsAQL() {
		// ROCm copies and fills with kernels, which are as right as their arguments.
		place.Driver = item.Dispatch.Program.Source == nil || strings.HasPrefix(place.Program, "__amd_rocclr_")
		item.Unwatched = place.Driver
		if !place.Driver {
			p.addVariables(&item.Dispatch.Program)
		}
		place.Call = p.last.Call
		if place.Dispatch != p.last.Dispatch { // or else it is the smaller groups at the edge
			place.Call = p.takeLaunch(place.Program)
		}
		p.last = *place
	} else if len(p.markers) > 0 {
		place.Call = p.markedCall(s.Memory)
		place.Driver = place.Call == ""
	}
	if !strings.Contains(place.Program, p.sanitizer.Kernel) && !strings.Contains(place.Call, p.sanitizer.Kernel) {
		item.Unwatched = true
	}
}

// addVariables takes those of a kernel's code object for allocations.
func (p *Process) addVariables(program *work.Program) {
	file, base := program.Source.File, program.Entry-memory.Address(program.Source.Entry)
	if p.objects[base] == file {
		return
	}
	p.objects[base] = file
	for _, v := range file.Variables() {
		start := base + memory.Address(v.Address)
		p.guest.Allocations.Add(&allocation.Allocation{Range: memory.Range{Start: start, Size: v.Size}, Padded: memory.Range{Start: start, Size: v.Room}, Name: "`" + v.Name + "`"})
	}
}

// takeLaunch returns the call that launched a kernel, or "" if streams leave that in doubt.
func (p *Process) takeLaunch(kernel string) string {
	waiting := p.launches[kernel]
	if len(waiting) == 0 {
		return p.graph.String()
	}
	first := waiting[0]
	p.launches[kernel] = waiting[1:]
	if slices.ContainsFunc(waiting, func(l launch) bool { return l.stream != first.stream && l.call != first.call }) {
		for i := range waiting {
			waiting[i] = launch{}
		}
		return ""
	}
	return first.call
}

func (p *Process) markedCall(m memory.Reader) string {
	for _, marker := range p.markers {
		var word [4]byte
		if m.Read(marker.Start, word[:]) == nil && word != [4]byte{} {
			return p.calls[binary.LittleEndian.Uint32(word[:])]
		}
	}
	return ""
}
