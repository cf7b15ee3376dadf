package cp

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/builtin/texture"
)

// The SDMA engine copies boxes of elements between linear and tiled images. The host does that here.

// extent is a corner or a size, in elements.
type extent struct{ x, y, z uint32 }

func extentOf(xy, z uint32) extent { return extent{xy & 0x3fff, xy >> 16 & 0x3fff, z & 0x1fff} }

func sizeOf(xy, z uint32) extent {
	e := extentOf(xy, z)
	return extent{e.x + 1, e.y + 1, e.z + 1}
}

// window is one end of a copy.
type window struct {
	start        uint64
	corner       extent
	elementBytes uint64

	pitch, slicePitch uint64         // in elements
	plane             *texture.Plane // if it is tiled
}

// linearWindow reads an address, a corner with the pitch from some bit on, and a slice pitch.
func linearWindow(p []uint32, pitch uint32, elementBytes uint64) *window {
	return &window{start: pointerAt(p, 0).offset, corner: extentOf(p[2], p[3]), elementBytes: elementBytes,
		pitch: uint64(pitch) + 1, slicePitch: uint64(p[4]&(1<<28-1)) + 1}
}

// tiledWindow reads an address, a corner, the image's size and its tiling. It eliminates
// the image's fast clears, if three dwords describe its metadata.
func (q *queue) tiledWindow(p, meta []uint32, size extent) (*window, error) {
	const twoDimensions, threeDimensions = 1, 2
	elementBits, dimensions := p[5]&7, p[5]>>9&3
	w := &window{corner: extentOf(p[2], p[3]), elementBytes: 1 << elementBits}
	t := texture.Target{
		Address: pointerAt(p, 0).offset, Format: [8]uint32{5, 7, 22, 62, 75}[elementBits], Selects: redOnly, SwizzleMode: p[5] >> 3 & 31,
		Volume: dimensions == threeDimensions, Width: p[3]>>16&0x3fff + 1, Height: p[4]&0x3fff + 1, Last: p[4] >> 16 & 0x1fff,
		Level: p[5] >> 20 & 15, MaxLevel: p[5] >> 16 & 15,
	}
	if ofColor := len(meta) != 0 && meta[2]>>12&3 == 0; ofColor {
		t.Format = colorFormats[meta[2]&31][meta[2]>>9&7]
	}
	config, err := texture.ConfigOf(q.gpu)
	d := t.Descriptor()
	switch problem := texture.Check(texture.OpStore, texture.ShapeOf(config, d), texture.Sampler{}); {
	case err != nil:
		return nil, q.refuse("%v", err)
	case t.Format == 0 || uint64(texture.FormatOf(d).ElementBytes()) != w.elementBytes || dimensions != twoDimensions && !t.Volume || t.Level > t.MaxLevel || t.SwizzleMode == 0:
		return nil, q.refuse("a copy of a tiled image that the dword %#x describes is not supported", p[5])
	case problem != texture.NoProblem:
		return nil, q.refuse("a copy of %v is not supported", problem)
	case texture.LayoutOf(config, d).Bytes > texture.MaxImageBytes:
		return nil, q.refuse("a copy of an image of more than 4 GiB is not supported")
	}
	w.plane = texture.NewPlane(config, d)
	if level := w.plane.First; w.corner.x+size.x > level.Width || w.corner.y+size.y > level.Height || w.corner.z+size.z > t.Last+1 {
		return nil, q.refuse("a copy that passes the edge of a tiled image is not supported")
	}
	w.start = w.plane.Base
	if len(meta) == 0 {
		return w, nil
	}
	d = descriptor.WithMetadata(d, pointerAt(meta, 0).offset, meta[2]>>31 != 0, meta[2]>>8&1 != 0)
	q.forMetadata = metadataMachine{q: q}
	return w, metadata.Placed(metadata.EliminateImage(&q.forMetadata, q.gpu, d), q.place)
}

func (q *queue) copyLinearWindow(p []uint32) error {
	elementBytes := uint64(1) << (p[0] >> 29)
	if elementBytes > 16 {
		return q.refuse("a copy of elements of %d bytes is not supported", elementBytes)
	}
	return q.copyWindow(linearWindow(p[6:], p[9]>>13, elementBytes), linearWindow(p[1:], p[4]>>13, elementBytes), sizeOf(p[11], p[12]))
}

