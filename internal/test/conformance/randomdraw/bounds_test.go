package randomdraw

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/test/scene"
)

// These are the bounds of "What the host decides" in docs/vulkan.md.
const (
	blendSteps     = 2
	positionBound  = 1.0 / 128 // of a pixel, for each vertex and again for all together
	depthBound     = 0x1p-16
	parameterBound = 0x1p-16
)

// shakes is how many scenes within the bounds are tried, before a difference counts.
const shakes = 2000

func (s *surface) element(memory []byte, at int) (words [4]uint32) {
	var padded [16]byte
	copy(padded[:s.ElementBytes()], memory[at:])
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(padded[4*i:])
	}
	return words
}

func (s *surface) values(memory []byte, at int) (values [4]float64) {
	for c, word := range s.Decode(s.element(memory, at)) {
		switch {
		case c >= s.Channels():
		case s.Signed():
			values[c] = float64(int32(word))
		case s.Integer():
			values[c] = float64(word)
		default:
			values[c] = float64(math.Float32frombits(word))
		}
	}
	return values
}

// step is the widest gap between a channel's values up to some size.
func (s *surface) step(channel int, size float64) float64 {
	_, width := s.Field(channel)
	steps := float64(int(1)<<width - 1)
	switch s.Number() {
	case texture.Float:
		return math.Ldexp(1, math.Ilogb(max(size, 0x1p-14))-map[uint32]int{10: 5, 11: 6, 16: 10, 32: 23}[width])
	case texture.SRGB: // the slope of its curve
		if channel == 3 {
			break
		}
		return max(2.4/1.055*math.Pow(size, 1.4/2.4), 1/12.92) / steps
	case texture.Snorm:
		return 2 / (steps - 1)
	}
	return 1 / steps
}

// hostRounds reports whether a value that is not blended may be one step off.
func (s *surface) hostRounds() bool {
	_, width := s.Field(0)
	return s.Number() == texture.SRGB || s.name == "depth" && width == 16
}

// history is how often the CPU wrote an element, and the greatest value that took part.
type history struct {
	writes int
	size   float64
}

// miss is an element that differs.
type miss struct {
	*surface
	at        int
	where     [4]int
	got       [4]float64
	low, high [4]float64 // of all that the CPU gave
	history
	floatBias bool // some draw has one
}

// allowed is how far the host's rounding can have moved each channel.
func (m *miss) allowed() (bounds [4]float64) {
	channels := m.Channels()
	for c := 0; m.hostRounds() && m.writes != 0 && c < channels; c++ {
		if c < 3 || m.Number() != texture.SRGB {
			bounds[c] = 1.01 * m.step(c, max(math.Abs(m.got[c]), -m.low[c], m.high[c]))
		}
	}
	if m.name == "depth" && m.floatBias && m.writes != 0 && max(m.got[0], m.high[0]) < 0x1p-100 { // its unit at a depth of 0 is the host's
		bounds[0] = 0x1p-100
	}
	size, factor := 1.0, 1.0 // the greatest product, and factor
	if m.Number() == texture.Float || m.Number() == texture.Snorm {
		size, factor = m.size*(1+m.size), 1+m.size
	}
	for n := 0; m.blended && n < m.writes; n++ {
		carried := 0.0 // by the two factors
		if m.feedsBack {
			carried = 2 * factor * slices.Max(bounds[:])
		}
		for c := range channels {
			bounds[c] = factor*bounds[c] + carried + 1.01*blendSteps*m.step(c, size)
		}
	}
	return bounds
}

// explained reports whether the device's value is within the bounds. Shaken scenes
// are only a sample of those, so the span of their results counts twice.
func (m *miss) explained() bool {
	for c, bound := range m.allowed() {
		bound += (m.high[c] - m.low[c]) / 2
		if m.got[c] < m.low[c]-bound || m.got[c] > m.high[c]+bound || math.IsNaN(m.got[c]) && bound < 1 {
			return false
		}
	}
	return true
}

// reference draws on the CPU.
type reference struct {
	*scene.Machine
	ctx context.Context
}

