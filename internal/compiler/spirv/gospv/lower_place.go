package gospv

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// place is a part of a frame, of a table, or of a value that has no name.
type place struct {
	t       types.Type
	shape   []scalar
	offset  int
	indices []index

	table   []uint64
	unnamed aggregate
	size    int // of the unnamed value
}

// index is an array index that is not a constant in the source.
type index struct {
	value         expression
	stride, count int
}

func (p *place) inFrame() bool { return p.table == nil && p.unnamed == nil }

// isSlot reports whether the place is always the same slots of the frame.
func (p *place) isSlot() bool { return p.inFrame() && p.indices == nil }

func slotPlace(slot int, t types.Type, node ast.Node) place {
	return place{t: t, shape: shapeOf(t, node.Pos()), offset: slot}
}

func (l *lowering) place(x ast.Expr) place {
	if l.pkg.Info.Types[x].Value != nil { // a constant, as the receiver of a method
		return l.temporary(x)
	}
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident:
		return l.variable(x)
	case *ast.SelectorExpr:
		selection := l.pkg.Info.Selections[x]
		if selection == nil {
			return l.variable(x.Sel)
		}
		if selection.Kind() != types.FieldVal {
			refuse(x, "a method value")
		}
		return l.place(x.X).field(selection.Index(), x)
	case *ast.IndexExpr:
		array := l.place(x.X)
		if bits, ok := l.constant(x.Index); ok {
			p, _ := array.element(x)
			p.offset += int(bits) * len(p.shape)
			return p
		}
		return array.indexed(l.expression(x.Index), x)
	}
	return l.temporary(x)
}

// temporary is the place of a value that no variable holds.
func (l *lowering) temporary(x ast.Expr) place {
	shape := l.shape(x)
	return place{t: l.typeOf(x), shape: shape, unnamed: l.aggregate(x), size: len(shape)}
}

func (l *lowering) variable(name *ast.Ident) place {
	v, ok := l.pkg.Info.ObjectOf(name).(*types.Var)
	if !ok {
		refuse(name, name.Name+" as a value")
	}
	slot, local := l.slots[v]
	p := slotPlace(slot, v.Type(), name)
	if !local {
		p.table = lowerTable(l.pkg.Home(v), v, name.Pos())
	}
	return p
}

// field follows a route of field numbers, through embedded structs.
func (p place) field(route []int, node ast.Node) place {
	for _, n := range route {
		fields := p.t.Underlying().(*types.Struct)
		p.offset += fieldOffset(fields, n)
		p.t = fields.Field(n).Type()
	}
	p.shape = shapeOf(p.t, node.Pos())
	return p
}

func fieldOffset(fields *types.Struct, n int) (offset int) {
	for i := range n {
		offset += len(shapeOf(fields.Field(i).Type(), fields.Field(i).Pos()))
	}
	return offset
}

// element returns the first element of an array, and how many there are.
func (p place) element(node ast.Node) (place, int) {
	array := p.t.Underlying().(*types.Array)
	if array.Len() == 0 {
		refuse(node, "an element of an empty array")
	}
	p.t, p.shape = array.Elem(), shapeOf(array.Elem(), node.Pos())
	return p, int(array.Len())
}

func (p place) indexed(i expression, node ast.Node) place {
	p, count := p.element(node)
	p.indices = append(slices.Clip(p.indices), index{i, len(p.shape), count})
	return p
}

// location is where a place is on one path: at offset, or, if which is a
// value, at offset + choices[which].
type location struct {
	offset  int
	which   value
	choices []int
}

func (p *place) locate(e *evaluator) location {
	at := location{offset: p.offset}
	for _, index := range p.indices {
		i := e.unary(spv.OpUConvert, word, index.value(e))
		last := int(min(e.at(i).may, uint64(index.count-1)))
		if e.at(i).known() { // if it is out of range, Go would panic, so this is never reached
			at.offset += last * index.stride
			continue
		}
		outer := at.choices
		if at.which == none {
			at.which, outer = i, []int{0}
		} else {
			at.which = e.binary(spv.OpIAdd, e.with(spv.OpIMul, at.which, uint64(last+1)), i)
		}
		at.choices = nil
		for _, base := range outer {
			for n := range last + 1 {
				at.choices = append(at.choices, base+n*index.stride)
			}
		}
	}
	return at
}

func (p *place) read(e *evaluator, into []value) {
	source := e.vars
	if p.unnamed != nil {
		source = e.allocate(p.size)
		p.unnamed(e, source)
	}
	p.readAt(e, source, p.locate(e), into)
}

func (p *place) readAt(e *evaluator, source []value, at location, into []value) {
	fetch := func(i, offset int) value {
		if p.table != nil {
			return e.constant(p.shape[i].kind, p.table[offset+i])
		}
		return source[offset+i]
	}
	elements := e.allocate(len(at.choices))
	for i := range p.shape {
		if at.which == none {
			into[i] = fetch(i, at.offset)
			continue
		}
		for n, choice := range at.choices {
			elements[n] = fetch(i, at.offset+choice)
		}
		into[i] = e.pick(at.which, elements)
	}
}

func (at location) write(e *evaluator, values []value) {
	if at.which == none {
		copy(e.vars[at.offset:], values)
		return
	}
	for n, choice := range at.choices {
		chosen, slots := e.with(spv.OpIEqual, at.which, uint64(n)), e.vars[at.offset+choice:]
		for i, v := range values {
			slots[i] = e.choose(chosen, v, slots[i])
		}
	}
}
