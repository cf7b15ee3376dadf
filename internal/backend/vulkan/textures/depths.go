package textures

import (
	"encoding/binary"
	"math"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// Float depths that no copy can load are loaded by a draw, which cannot write a NaN.
// It writes an infinity instead: the one that fails the depth test, as the NaN would.
// A denormal, which a host may flush, has the least normal number as its substitute.
// A write-back leaves the guest's depth wherever its substitute is still there.
//
// A device with no unrestricted depths can hold neither, nor anything else beyond 0 to 1.

const (
	leastNormal      = 0x0080_0000
	negativeInfinity = 0xff80_0000
	positiveInfinity = 0x7f80_0000
)

// depths is what a plane knows of such floats. The masks have a bit for each level.
type depths struct {
	substitute uint32
	examined   uint16 // since the guest's bytes last changed
	ordinary   uint16 // of those: the host holds every depth as it is
}

// drawsDepths reports whether a plane has floats that a draw loads.
func (c *Cache) drawsDepths(p *plane) bool {
	return p.transfer.Plane == stage.DepthPlane && !p.transfer.Depth16 && !c.copiesDepths(p)
}

// holdsAsTheyAre reports whether the host's texels of some levels are surely the guest's.
func (c *Cache) holdsAsTheyAre(p *plane, levels uint16) bool {
	return !c.drawsDepths(p) || levels&^(p.examined&p.ordinary) == 0
}

// substituteFor returns the infinity that a test needs in place of a NaN, or 0 if either will do.
func substituteFor(test work.Compare) uint32 {
	switch test &^ work.Equal {
	case work.Less:
		return negativeInfinity
	case work.Greater:
		return positiveInfinity
	}
	return 0
}

// PrepareDepths readies a draw's depth target for the depths that guest memory
// has, or says what the device cannot draw with.
func (c *Cache) PrepareDepths(t *Target, d *work.Draw, m memory.Reader) (unsupported string, err error) {
	p, level := t.planes[0], uint16(1)<<t.Level
	if c.holdsAsTheyAre(p, level) {
		return "", nil
	}
	if p.examined&level == 0 {
		ordinary, err := c.allOrdinary(p, t.Level, m)
		if err != nil {
			return "", err
		}
		p.examined, p.ordinary = p.examined|level, p.ordinary&^level
		if ordinary {
			p.ordinary |= level
			return "", nil
		}
	}
	switch needed := substituteFor(d.Tests.DepthTest); {
	case !c.device.Caps.UnrestrictedDepth:
		return "a depth target that holds other floats than those from 0 to 1", nil
	case meetsInfinity(d):
		return "infinite depths or bounds, and a multisampled depth target that may hold a NaN,", nil
	case needed != 0 && needed != p.substitute:
		err = c.writeBack(p)
		p.valid, p.substitute = 0, needed
		c.tracker.Version++
	}
	return "", err
}

// meetsInfinity reports whether a draw could tell a substitute from a NaN.
func meetsInfinity(d *work.Draw) bool {
	t := &d.Tests
	for _, v := range d.Raster.Viewports {
		if t.TakesDepth && v.MaxDepth-v.MinDepth > math.MaxFloat32 {
			return true
		}
	}
	return t.Bounded && (t.MinBound < -math.MaxFloat32 || t.MaxBound > math.MaxFloat32)
}

// allOrdinary looks at every depth of a level.
func (c *Cache) allOrdinary(p *plane, level uint32, m memory.Reader) (bool, error) {
	ordinary := isUnitDepth
	if c.device.Caps.UnrestrictedDepth {
		ordinary = needsNoSubstitute
	}
	if word, known := c.tracker.Constant(p.watch.Range); known {
		return ordinary(word), nil
	}
	if c.device.Caps.UnrestrictedDepth && c.tracker.OnDevice(p.watch.Range) {
		return false, nil // substitutes cost less than a wait
	}
	bytes := make([]byte, p.watch.Size)
	if err := m.Read(p.watch.Start, bytes); err != nil {
		return false, err
	}
	texels := texture.NewPlane(p.gpu, texture.AtLevel(p.descriptor, level+p.image.class.level))
	skipped := uint32(uint64(p.watch.Start) - texels.Base)
	for n := range p.Layers * p.Samples {
		sheet := texels.Sheet(n/p.Samples, n%p.Samples)
		for y := range int(texels.First.Height) {
			for x := range int(texels.First.Width) {
				if !ordinary(binary.LittleEndian.Uint32(bytes[texels.Offset(sheet, x, y)-skipped:])) {
					return false, nil
				}
			}
		}
	}
	return true, nil
}

// isUnitDepth reports whether every device keeps the bits of a float depth.
func isUnitDepth(bits uint32) bool {
	const one = 0x3f80_0000
	return bits == 0 || bits >= leastNormal && bits <= one
}

func needsNoSubstitute(bits uint32) bool {
	size := bits &^ (1 << 31)
	return size == 0 || size >= leastNormal && size <= positiveInfinity
}
