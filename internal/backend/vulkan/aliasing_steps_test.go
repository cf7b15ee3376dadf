package vulkan

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// The kinds of step. The first ones leave the blocks and the mappings alone, so they
// can come between the draws of a run.
const (
	simpleSteps = 14
	allSteps    = 36
)

func (w *workload) step(kinds int) {
	switch kind := w.random.IntN(kinds); {
	case kind < 2:
		r := w.someBytes(1)
		if w.oneIn(3) {
			w.note("write %v", r)
			w.write(w.either(r.Start), w.randomBytes(r.Size))
		} else {
			w.note("store %v", r)
			w.store(w.either(r.Start), w.randomBytes(r.Size))
		}
	case kind < 4:
		r := w.someBytes(pick[memory.Address](w, 1, 4))
		w.note("read %v", r)
		w.read(memory.Range{Start: w.either(r.Start), Size: r.Size})
	case kind < 6:
		w.fill(w.someBytes(4), pick(w, 0, w.random.Uint32()))
	case kind < 8:
		w.copy()
	case kind < 11:
		w.clear()
	case kind < 12:
		w.signal()
	case kind < simpleSteps:
		w.clearMetadata()
	case kind < 15:
		w.finish()
	case kind < 16:
		if at := w.someBytes(1).Start &^ (regionBytes - 1); w.sides[1].space.Find(at) != nil {
			w.note("unmap %v", at)
			w.unmap(at)
		}
	case kind < 25:
		w.dispatch()
	default:
		w.drawRun()
	}
}

func (w *workload) fill(r memory.Range, word uint32) {
	byDispatch := w.oneIn(2)
	r.Start = w.either(r.Start)
	w.note("fill %v with %#x, by a dispatch: %v", r, word, byDispatch)
	if !byDispatch {
		w.record(&work.Fill{Range: r, Word: word})
		return
	}
	d := &work.Dispatch{Program: w.program(filling), State: workloadState, Groups: [3]uint32{uint32(r.Size+255) / 256, 1, 1}}
	d.State.UserSGPRs, d.State.GroupIDs[0], d.State.ThreadIDs, d.UserData[4] = 5, true, 1, word
	*(*[4]uint32)(d.UserData[:]) = rawBuffer(r)
	w.record(d)
}

func (w *workload) copy() {
	to := w.someBytes(pick[memory.Address](w, 1, 4))
	if from := w.bytesAtTexel(w.levelOf(w.anyImage()), to.Size); !from.Overlaps(to) {
		w.need(from)
		w.note("copy %v to %v", from, to)
		w.record(&work.Copy{To: w.either(to.Start), From: w.either(from.Start), Size: to.Size})
	}
}

// someArea is all of some bounds, or a part that is not empty.
func (w *workload) someArea(bounds image.Rectangle) image.Rectangle {
	if w.oneIn(2) {
		return bounds
	}
	x, y := bounds.Min.X+w.random.IntN(bounds.Dx()), bounds.Min.Y+w.random.IntN(bounds.Dy())
	return image.Rect(x, y, x+1+w.random.IntN(bounds.Max.X-x), y+1+w.random.IntN(bounds.Max.Y-y))
}

func (w *workload) clear() {
	v := w.levelOf(w.anyImage())
	c := &work.Clear{GPU: profile.GFX1030, Surface: v.surface(), Element: [4]uint32{pick(w, 0, math.Float32bits(1), math.Float32bits(w.random.Float32()), w.random.Uint32())}}
	c.Layer, c.Area = w.random.Uint32N(c.Surface.Layers), w.someArea(c.Surface.Bounds())
	w.need(v.bytes())
	w.eitherImage(&c.Surface.Image)
	w.note("clear %v of layer %d of %v to %#x", c.Area, c.Layer, v, c.Element[0])
	w.record(c)
}

// clearMetadata leaves a fast clear to black or white pending, or takes one back.
func (w *workload) clearMetadata() {
	if im := w.anyImage(); im.metadata.Size != 0 {
		word := pick[uint32](w, 0, 0xc0c0_c0c0, math.MaxUint32)
		if !w.oneIn(3) {
			w.fill(im.metadata, word)
			return
		}
		w.note("write %#x over %v", word, im.metadata)
		w.store(im.metadata.Start, bytesOf(slices.Repeat([]uint32{word}, int(im.metadata.Size/4))))
	}
}

