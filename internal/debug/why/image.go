package why

import (
	"bytes"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// The texture unit is a black box here. Running a lane's access again on
// changed texels shows which of them the result depends on.

// lit is no zero in any channel of any format.
const lit = 0x3d3d3d3d

// lookup is one lane's sample or load.
type lookup struct {
	*history
	*visit
	channel int
	sampled bool

	op      texture.Op
	shape   texture.Shape
	sampler texture.Sampler
	layout  texture.Layout
	point   texture.Point
	texel   texture.Texel
}

func (in *inquiry) examineImage(h *history, v *visit) *lead {
	s := v.by
	k := &lookup{history: h, visit: v, channel: channelOf(s.Instruction, v.version.reg), sampled: s.image.Function == texture.SampleBuiltin}
	switch s.image.Function {
	case texture.SampleBuiltin:
		s.image.Unpack(v.lane, &k.op, &k.shape, &k.sampler, &k.layout, &k.point)
	case texture.LoadBuiltin:
		s.image.Unpack(v.lane, &k.op, &k.shape, &k.layout, &k.texel)
	default:
		return h.blame(v, Given, "", "%s gives it", s.Name)
	}
	if l := k.withoutTexels(); l != nil {
		return l
	}
	at, _ := k.tap()
	return &lead{visit: v, address: at, refine: func(c *Cause) { k.describeTexel(c, at) }}
}

// channelOf returns which of the texture unit's four results a register gets.
func channelOf(in *explain.Instruction, r isa.Reg) int {
	n, mask := int(r-in.Dst.Reg), in.DMask
	if in.Flags&isa.D16 != 0 {
		n *= 2
	}
	if strings.Contains(in.Name, "gather") {
		return n % 4
	}
	for range n {
		mask &= mask - 1
	}
	return bits.TrailingZeros8(mask) % 4
}

func (k *lookup) result(load func(address uint64) uint32) uint32 {
	return k.by.image.Run(k.lane, explain.Texels{Loaded: load})[k.channel]
}

func (k *lookup) coordinates() string {
	axes := [...]int{1, 2, 3, 3, 2, 3, 2, 3}[k.by.Dim]
	var parts []string
	for axis := range axes {
		if axis == 1 && texture.Dim(k.by.Dim) == texture.Dim1DArray {
			axis = 2
		}
		if k.sampled {
			parts = append(parts, fmt.Sprint(math.Float32frombits(k.point.Coordinates[axis])))
		} else {
			parts = append(parts, fmt.Sprint(int32([...]uint32{k.texel.X, k.texel.Y, k.texel.Z}[axis])))
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (k *lookup) imageField(name string) string {
	return explain.Field(texture.DescribeImage(k.by.operand(k.by.Base)), name)
}

func (k *lookup) image() string {
	return fmt.Sprintf("%d x %d %s image", k.layout.First.Width, k.layout.First.Height, k.imageField("FORMAT"))
}

// withoutTexels returns the cause if no texel's contents are to blame.
func (k *lookup) withoutTexels() *lead {
	h, v, s := k.history, k.visit, k.by
	if k.layout.Bytes == 0 {
		return h.blame(v, NullDescriptor, "bind the image before the dispatch or draw", "the image descriptor in %v is null, so every access gives zero: %08x", s.Base.Reg, s.operand(s.Base))
	}
	if v.class() != zero {
		return nil
	}
	if l := k.nanCoordinate(); l != nil {
		return l
	}
	allLit := func(uint64) uint32 { return lit }
	_, inside := texture.Locate(k.shape, k.layout, k.texel)
	centre := k.point
	centre.Coordinates, centre.Offsets = [3]uint32{0x3f00_0000, 0x3f00_0000, 0x3f00_0000}, 0
	switch sampler := texture.DescribeSampler(k.sampler); {
	case k.op&texture.OpCompare != 0:
		return h.blame(v, FailedCompare, "", "the sample at %s compares the reference %v with the texels by %s, and none passes",
			k.coordinates(), math.Float32frombits(k.point.Reference), explain.Field(sampler, "DEPTH_COMPARE_FUNC"))
	case k.result(allLit) != 0:
		return nil
	case !k.sampled && (k.texel.Level >= k.layout.Levels || k.texel.Level < k.layout.MinLOD>>8):
		return h.blame(v, MissingLevel, "correct the level, or LAST_LEVEL and MAX_MIP in the descriptor",
			"the load asks for mip level %d, but the %s has levels %d to %d, so it gives zero", k.texel.Level, k.image(), k.layout.MinLOD>>8, k.layout.Levels-1)
	case !k.sampled && !inside:
		return h.blame(v, OutOfRange, "correct the coordinates, or the size in the descriptor", "texel %s is outside level %d of the %s, so the load gives zero", k.coordinates(), k.texel.Level, k.image())
	case k.sampled && texture.Sample(explain.Texels{Loaded: allLit}, k.op, k.shape, k.sampler, k.layout, centre)[k.channel] != 0:
		return h.blame(v, Border, "keep the coordinates inside, or clamp with CLAMP_LAST_TEXEL", "the sample at %s is outside the %s, and gives the border colour %s (CLAMP_X=%s, CLAMP_Y=%s)",
			k.coordinates(), k.image(), explain.Field(sampler, "BORDER_COLOR_TYPE"), explain.Field(sampler, "CLAMP_X"), explain.Field(sampler, "CLAMP_Y"))
	}
	return h.blame(v, MissingChannel, "correct dmask, or DST_SEL in the descriptor", "channel %c of the %s is always zero (DST_SEL=%s)", "xyzw"[k.channel], k.image(), k.imageField("DST_SEL"))
}

// nanCoordinate takes the chain on to where that NaN arose.
func (k *lookup) nanCoordinate() *lead {
	if !slices.ContainsFunc(k.point.Coordinates[:], func(c uint32) bool { return classOf(c, isa.F32) == nan }) {
		return nil
	}
	l := k.blame(k.visit, NaNCoordinate, "cure the NaN where the chain ends", "the sample is at %s: a coordinate is NaN", k.coordinates())
	for i, use := range k.by.Uses {
		if input := k.reach(k.by.input(i, k.lane), isa.F32); use.Reg >= isa.V0 && input.class() == nan {
			l.visit = input.origins()[0]
			break
		}
	}
	return l
}

// filtersZero reports whether a sample took in a texel of zeros.
func (h *history) filtersZero(v *visit) bool {
	if v.by.image == nil || v.by.image.Function != texture.SampleBuiltin || v.by.forgotten {
		return false
	}
	k := &lookup{history: h, visit: v, channel: channelOf(v.by.Instruction, v.version.reg)}
	_, empty := k.tap()
	return empty
}

// tap returns the address of a texel that goes into the result: one of zeros, if there is one.
func (k *lookup) tap() (at memory.Address, empty bool) {
	guest := explain.TexelsIn(k.Memory).Loaded
	var read, counted []uint64
	was := k.result(func(address uint64) uint32 {
		read = append(read, address)
		return guest(address)
	})
	for _, dword := range read {
		for b := range uint64(4) { // narrow texels share a dword
			changed := k.result(func(address uint64) uint32 {
				if address == dword {
					return guest(address) ^ lit&(0xff<<(8*b))
				}
				return guest(address)
			})
			if changed != was && guest(dword) == 0 {
				return memory.Cut(dword + b), true
			} else if changed != was {
				counted = append(counted, dword+b)
			}
		}
	}
	return memory.Cut(slices.Concat(counted, read, []uint64{k.layout.Base})[0]), false
}

// locate finds the texel whose element has a byte.
func (k *lookup) locate(at memory.Address) (texture.Texel, bool) {
	size := uint64(max(texture.FormatOf(k.by.operand(k.by.Base)).ElementBytes(), 1))
	patience := 1 << 26
	for level := range k.layout.Levels {
		extent := texture.Size(texture.Op(texture.Dim3D), k.shape, k.layout, level)
		for i := uint32(0); i < extent[0]*extent[1]*extent[2] && patience > 0; i, patience = i+1, patience-1 {
			texel := texture.Texel{X: i % extent[0], Y: i / extent[0] % extent[1], Z: i / extent[0] / extent[1], Level: level}
			if address, inside := texture.Locate(k.shape, k.layout, texel); inside && uint64(at)-address < size {
				return texel, true
			}
		}
	}
	return texture.Texel{}, false
}

// describeTexel turns a cause about bytes into one about their texel.
func (k *lookup) describeTexel(c *Cause, at memory.Address) {
	texel, found := k.locate(at)
	if !found {
		return
	}
	name := fmt.Sprintf("texel (%d, %d)", texel.X, texel.Y)
	if k.layout.Layers > 1 {
		name += fmt.Sprint(" of layer ", texel.Z)
	}
	if k.layout.Levels > 1 {
		name += fmt.Sprint(" of level ", texel.Level)
	}
	c.Message = fmt.Sprintf("the access at %s reads %s of the %s, and %s", k.coordinates(), name, k.image(), c.Message)
	if pitch, wrong := k.uploadedPitch(at); wrong {
		c.Kind, c.Place = WrongPitch, k.place(k.visit)
		c.Message += fmt.Sprintf(". The data looks like rows %d bytes apart, but this image's rows are %d apart", pitch, k.layout.First.RowBytes)
		c.Advice = fmt.Sprintf("upload row y at byte %d x y: linear rows are padded to 256 bytes", k.layout.First.RowBytes)
	} else if c.Kind == NeverWritten && k.layout.Levels > 1 {
		c.Kind, c.Advice = MissingLevel, fmt.Sprintf("fill level %d (the smallest level lies first in memory), or keep the sampler and the descriptor off it", texel.Level)
	} else if c.Kind == NeverWritten {
		c.Advice = fmt.Sprintf("fill the whole image: with SW_MODE %s it takes %#x bytes", k.imageField("SW_MODE"), k.layout.Bytes)
	}
}

// uploadedPitch recognises a linear image whose rows were packed too closely:
// its data runs through the padding of the first row, and ends before a texel.
func (k *lookup) uploadedPitch(texel memory.Address) (pitch uint64, wrong bool) {
	l, base := &k.layout, memory.Address(k.layout.Base)
	element := uint64(texture.FormatOf(k.by.operand(k.by.Base)).ElementBytes())
	tight, rows := element*uint64(l.First.Width), uint64(l.First.Height*l.Layers)
	region := k.RegionAt(base)
	if region == nil || k.imageField("SW_MODE") != "LINEAR" || l.Levels > 1 || tight >= uint64(l.First.RowBytes) {
		return 0, false
	}
	data := make([]byte, min(l.Bytes, uint64(region.End()-base)))
	if k.Memory.Read(base, data) != nil {
		return 0, false
	}
	used := uint64(len(bytes.TrimRight(data, "\x00")))
	padding := data[min(tight, used):min(uint64(l.First.RowBytes), used)]
	pitch = max(tight, ((used+rows-1)/rows+element-1)/element*element)
	return pitch, uint64(texel-base) >= used && pitch < uint64(l.First.RowBytes) && len(bytes.Trim(padding, "\x00")) > 0
}
