package geometry

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	device "github.com/wavelift/wavelift/internal/builtin/tessellator"
	"github.com/wavelift/wavelift/internal/work"
)

var exhaustive = flag.Bool("exhaustive", false, "compare the tessellators on every pair of whole factors")

// compareTessellators checks that the device's groups, in order, hold the
// primitives of the sequential tessellator.
func compareTessellators(state work.Tessellation, factors [6]float32, sizes ...device.Size) error {
	want := new(tessellator).cut(&state, factors)
	mode := device.ModeOf(&state)
	patch := device.PatchOf(mode, state.MinFactor, state.MaxFactor, factors)
	for _, size := range sizes {
		if err := compareGroups(mode, size, patch, want); err != nil {
			return fmt.Errorf("%+v, factors %v, in groups of %v: %w", state, factors, size, err)
		}
	}
	return nil
}

func compareGroups(mode device.Mode, size device.Size, patch device.Patch, want *mesh) error {
	rest, groups := want.indices, device.Groups(mode, size, patch)
	lanes := make([]device.Lane, max(size.Vertices, size.Primitives))
	for group := range groups {
		vertices, primitives := device.CountsOf(mode, size, patch, group)
		if vertices > size.Vertices || primitives == 0 || primitives > size.Primitives || int(primitives)*want.vertsPerPrim > len(rest) {
			return fmt.Errorf("group %d has %d vertices and %d primitives", group, vertices, primitives)
		}
		for i := range max(vertices, primitives) {
			lanes[i] = device.LaneOf(mode, size, patch, group, i)
		}
		for i, lane := range lanes[:vertices] {
			if !(lane.U >= 0 && lane.U <= 1 && lane.V >= 0 && lane.V <= 1) {
				return fmt.Errorf("group %d, vertex %d is at (%v, %v)", group, i, lane.U, lane.V)
			}
		}
		for i, lane := range lanes[:primitives] {
			for c, vertex := range lane.VertexIndices {
				if vertex >= vertices || c >= want.vertsPerPrim && vertex != 0 {
					return fmt.Errorf("group %d, primitive %d has corners %v among %d vertices", group, i, lane.VertexIndices, vertices)
				}
			}
			for c, vertex := range lane.VertexIndices[:want.vertsPerPrim] {
				got, p := lanes[vertex], want.points[rest[c]]
				if math.Float32bits(got.U) != math.Float32bits(p.u.float()) || math.Float32bits(got.V) != math.Float32bits(p.v.float()) {
					return fmt.Errorf("group %d, primitive %d, corner %d is at (%v, %v), want (%v, %v)", group, i, c, got.U, got.V, p.u.float(), p.v.float())
				}
			}
			rest = rest[want.vertsPerPrim:]
		}
	}
	if vertices, primitives := device.CountsOf(mode, size, patch, groups); len(rest) > 0 || vertices != 0 || primitives != 0 {
		return fmt.Errorf("after %d groups, %d indices are left, and the next has %d vertices and %d primitives", groups, len(rest), vertices, primitives)
	}
	return nil
}

func TestTessellatorsAgreeOnAnyFactors(t *testing.T) {
	nearWhole := rapid.Custom(func(t *rapid.T) float32 {
		whole := math.Float32bits(float32(rapid.IntRange(1, 65).Draw(t, "whole")))
		return math.Float32frombits(whole + uint32(rapid.IntRange(-260, 260).Draw(t, "ulps")))
	})
	special := rapid.SampledFrom([]uint32{0, 1, 1 << 31, 1<<31 | 1, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0xff800000, 0xffc00000})
	usual := rapid.OneOf(rapid.Float32Range(0.5, 6), rapid.Float32Range(1, 18), rapid.Float32Range(1, 66), nearWhole)
	unusual := rapid.Map(rapid.OneOf(special, rapid.Uint32()), math.Float32frombits)
	rapid.Check(t, func(t *rapid.T) {
		state := work.Tessellation{
			Domain:    work.Domain(rapid.IntRange(0, 2).Draw(t, "domain")),
			Spacing:   work.Spacing(rapid.IntRange(0, 3).Draw(t, "spacing")),
			Points:    rapid.Bool().Draw(t, "points"),
			Clockwise: rapid.Bool().Draw(t, "clockwise"),
			MaxFactor: 64,
		}
		var factors [6]float32
		for i := range factors {
			factors[i] = usual.Draw(t, "factor")
		}
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, 5), 0, 2).Draw(t, "unusual") {
			factors[i] = unusual.Draw(t, "factor")
		}
		if rapid.Bool().Draw(t, "limited") {
			limit := rapid.OneOf(usual, unusual)
			state.MinFactor, state.MaxFactor = limit.Draw(t, "min"), limit.Draw(t, "max")
		}
		size := device.Size{Vertices: rapid.Uint32Range(3, 256).Draw(t, "vertices"), Primitives: rapid.Uint32Range(1, 256).Draw(t, "primitives")}
		if err := compareTessellators(state, factors, size, device.Size{Vertices: 64, Primitives: 64}); err != nil {
			t.Fatal(err)
		}
	})
}

// Which triangles there are depends only on the numbers of segments. This tries
// pairs of them in a seam and inside a quad: all small ones, and a sample of the rest.
func TestTessellatorsAgreeOnPairsOfFactors(t *testing.T) {
	for _, domain := range []work.Domain{work.Isolines, work.TriangleDomain, work.QuadDomain} {
		for _, spacing := range []work.Spacing{work.IntegerSpacing, work.OddSpacing, work.EvenSpacing} {
			for pair := range uint32(64 * 64) {
				a, b := float32(pair/64+1), float32(pair%64+1)
				if !*exhaustive && a+b > 20 && pair%39 != 0 {
					continue
				}
				state := work.Tessellation{Domain: domain, Spacing: spacing, MaxFactor: 64}
				factors := [6]float32{a, b, a, b, a, b}
				sizes := []device.Size{{Vertices: 6 + pair%61, Primitives: 64}}
				if a+b <= 12 { // groups that start at every step, and that span many rings
					sizes = append(sizes, device.Size{Vertices: 6, Primitives: 1}, device.Size{Vertices: 6, Primitives: 6}, device.Size{Vertices: 256, Primitives: 256})
				}
				for _, state.Points = range []bool{false, true} {
					if err := compareTessellators(state, factors, sizes...); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
	}
}