func (w *workload) signal() {
	ranges := memory.Set{arena}
	if w.oneIn(2) {
		ranges = memory.Set{w.someBytes(1)}
		ranges.Add(w.someBytes(1))
	}
	w.signalOver(ranges)
}

var workloadState = work.State{GPU: profile.GFX1030, Wave: 64, Group: [3]uint32{64, 1, 1}, Mode: 0x1c0, VGPRs: 16}

func (w *workload) dispatch() {
	source, sink := pick(w, "sample", "sample", "sample", "load", "volume", "table"), "global"
	if source == "table" && !w.tables || w.oneIn(2) {
		source, sink = pick(w, "nothing", "buffer", "pointer"), pick(w, "global", "buffer", "pointer", "offset")
	}
	groups := [3]uint32{w.between(1, 5), w.between(1, 4), 1}
	written := w.someBuffer(8*groups[0], 8*groups[1])
	var in invocation
	if im := w.anyImage(); w.oneIn(5) && !im.volume && im.sampleBits == 0 && im.formats[0].format == formatRGBA8 {
		v := w.levelOf(im)
		source, sink, written, in.target = "nothing", "image", v.access(), v.texture()
		w.eitherImage(&in.target)
		in.description = " " + v.String()
	} else if sink == "buffer" {
		*(*[4]uint32)(in.target[:]) = rawBuffer(memory.Range{Start: w.either(written.Start), Size: written.Size})
	}
	in.to, in.writes = written.Start, []access{written}
	if !w.chooseSource(&in, source, 8*groups[0], 8*groups[1]) {
		return
	}
	d := &work.Dispatch{Program: w.program(computePosition + startProgram + sources[source] + finishHash + sinks[sink]), State: workloadState, Groups: groups}
	d.State.Group, d.State.UserSGPRs, d.State.GroupIDs, d.State.ThreadIDs = [3]uint32{8, 8, 1}, 3, [3]bool{true, true}, 2
	d.UserData = w.upload(&in, source)
	w.note("dispatch %v to %s %v%s", groups, sink, written.Range, in.description)
	w.record(d)
}

// hazards is what draws have used since the last fence.
type hazards struct{ reads, stores, targets []access }

// fence reports whether the hardware needs one ahead of a draw, and notes the draw.
func (h *hazards) fence(in *invocation, targets []access, anyway bool) bool {
	stores := in.writes[len(targets):]
	aliased := slices.ContainsFunc(targets, func(t access) bool {
		return slices.ContainsFunc(h.targets, func(old access) bool { return old != t && old.overlaps(t) })
	})
	needed := anyway || aliased || overlap(in.writes, slices.Concat(h.reads, h.stores)) || overlap(in.reads, h.stores) || overlap(slices.Concat(in.reads, stores), h.targets)
	if needed {
		*h = hazards{}
	}
	h.reads, h.stores, h.targets = append(h.reads, in.reads...), append(h.stores, stores...), append(h.targets, targets...)
	return needed
}

// viewportHalf makes every whole pixel's position exact.
const viewportHalf = 128

// chooseTargets returns those that it gives a draw, which share no texels, and their common bounds.
func (w *workload) chooseTargets(d *work.Draw) (targets []access, bounds image.Rectangle) {
	bounds = image.Rect(0, 0, 2*viewportHalf, 2*viewportHalf)
	shift := w.either(arenaAt) - arenaAt
	add := func(v imageView) work.Surface {
		if overlap([]access{v.access()}, targets) {
			return work.Surface{}
		}
		s := v.surface()
		s.Image[0] += uint32(shift >> 8)
		targets, bounds = append(targets, v.access()), bounds.Intersect(s.Bounds())
		return s
	}
	if !w.oneIn(5) {
		v := w.levelOf(&w.images[firstColorImage+w.random.IntN(len(w.images)-firstColorImage)])
		d.Colors[0] = work.ColorTarget{Surface: add(v), Mask: 15, Logic: work.LogicCopy, Clamped: true}
		if v.sampleBits != 0 {
			d.Multisample = fourSamples
		}
		if second := w.levelOf(pick(w, v.guestImage, &w.images[firstColorImage])); second.sampleBits+v.sampleBits == 0 && w.oneIn(4) {
			d.Colors[1] = work.ColorTarget{Surface: add(second), Mask: 15, Logic: work.LogicCopy, Clamped: true}
			return targets, bounds
		}
		if v.sampleBits != 0 || !w.oneIn(3) {
			return targets, bounds
		}
	}
	v := w.levelOf(&w.images[depthImage])
	v.texelFormat = v.formats[0]
	d.Tests.Depth, d.Tests.WritesDepth = add(v), true
	if v.format == formatR16Unorm {
		d.Tests.DepthTest = work.Less // noise is in order only as integers
	} else if w.oneIn(2) {
		v.guestImage = &w.images[stencilImage]
		v.texelFormat = v.formats[0]
		invert := work.StencilTest{Test: work.Always, Pass: work.Invert, WriteMask: 0x3c}
		d.Tests.Stencil, d.Tests.Front, d.Tests.Back = add(v), invert, invert
	}
	return targets, bounds
}

