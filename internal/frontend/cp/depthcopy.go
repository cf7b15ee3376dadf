package cp

import (
	"bytes"
	"image"
	"iter"
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// The depth block reads a tile of 8 x 8 pixels at one base address, and writes it at
// another. With every tile forced valid and dirty, a draw so copies those that it covers.
//
// To find them, the draw sets the stencils of a target of ours, at work.CoverageTarget.

const (
	tileSide    = 8
	depthTiling = 24 // 64KB_Z_X
)

// planeCopy is a depth or stencil surface, and its like at the write address.
type planeCopy struct{ from, to work.Surface }

// copies reports whether the draw copies a plane.
func (d *decoder) copies(plane int) bool {
	override, name := d.open(register.DB_RENDER_OVERRIDE), [...]string{"Z", "STENCIL"}[plane]
	if override.bits == 0 || !override.has("FORCE_"+name+"_DIRTY") || d.open(register.DB_DEPTH_VIEW).has(name+"_READ_ONLY") {
		return false
	}
	from, to := d.planeBases(plane)
	if from != to && !override.has("FORCE_"+name+"_VALID") {
		d.unsupported("FORCE_%s_DIRTY but not FORCE_%[1]s_VALID in %v, and a target that is read at %v and written at %v,", name, override.id, from, to)
	}
	return from != to
}

func (d *decoder) addCopy(plane int, format uint32) {
	from, to := d.planeBases(plane)
	c := planeCopy{d.planeAt(plane, format, from), d.planeAt(plane, format, to)}
	config, _ := texture.ConfigOf(d.gpu) // planeAt has refused any other
	if info := d.nth(register.DB_Z_INFO, 1, plane); info.get("SW_MODE") != depthTiling {
		d.unsupported("a copy of a target (%v) whose SW_MODE is not 64KB_Z_X", info.id)
	} else if bytesOfSurface(config, &c.from).Overlaps(bytesOfSurface(config, &c.to)) {
		d.unsupported("a copy of a target (%v) from %v to %v, which overlap,", info.id, from, to)
	}
	d.planeCopies = append(d.planeCopies, c)
}

func bytesOfSurface(config texture.Config, s *work.Surface) memory.Range {
	v := texture.ViewOf(config, s.Image)
	return memory.Range{Start: memory.Address(v.Start), Size: v.Size}
}

// markCoverage gives a draw that copies our stencil target in place of its own.
func (d *decoder) markCoverage() {
	t, like := &d.Tests, &d.planeCopies[0].from
	for _, face := range [...]work.StencilTest{t.Front, t.Back} {
		if t.Stencil.Exists() && (face.Test != work.Always || face.WriteMask != 0 && face.Pass|face.DepthFail != work.Keep) {
			d.unsupported("a stencil test, and a copy of depths or stencils,")
			return
		}
	}
	if t.DepthTest == work.Always && !t.WritesDepth && !t.Bounded {
		t.Depth = work.Surface{}
	}
	t.Stencil = d.surface(d.open(register.DB_Z_INFO), texture.Target{
		Address: uint64(work.CoverageTarget), Format: stencilFormat, Selects: redOnly, SwizzleMode: depthTiling,
		Width: like.Width, Height: like.Height, Last: like.Layers - 1, SampleBits: uint32(bits.TrailingZeros32(like.Samples)),
	})
	t.Front = work.StencilTest{Test: work.Always, Pass: work.SetOnes, DepthFail: work.SetOnes, WriteMask: math.MaxUint8}
	t.Back, t.TakesReference, t.TakesOperand = t.Front, false, false
}

// drawAndCopy records a draw that copies, waits for it, and copies the tiles that it covered.
func (q *queue) drawAndCopy(d *decodedDraw) error {
	config, _ := texture.ConfigOf(q.gpu) // the draw was decoded with it
	covered := &d.Tests.Stencil
	area := bytesOfSurface(config, covered)
	// Ours is no larger than the guest's target, which so bounds it.
	if _, err := q.load(inMemory(uint64(bytesOfSurface(config, &d.planeCopies[0].from).End()-1)), 1); err != nil {
		return err
	}
	if err := q.machine.MapCoverage(area.Size); err != nil {
		return q.refuse("a copy of depths or stencils is not supported: %v", err)
	}
	for layer := range covered.Layers {
		if err := q.record(&work.Clear{GPU: q.gpu, Surface: *covered, Layer: layer, Area: covered.Bounds()}); err != nil {
			return err
		}
	}
	if err := q.record(&d.Draw); err != nil {
		return err
	}
	c := coverage{texture.NewPlane(config, covered.Image), covered, make([]byte, area.Size)}
	if err := q.machine.Read(area.Start, c.stencils, backend.ForMetadata); err != nil {
		return err
	}
	for i := range d.planeCopies {
		if err := q.copyTiles(config, &d.planeCopies[i], &c); err != nil {
			return err
		}
	}
	return nil
}

// coverage is what a draw has left in our stencil target.
type coverage struct {
	plane    *texture.Plane
	surface  *work.Surface
	stencils []byte
}

// tiles yields the corners of the tiles of a layer in which the draw covered a sample.
func (c *coverage) tiles(layer uint32) iter.Seq[image.Point] {
	return func(yield func(image.Point) bool) {
		size := pieceBytes(c.plane, c.surface)
		for y := 0; y < int(c.surface.Height); y += tileSide {
			for x := 0; x < int(c.surface.Width); x += tileSide {
				covered := false
				for at := range pieces(c.plane, c.surface, layer, image.Pt(x, y)) {
					covered = covered || bytes.IndexByte(c.stencils[at:][:size], math.MaxUint8) >= 0
				}
				if covered && !yield(image.Pt(x, y)) {
					return
				}
			}
		}
	}
}

// pieceBytes is how much of a tile lies together. In Z order that is a rectangle,
// with all its samples, of up to 256 bytes.
func pieceBytes(p *texture.Plane, s *work.Surface) uint32 {
	return min(tileSide*tileSide*s.Samples*uint32(p.ElementBytes()), 256)
}

// pieces yields the offsets of a tile's pieces.
func pieces(p *texture.Plane, s *work.Surface, layer uint32, tile image.Point) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		area, sheet := bits.TrailingZeros32(pieceBytes(p, s)/s.Samples/uint32(p.ElementBytes())), p.Sheet(layer, 0)
		for y := tile.Y; y < min(tile.Y+tileSide, int(s.Height)); y += 1 << (area / 2) {
			for x := tile.X; x < min(tile.X+tileSide, int(s.Width)); x += 1 << ((area + 1) / 2) {
				if !yield(p.Offset(sheet, x, y)) {
					return
				}
			}
		}
	}
}

// copyTiles goes through the pieces in the order of their addresses, to copy long runs.
func (q *queue) copyTiles(config texture.Config, c *planeCopy, covered *coverage) error {
	from, to := texture.NewPlane(config, c.from.Image), texture.NewPlane(config, c.to.Image)
	size, first := pieceBytes(from, &c.from), from.Front.Offset
	chosen := make([]bool, (from.Bytes-uint64(first))/uint64(size))
	for layer := range c.from.Layers {
		for tile := range covered.tiles(layer) {
			for at := range pieces(from, &c.from, layer, tile) {
				chosen[(at-first)/size] = true
			}
		}
	}
	var run struct{ to, from, size uint64 }
	for i := range chosen {
		if !chosen[i] {
			continue
		}
		at := first + uint32(i)*size
		source, target := from.Base+uint64(at), to.Base+uint64(at^from.PipeBankXor^to.PipeBankXor)
		if source != run.from+run.size || target != run.to+run.size {
			if err := q.copy(inMemory(run.to), inMemory(run.from), run.size); err != nil {
				return err
			}
			run.to, run.from, run.size = target, source, 0
		}
		run.size += uint64(size)
	}
	return q.copy(inMemory(run.to), inMemory(run.from), run.size)
}
