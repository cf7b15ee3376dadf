package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

type table struct {
	Head []string
	Rows [][]string
}

// vertices are the first of a draw. Its inputs are whatever its first wave loads for each
// lane, since the hardware has no vertex fetch of its own.
type vertices struct {
	ids     []uint32
	loads   []load
	usesLDS bool
	outputs table
}

type load struct {
	in       *explain.Instruction
	from     string
	values   []string // by lane
	afterLDS bool
}

// showWords takes words for floats, unless they would be denormals or odd NaNs.
func showWords(words ...uint32) string {
	var parts []string
	for _, word := range words {
		if exponent := word >> 23 & 0xff; exponent == 0 && word != 1<<31 || word >= 0xffff_0000 {
			parts = append(parts, fmt.Sprint(int32(word)))
		} else {
			parts = append(parts, fmt.Sprintf("%.4g", math.Float32frombits(word)))
		}
	}
	return strings.Join(parts, ", ")
}

func (v *vertices) executed(s *explain.Session, e *explain.Event) {
	if e.Wave.Index != 0 {
		return
	}
	v.ids = e.Group.VertexIDs[:min(len(e.Group.VertexIDs), mostVertices)]
	v.usesLDS = v.usesLDS || e.Encoding == isa.DS
	if e.Encoding == isa.SMEM || len(e.Touches) == 0 || e.Touches[0].Op != ir.Load || !e.Touches[0].InMemory() ||
		len(v.loads) == mostColumns || slices.ContainsFunc(v.loads, func(l load) bool { return l.in == e.Instruction }) {
		return
	}
	l := load{in: e.Instruction, from: s.NameTouch(e.Touches[0]), values: make([]string, len(v.ids)), afterLDS: v.usesLDS}
	for lane := range explain.Lanes(e.Exec & (1<<len(v.ids) - 1)) {
		var words []uint32
		for _, r := range e.Results {
			words = append(words, e.Writes[slices.IndexFunc(e.Writes, func(w explain.Write) bool { return w.Reg == r })].Values[lane])
		}
		l.values[lane] = showWords(words...)
	}
	v.loads = append(v.loads, l)
}

// inputTable leaves out what a program loads after it has moved its vertices to other lanes.
func (v *vertices) inputTable(moved bool) (t table) {
	loads := slices.DeleteFunc(v.loads, func(l load) bool { return moved && l.afterLDS })
	if len(loads) == 0 {
		return t
	}
	t.Head = []string{"Vertex"}
	for _, id := range v.ids {
		t.Rows = append(t.Rows, []string{fmt.Sprint(id)})
	}
	for _, l := range loads {
		t.Head = append(t.Head, l.from)
		for lane, value := range l.values {
			t.Rows[lane] = append(t.Rows[lane], value)
		}
	}
	return t
}

// parametersOf returns those that a draw's pixel program is given by the vertices.
func parametersOf(d *work.Draw) (parameters []int) {
	for _, a := range d.Attributes[:d.Pixel.State.Attributes] {
		if d.Shaded && a.Source != work.Constant && a.Source != work.PerPrimitive {
			parameters = append(parameters, int(a.Parameter))
		}
	}
	slices.Sort(parameters)
	parameters = slices.Compact(parameters)
	return parameters[:min(len(parameters), mostColumns)]
}

func (v *vertices) addPrimitive(d *work.Draw, p *observe.Primitive) {
	t := &v.outputs
	if len(t.Rows)+len(p.Vertices) > mostVertices {
		return
	}
	parameters, outline := parametersOf(d), explain.OutlineOf(d, p)
	if t.Head == nil {
		t.Head = []string{"Primitive", "Vertex", "Position", "In the window"}
		for _, n := range parameters {
			t.Head = append(t.Head, fmt.Sprint("param", n))
		}
	}
	for i, vertex := range p.Vertices {
		vector := func(first work.Output) string {
			return showWords(vertex.Output(first), vertex.Output(first+1), vertex.Output(first+2), vertex.Output(first+3))
		}
		at := outline.Points[i]
		row := []string{"", "", vector(work.Position), fmt.Sprintf("%.1f, %.1f", at.X/at.W, at.Y/at.W)}
		if i == 0 && p.Dropped {
			row[0] = fmt.Sprintf("%d (%s)", p.Number, outline.Dropping().Name)
		} else if i == 0 {
			row[0] = fmt.Sprint(p.Number)
		}
		if vertex.ID != nil {
			row[1] = fmt.Sprint(*vertex.ID)
		}
		for _, n := range parameters {
			row = append(row, vector(work.Parameter(n, 0)))
		}
		t.Rows = append(t.Rows, row)
	}
}