// drawRun draws a few rectangles with the same state, as a frame does.
func (w *workload) drawRun() {
	d := plainDraw(workloadState)
	w.serial++
	d.Serial, d.Assembly.Topology, d.Assembly.Count, d.Raster.UsesLayer = w.serial, work.TriangleStrip, 4, true
	targets, bounds := w.chooseTargets(&d)
	d.Raster.Viewports[0] = work.Viewport{Scale: [3]float32{viewportHalf, viewportHalf, 1}, Offset: [3]float32{viewportHalf, viewportHalf, 0}, MaxDepth: 1, Scissor: w.someArea(bounds)}

	source, sink := pick(w, "nothing", "nothing", "buffer", "pointer", "sample", "sample", "sample", "sample"), "export"
	plain := len(targets) == 1 && targets[0].view.texelFormat == texelFormat{formatRGBA8, selectsRGBA}
	if source == "sample" && plain && w.tables && w.oneIn(3) {
		source = "table"
	}
	if d.Multisample.Samples > 1 {
		source = "nothing"
		if w.device.device.Quirks.LeaksPastScissor { // or the draw is refused
			d.Raster.Viewports[0].Scissor = bounds
		}
	} else if !d.Tests.Depth.Exists() && source == "nothing" && w.oneIn(2) {
		sink = "export and store"
	}
	d.Vertex.Program, d.Pixel.Program = w.program(rectangle), w.program(pixelPosition+startProgram+sources[source]+finishHash+sinks[sink])
	d.Vertex.State.UserSGPRs, d.Vertex.State.Vectors = 6, [3]bool{true}
	d.Pixel.State.UserSGPRs, d.Pixel.State.Attributes, d.Pixel.State.Placed, d.Pixel.State.Loaded = 3, 0, work.HasPixel, work.HasPixel

	var run []invocation
	var userData [][work.MaxUserData]uint32
	// Helper lanes may read beyond the bounds.
	width, height := uint32(bounds.Dx()+1)&^1, uint32(bounds.Dy()+1)&^1
	for range w.between(1, tableEntries) {
		in := invocation{writes: slices.Clone(targets)}
		if sink != "export" {
			stored := w.someBuffer(width, height)
			if overlap([]access{stored}, targets) {
				continue
			}
			in.to, in.writes, in.description = stored.Start, append(in.writes, stored), fmt.Sprintf(" storing to %v", stored.Range)
		}
		if w.chooseSource(&in, source, width, height) {
			userData = append(userData, w.upload(&in, source))
			run = append(run, in)
		}
	}
	layers := uint32(math.MaxUint32)
	for s := range d.Surfaces {
		layers = min(layers, s.Layers)
	}
	for i := range run {
		area, layer := w.someArea(d.Raster.Viewports[0].Scissor), w.random.Uint32N(layers)
		for n, coordinate := range [...]int{area.Min.X, area.Min.Y, area.Max.X, area.Max.Y} {
			d.Vertex.UserData[n] = math.Float32bits(float32(coordinate)/viewportHalf - 1)
		}
		d.Vertex.UserData[4], d.Vertex.UserData[5] = math.Float32bits(pick[float32](w, 0.125, 0.25, 0.75)), layer
		d.Pixel.UserData, d.Fenced = userData[i], w.hazards.fence(&run[i], targets, w.oneIn(8))
		w.note("draw %d, fenced: %v, %v of layer %d of %v%s", d.Serial, d.Fenced, area, layer, viewsOf(targets), run[i].description)
		w.record(&d)
		if w.oneIn(4) {
			w.mayStop(&d)
			w.step(simpleSteps)
		}
	}
}

func viewsOf(targets []access) (views []imageView) {
	for _, t := range targets {
		views = append(views, t.view)
	}
	return views
}
