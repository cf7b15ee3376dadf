package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// An interpolated value leads on to what a vertex of its primitive exported.

const firstParameter = 32 // as an export's target

func interpolates(s *step) bool { return s != nil && strings.HasPrefix(s.Name, "v_interp") }

// shaded is a primitive, with the history of the group that exported its vertices.
type shaded struct {
	*observe.Primitive
	history *history
}

// primitiveOf returns that of a lane of a pixel wave.
func (in *inquiry) primitiveOf(h *history, lane int) (*shaded, error) {
	number := h.group.Pixels[lane].Primitive
	if known := h.primitives[number]; known != nil {
		return known, nil
	}
	var s explain.Session
	var groups []*explain.Group
	found := new(shaded)
	s.Watch.Group = func(g *explain.Group) work.Probes {
		if g.Number == h.group.Number && g.State == &g.Draw.Vertex.State {
			groups = append(groups, g)
		}
		return work.NoProbes
	}
	s.Watch.Primitive = func(p *observe.Primitive) {
		if s.Current.Number == h.group.Number && p.Number == number {
			found.Primitive = p.Clone()
			s.Stop()
		}
	}
	_, err := in.run(&s)
	if err != nil {
		return nil, err
	} else if found.Primitive == nil {
		return nil, errUnsteady
	}
	found.history, err = in.recordGroup(&writer{group: groups[found.Vertices[0].Group]})
	h.primitives[number] = found
	return found, err
}

// source is a vertex's export that an interpolation took.
type source struct {
	history *history
	export  *visit
}

// sourceOf picks the vertex that has the NaN, the infinity or the zero, or else the provoking one.
// It returns nil for an attribute that no vertex gives.
func (in *inquiry) sourceOf(h *history, v *visit) (*source, error) {
	d := h.group.Draw
	attribute, channel := d.Attributes[v.by.Imm>>2], int(v.by.Imm&3)
	if attribute.Source == work.Constant || attribute.Source == work.PerPrimitive || v.lane >= len(h.group.Pixels) ||
		d.Raster.Shape == work.Points && attribute.Sprite[channel] != work.NoSprite {
		return nil, nil
	}
	p, err := in.primitiveOf(h, v.lane)
	if err != nil {
		return nil, err
	}
	as, output, chosen := isa.F32, work.Parameter(int(attribute.Parameter), channel), explain.Provoking(d, p.Primitive)
	if attribute.Source == work.Halves {
		as = isa.PkF16
	}
	var values []string
	for i := 0; i < len(p.Vertices) && attribute.Source != work.Flat; i++ {
		vertex := &p.Vertices[i]
		values = append(values, explain.Show(vertex.Output(output), as))
		if c := classOf(vertex.Output(output), as); c >= infinity && c > classOf(chosen.Output(output), as) {
			chosen = vertex
		}
	}
	width := p.history.group.State.Wave
	wave, lane := chosen.Lane/width, int(chosen.Lane%width)
	for _, s := range slices.Backward(p.history.exports) {
		if s.wave != wave || s.Imm != firstParameter+int32(attribute.Parameter) || s.exec>>lane&1 == 0 || s.DMask>>channel&1 == 0 {
			continue
		}
		export := &visit{value: value{by: s, wave: wave, lane: lane, channel: 1 + channel}, as: as, note: fmt.Sprintf("%c of ", "xyzw"[channel])}
		export.note += "a vertex"
		if chosen.ID != nil {
			export.note = fmt.Sprintf("%c of vertex %d", "xyzw"[channel], *chosen.ID)
		}
		export.note += fmt.Sprint(" of primitive ", p.Number)
		if values != nil {
			export.note += ", whose vertices have " + strings.Join(values, ", ")
		}
		return &source{p.history, export}, nil
	}
	return nil, nil
}

// examineInterpolation goes on in the vertex stage.
func (in *inquiry) examineInterpolation(h *history, v *visit) (*lead, error) {
	n := v.by.Imm >> 2
	from, err := in.sourceOf(h, v)
	if attribute := h.group.Draw.Attributes[n]; from == nil && attribute.Source <= work.Explicit && attribute.Sprite == [4]work.SpriteChannel{} {
		return h.blame(v, NeverWritten, "export it from the vertex program", "attr%d.%c is param%d.%[2]c, which the vertex does not export", n, "xyzw"[v.by.Imm&3], attribute.Parameter), err
	} else if from == nil {
		return h.blame(v, Given, "", "attr%d comes from no vertex: it is a default, a sprite's coordinate or the primitive's own", n), err
	}
	next, err := in.bestLead(from.history, from.export.origins())
	if next == nil {
		return h.blame(v, Given, "", "the %v is interpolated: %s", v.class(), from.export.note), err
	}
	return &lead{history: h, visit: v, cause: next.cause, writer: next.writer, next: next}, err
}

// addVertexTrees lists the inputs of the vertex behind each of some interpolated values.
func (in *inquiry) addVertexTrees(h *history, start *visit) error {
	const most = 4
	listed := map[int32]bool{} // by attribute and channel
	for _, v := range search(start, (*visit).inputs, func(v *visit, _ bool) bool { return interpolates(v.by) }) {
		if listed[v.by.Imm] || len(listed) == most {
			continue
		}
		listed[v.by.Imm] = true
		from, err := in.sourceOf(h, v)
		if err != nil {
			return err
		} else if from != nil {
			from.export.note = fmt.Sprintf("attr%d.%c: %s", v.by.Imm>>2, "xyzw"[v.by.Imm&3], from.export.note)
			in.addTree(from.history, from.export, 0, map[value]bool{})
		}
	}
	return nil
}
