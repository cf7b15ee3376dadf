package shader

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
)

var vectorTypes = map[texture.Number]string{texture.Uint: "uvec4", texture.Sint: "ivec4"}

// translateStage makes a vertex or a fragment shader.
func translateStage(lifted *lift.Program, d *work.Dispatch, o Options, target compiler.Target, plain *stage.Plain) (*Module, error) {
	model := "vertex"
	if plain.Pixel {
		model = "fragment"
	}
	refuse := func(why error) error {
		return stop.Refuse(stop.Place{Program: d.Program.Label()}, "the program cannot be a %s shader of its own, only part of a whole draw: %v", model, why)
	}
	target.Variant = plain
	t, err := compiler.Translate(lifted, d, target, nil)
	if why, ok := errors.AsType[stage.NotPlain](err); ok {
		return nil, refuse(why)
	}
	if err == nil && plain.NeedsQuadWaves() {
		plain.QuadWaves = true
		t, err = compiler.Translate(lifted, d, target, nil)
	}
	if err == nil {
		err = plain.Err()
	}
	if err != nil {
		return nil, err
	}
	if t.Lowering != spirv.LaneLocal && (!plain.Pixel || target.Host.Subgroup > d.State.Wave) {
		return nil, refuse(fmt.Errorf("its lanes work together (%s)", t.Stats.Why))
	}

	m := describe(t, d, nil, o, target)
	m.Model, m.Group, m.Invocations = model, [3]uint32{}, 0
	for _, a := range plain.Attributes() {
		m.Attributes = append(m.Attributes, cmp.Or(map[work.AttributeSource]string{work.Flat: "uvec4"}[a.Source], "vec4"))
	}
	if plain.Pixel {
		for _, c := range plain.Colors() {
			m.Colors = append(m.Colors, cmp.Or(vectorTypes[c.Format.Number], "vec4"))
		}
		return m, nil
	}
	m.SPIRV = stage.InVertexSet(m.SPIRV)
	for i := range m.Bindings {
		m.Bindings[i].Set = stage.VertexSet
	}
	return m, nil
}
