package gpu

import (
	"context"
	"errors"
	"fmt"
	"image"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

// Slots is how many images there are for Present.
const Slots = vulkan.Slots

// Image is what another Vulkan device needs in order to import one.
type Image = vulkan.Export

// PresentError is about a surface, or the device's means of showing it. The GPU can go on.
type PresentError struct{ error }

func cannotPresent(s Surface, why any) error {
	return PresentError{fmt.Errorf("the surface at %v cannot be presented: %v", s.Address, why)}
}

// scanOut is a surface that is all mapped, and has its pixels in their places.
type scanOut struct {
	config     texture.Config
	descriptor [8]uint32
	bytes      memory.Range
}

func (g *GPU) prepare(ctx context.Context, s Surface) (o scanOut, err error) {
	if o.config, err = texture.ConfigOf(g.profile); err != nil {
		return o, cannotPresent(s, err)
	}
	o.descriptor = s.descriptor()
	if problem := texture.Check(0, texture.ShapeOf(o.config, o.descriptor), texture.Sampler{}); problem != texture.NoProblem {
		return o, cannotPresent(s, fmt.Sprintf("swizzle mode %d is not supported for its format", s.SwizzleMode))
	}
	view := texture.ViewOf(o.config, o.descriptor)
	o.bytes = memory.Range{Start: memory.Address(view.Start), Size: view.Size}
	if err := errors.Join(g.space.Check(o.bytes), g.space.Check(metadata.ImageRange(g.profile, o.descriptor))); err != nil {
		return o, cannotPresent(s, err)
	}
	err = g.timed(ctx, func() error { return metadata.EliminateImage(forMetadata{&g.machine}, g.profile, o.descriptor) })
	return o, ownRefusal(s, err)
}

// ownRefusal tells a refusal of the surface from the stop of earlier work.
func ownRefusal(s Surface, err error) error {
	_, late := errors.AsType[backend.LateRefusal](err)
	if refusal, ok := errors.AsType[*stop.Refusal](err); ok && !late {
		return cannotPresent(s, refusal.Reasons[0].What)
	}
	return err
}

// forMetadata is a metadata.Machine.
type forMetadata struct{ *machine }

func (m forMetadata) Read(at memory.Address, into []byte) error {
	return m.machine.Read(at, into, backend.ForMetadata)
}

func (m forMetadata) Record(c work.Command) error { return m.machine.Record(m.ctx, c) }

// ReadPixels waits for the work on a surface that Check accepts, and fills rows with its pixels.
func (g *GPU) ReadPixels(ctx context.Context, s Surface, rows []byte) error {
	o, err := g.prepare(ctx, s)
	if err != nil {
		return err
	}
	if err := g.engine.Read(ctx, o.bytes, backend.ForCaller); err != nil {
		return err
	}
	var tiles []byte
	if region := g.space.Find(o.bytes.Start); region != nil && region.Holds(o.bytes) {
		tiles = region.Bytes[o.bytes.Start-region.Start:]
	} else {
		tiles = make([]byte, o.bytes.Size)
		err = g.space.Read(o.bytes.Start, tiles)
	}
	detile(rows, tiles, texture.NewPlane(o.config, o.descriptor), int(s.Width), int(s.Height))
	return err
}

func detile(rows, tiles []byte, p *texture.Plane, width, height int) {
	const longestRun = 16 // No swizzle mode mixes bits of y into an offset below this.
	size, sheet := p.ElementBytes(), p.Sheet(0, 0)
	run := 1 // of pixels that lie side by side
	for 2*run*size <= longestRun && run < width && p.Offset(sheet, run, 0)-p.Offset(sheet, 0, 0) == uint32(run*size) {
		run *= 2
	}
	for y := range height {
		row := rows[y*width*size:][:width*size]
		for x := 0; x < width; x += run {
			copy(row[x*size:], tiles[p.Offset(sheet, x, y):][:run*size])
		}
	}
}

// Present has the device copy a surface that Check accepts to the image of a slot.
func (g *GPU) Present(ctx context.Context, s Surface, slot uint32) (Image, error) {
	device, ok := g.primary.(*vulkan.Backend)
	if !ok {
		return Image{}, cannotPresent(s, "the CPU back end has no images, so read its pixels")
	}
	o, err := g.prepare(ctx, s)
	if err != nil {
		return Image{}, err
	}
	exported, err := device.Present(ctx, slot, vulkan.Picture{
		Config: o.config, Descriptor: o.descriptor, Size: image.Pt(int(s.Width), int(s.Height)), Format: uint32(s.Format),
	})
	return exported, ownRefusal(s, err)
}