// breakTies returns a hook that decides each tie of depths, within their bound, in any way.
// Shaking neither makes a tie, nor breaks one between primitives on the same vertices.
// Each scene leans its own way, so that many ties in one sample can all fall alike.
func breakTies(r *rand.Rand, leaning int, loyalty float64) func(depth, stored float32) float32 {
	return func(depth, stored float32) float32 {
		if math.Abs(float64(depth-stored)) > 2*depthBound { // each may be off
			return depth
		}
		way := leaning
		if r.Float64() > loyalty {
			way = r.IntN(3)
		}
		return stored + float32(way-1)*depthBound
	}
}

// retrace draws a scene, and widens the misses to take in its results.
func (r reference) retrace(s *scene.Scene, ties func(depth, stored float32) float32, misses []miss, counts *counts) error {
	written, passed := map[int]history{}, map[sample]int{}
	result, err := r.Run(observe.With(r.ctx, &observe.Hooks{Depth: ties, Fragment: func(f *observe.Fragment) {
		if f.Outcome == observe.Passed {
			passed[sample{f.X, f.Y, f.Layer, f.Sample}]++
		}
		for _, color := range f.Colors {
			h := written[int(color.Address-scene.Surfaces)]
			for _, word := range slices.Concat(color.Before[:], color.After[:]) {
				h.size = max(h.size, 1.5, math.Abs(float64(math.Float32frombits(word)))) // no source is greater than 1.5
			}
			h.writes++
			written[int(color.Address-scene.Surfaces)] = h
		}
	}}), s)
	if err != nil {
		return err
	}
	counts.widen(result.Samples, passed)
	for i := range misses {
		m := &misses[i]
		h := written[m.at]
		if m.name == "depth" && !bytes.Equal(result.Surfaces[m.at:][:2], s.Surfaces[m.at:][:2]) {
			h.writes = 1
		}
		m.writes, m.size = max(m.writes, h.writes), max(m.size, h.size)
		for c, value := range m.values(result.Surfaces, m.at) {
			m.low[c], m.high[c] = min(m.low[c], value), max(m.high[c], value)
		}
	}
	return nil
}

// shaken returns the case with its vertices moved within the bounds, both together and each by itself.
func (k *testCase) shaken(r *rand.Rand) *scene.Scene {
	within := func(bound float32) float32 { return bound / 2 * float32(r.IntN(3)-1) }
	s := &scene.Scene{Draws: slices.Clone(k.Draws), Surfaces: k.Surfaces}
	for i := range s.Draws {
		d, state := &s.Draws[i], k.states[i]
		d.Registers, d.Vertices = maps.Clone(d.Registers), slices.Clone(d.Vertices)
		float := func(id register.ID) float32 { return math.Float32frombits(d.Registers[id]) }
		bounds := [3]float32{positionBound / float(register.PA_CL_VPORT_XSCALE), positionBound / float(register.PA_CL_VPORT_YSCALE), depthBound}
		for axis, bound := range [3]float32{2 * positionBound, 2 * positionBound, depthBound} {
			by := within(bound)
			for viewport := range state.viewports {
				id := register.PA_CL_VPORT_XOFFSET + register.ID(6*viewport+2*axis)
				d.Registers.SetFloats(id, float(id)+by)
			}
		}
		// Triangles with a common edge move alike. A bias by their slopes gives each the
		// depths that it would have if it moved by itself.
		if _, biased := d.Registers[register.PA_SU_POLY_OFFSET_CLAMP]; !biased && state.depth != nil && r.IntN(2) == 0 {
			const sixteenths = 16 * positionBound
			d.Registers.Set("PA_SU_SC_MODE_CNTL POLY_OFFSET_FRONT_ENABLE=1 POLY_OFFSET_BACK_ENABLE=1")
			d.Registers.SetFloats(register.PA_SU_POLY_OFFSET_CLAMP, 0, within(sixteenths), 0, within(sixteenths), 0)
		}
		// Moving a patch's three vertices leaves its points that are in line so.
		jitters := state.geometry.Factors != 0 && r.IntN(2) == 0
		for n := range d.Vertices {
			v := &d.Vertices[n]
			w := v.Position[3]
			if state.divided {
				w = 1
			} else if state.reciprocal {
				w = 1 / w
			}
			for axis, bound := range bounds {
				if jitters && axis < len(v.Jitter) {
					v.Jitter[axis] = within(2*bound) * w
				} else {
					v.Position[axis] += within(2*bound) * w
				}
			}
			v.Position[3] *= 1 + within(parameterBound)
			for c := range v.Parameters[0] {
				v.Parameters[0][c] += within(2 * parameterBound)
			}
		}
	}
	return s
}