// fromFirst is the bit of a header that says that the tiled image, or the one with metadata, is the source.
const fromFirst = 1 << 31

func (q *queue) copyTiledWindow(p []uint32) error {
	size := sizeOf(p[12], p[13])
	tiled, err := q.tiledWindow(p[1:], p[14:], size)
	if err != nil {
		return err
	}
	linear := linearWindow(p[7:], p[10]>>16&0x3fff, tiled.elementBytes)
	if p[0]&fromFirst != 0 {
		return q.copyWindow(linear, tiled, size)
	}
	return q.copyWindow(tiled, linear, size)
}

func (q *queue) copyBetweenTiled(p []uint32) error {
	size, ofSource, ofTarget := sizeOf(p[13], p[14]), []uint32(nil), p[15:]
	if p[0]&fromFirst != 0 {
		ofSource, ofTarget = ofTarget, nil
	}
	from, err := q.tiledWindow(p[1:], ofSource, size)
	if err != nil {
		return err
	}
	to, err := q.tiledWindow(p[7:], ofTarget, size)
	if err != nil {
		return err
	}
	if from.elementBytes != to.elementBytes {
		return q.refuse("a copy between elements of %d and of %d bytes is not supported", from.elementBytes, to.elementBytes)
	}
	return q.copyWindow(to, from, size)
}

// copyWindow takes some rows of a slice at a time.
func (q *queue) copyWindow(to, from *window, size extent) error {
	const bandRows = 64
	band := make([]byte, uint64(min(size.y, bandRows)*size.x)*from.elementBytes)
	for z := range size.z {
		for y := uint32(0); y < size.y; y += bandRows {
			if err := q.ctx.Err(); err != nil {
				return err
			}
			rows := min(size.y-y, bandRows)
			if err := q.moveBand(from, from.pieces(size.x, y, rows, z), band, false); err != nil {
				return err
			}
			if err := q.moveBand(to, to.pieces(size.x, y, rows, z), band, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// piece is bytes that are adjacent both in an image and in a band of packed rows.
type piece struct{ inImage, inBand, size uint64 }

// pieces returns those of some rows of the window, in the order of their addresses if it is tiled.
func (w *window) pieces(width, first, rows, z uint32) (all []piece) {
	rowBytes := uint64(width) * w.elementBytes
	x, y, z := w.corner.x, w.corner.y+first, w.corner.z+z
	if w.plane == nil {
		for row := range uint64(rows) {
			all = append(all, piece{(uint64(z)*w.slicePitch + (uint64(y)+row)*w.pitch + uint64(x)) * w.elementBytes, row * rowBytes, rowBytes})
		}
		return all
	}
	sheet := w.plane.Sheet(z, 0)
	for n := range width * rows {
		next := piece{uint64(w.plane.Offset(sheet, int(x+n%width), int(y+n/width))), uint64(n) * w.elementBytes, w.elementBytes}
		if last := len(all) - 1; last >= 0 && all[last].inImage+all[last].size == next.inImage {
			all[last].size += next.size
		} else {
			all = append(all, next)
		}
	}
	slices.SortFunc(all, func(a, b piece) int { return cmp.Compare(a.inImage, b.inImage) })
	return all
}

// moveBand reads or writes each run of pieces that are adjacent in the image, and no other byte.
func (q *queue) moveBand(w *window, pieces []piece, band []byte, writes bool) (err error) {
	for len(pieces) != 0 && err == nil {
		first, end, n := pieces[0].inImage, pieces[0].inImage, 0
		for ; n < len(pieces) && pieces[n].inImage == end; n++ {
			end += pieces[n].size
		}
		at, data := inMemory(w.start+first), q.stage(end-first)
		if writes {
			for _, p := range pieces[:n] {
				copy(data[p.inImage-first:], band[p.inBand:][:p.size])
			}
			err = q.store(at, data)
		} else if data, err = q.load(at, end-first); err == nil {
			for _, p := range pieces[:n] {
				copy(band[p.inBand:][:p.size], data[p.inImage-first:])
			}
		}
		pieces = pieces[n:]
	}
	return err
}