// judge describes how the device's result differs from the CPU's beyond the bounds, if it does.
func (r reference) judge(k *testCase, got, want *scene.Result) (string, error) {
	if !bytes.Equal(got.Stores, want.Stores) {
		return "the vertex program's stores differ", nil
	}
	var misses []miss
	floatBias := slices.ContainsFunc(k.states, func(s *state) bool { return s.floatBias })
	if !bytes.Equal(got.Surfaces, want.Surfaces) {
		rest := slices.Clone(got.Surfaces)
		for _, s := range k.all {
			for at, where := range s.each {
				copy(rest[at:], want.Surfaces[at:][:s.ElementBytes()])
				if s.element(got.Surfaces, at) != s.element(want.Surfaces, at) {
					wanted := s.values(want.Surfaces, at)
					misses = append(misses, miss{surface: s, at: at, where: where, got: s.values(got.Surfaces, at), low: wanted, high: wanted, floatBias: floatBias})
				}
			}
		}
		if !bytes.Equal(rest, want.Surfaces) {
			return "bytes outside the targets differ", nil
		}
	}

	random := rand.New(rand.NewPCG(0, 0))
	var counts counts
	miscounted := func() bool { return got.Samples != want.Samples && !counts.allow(got.Samples) }
	for n := 0; (len(misses) != 0 || miscounted()) && (n == 0 || k.inexact && n < shakes); n++ {
		s := &k.Scene
		var ties func(depth, stored float32) float32
		switch {
		case n == 0:
		case n <= 3: // Shaking would push a depth of 0 or 1 through a clip plane.
			ties = breakTies(random, n-1, 1)
		case n%2 == 1:
			ties = breakTies(random, random.IntN(3), random.Float64())
			fallthrough
		default:
			s = k.shaken(random)
		}
		if err := r.retrace(s, ties, misses, &counts); err != nil {
			return "", err
		}
		misses = slices.DeleteFunc(misses, func(m miss) bool { return m.explained() })
	}
	if len(misses) == 0 && miscounted() {
		return fmt.Sprintf("%d samples passed, want %d to %d", got.Samples, counts.fewest, counts.most), nil
	}
	var lines []string
	for _, m := range misses[:min(len(misses), 4)] {
		n := m.Channels()
		lines = append(lines, fmt.Sprintf("%s at %v (one of %d) has %.7g, want %.7g to %.7g, within %.3g", m.name, m.where, len(misses), m.got[:n], m.low[:n], m.high[:n], new(m.allowed())[:n]))
	}
	if len(misses) != 0 {
		lines = append(lines, picture(k, got, want, misses))
	}
	return strings.Join(lines, "\n"), nil
}

// picture shows the layer and sample of the first miss. Misses are + where only the
// device changed the element, - where only the CPU did, and else X. Other changes are o.
func picture(k *testCase, got, want *scene.Result, misses []miss) string {
	var b strings.Builder
	s := misses[0].surface
	for at, where := range s.each {
		if [2]int(where[2:]) != [2]int(misses[0].where[2:]) {
			continue
		}
		marks := ".ooo"
		if slices.ContainsFunc(misses, func(m miss) bool { return m.at == at }) {
			marks = "X+-X"
		}
		changed := 0
		for i, result := range []*scene.Result{got, want} {
			if s.element(result.Surfaces, at) != s.element(k.Surfaces, at) {
				changed |= 1 << i
			}
		}
		b.WriteByte(marks[changed])
		if where[0] == s.width-1 {
			b.WriteByte('\n')
		}
	}
	return b.String()
}
