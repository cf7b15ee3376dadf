package gospv

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"

	"github.com/wavelift/wavelift/internal/builtin"
)

// constant returns the bits of a constant expression.
func (l *lowering) constant(x ast.Expr) (uint64, bool) {
	c := l.pkg.Info.Types[x].Value
	if c == nil {
		return 0, false
	}
	switch l.shape(x)[0].kind {
	case boolean:
		return builtin.Bit(constant.BoolVal(c)), true
	case single:
		f, _ := constant.Float32Val(c)
		return fromSingle(f), true
	case double:
		f, _ := constant.Float64Val(c)
		return math.Float64bits(f), true
	}
	c = constant.ToInt(c)
	if signed, ok := constant.Int64Val(c); ok {
		return uint64(signed), true
	}
	return constant.Uint64Val(c)
}

func (l *lowering) isBasic(x ast.Expr) bool {
	_, ok := l.typeOf(x).Underlying().(*types.Basic)
	return ok
}

func literal(k kind, bits uint64) expression {
	return func(e *evaluator) value { return e.constant(k, bits) }
}

func slotValue(slot int) expression { return func(e *evaluator) value { return e.vars[slot] } }

func only(a aggregate) expression {
	return func(e *evaluator) value {
		into := e.allocate(1)
		a(e, into)
		return into[0]
	}
}

// expression lowers an expression of a basic type.
func (l *lowering) expression(x ast.Expr) expression {
	l.fn.syntax++
	t := l.shape(x)[0]
	if bits, ok := l.constant(x); ok {
		return literal(t.kind, bits)
	}
	switch x := ast.Unparen(x).(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		p := l.place(x)
		if p.isSlot() {
			return slotValue(p.offset)
		}
		return only(p.read)
	case *ast.UnaryExpr:
		return l.unary(x, t)
	case *ast.BinaryExpr:
		return l.binary(x)
	case *ast.CallExpr:
		switch callee := l.pkg.Info.Types[x.Fun]; {
		case callee.IsType():
			from, operand := l.shape(x.Args[0])[0], l.expression(x.Args[0])
			return func(e *evaluator) value { return e.convert(from, t, operand(e)) }
		case callee.IsBuiltin():
			return l.builtin(x, t)
		}
		return only(l.call(x))
	}
	refuse(x, types.ExprString(x))
	return nil
}

func (l *lowering) unary(x *ast.UnaryExpr, t scalar) expression {
	operand := l.expression(x.X)
	switch x.Op {
	case token.SUB:
		return func(e *evaluator) value { return e.negate(t, operand(e)) }
	case token.NOT, token.XOR:
		return func(e *evaluator) value { return e.narrow(t, e.not(operand(e))) }
	}
	return operand
}

func apply(op operator, left, right expression) expression {
	return func(e *evaluator) value {
		x := left(e)
		return op(&e.builder, x, right(e))
	}
}

func either(left, right expression, decisive bool) expression {
	return func(e *evaluator) value { return e.shortCircuit(left(e), decisive, right) }
}

func (l *lowering) binary(x *ast.BinaryExpr) expression {
	if !l.isBasic(x.X) {
		equal := equality(l.shape(x.X), l.aggregate(x.X), l.aggregate(x.Y))
		if x.Op == token.EQL {
			return equal
		}
		return func(e *evaluator) value { return e.not(equal(e)) }
	}
	left, right := l.expression(x.X), l.expression(x.Y)
	if x.Op == token.LAND || x.Op == token.LOR {
		return either(left, right, x.Op == token.LOR)
	}
	return apply(operatorFor(x.Op, l.shape(x.X)[0]), left, right)
}

// equality compares two structs or arrays.
func equality(shape []scalar, left, right aggregate) expression {
	operators := make([]operator, len(shape))
	for i, t := range shape {
		operators[i] = operatorFor(token.EQL, t)
	}
	return func(e *evaluator) value {
		x, y, all := e.allocate(len(shape)), e.allocate(len(shape)), e.truth(true)
		left(e, x)
		right(e, y)
		for i, equal := range operators {
			all = e.binary(and, all, equal(&e.builder, x[i], y[i]))
		}
		return all
	}
}

var extremes = map[string]opcodes{"min": {unsigned: opUMin, signed: opSMin}, "max": {unsigned: opUMax, signed: opSMax}}

func (l *lowering) builtin(x *ast.CallExpr, t scalar) expression {
	name := types.ExprString(ast.Unparen(x.Fun))
	forms, ok := extremes[name]
	if !ok {
		refuse(x, "this use of "+name)
	}
	if t.kind.isFloat() {
		refuse(x, name+" of floats")
	}
	extreme := func(b *builder, x, y value) value { return b.binary(forms.of(t), x, y) }
	result := l.expression(x.Args[0])
	for _, arg := range x.Args[1:] {
		result = apply(extreme, result, l.expression(arg))
	}
	return result
}

// aggregate lowers an expression of any type.
func (l *lowering) aggregate(x ast.Expr) aggregate {
	x = ast.Unparen(x)
	l.shape(x)
	if l.isBasic(x) {
		scalar := l.expression(x)
		return func(e *evaluator, into []value) { into[0] = scalar(e) }
	}
	switch x := x.(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		p := l.place(x)
		return p.read
	case *ast.CompositeLit:
		return l.composite(x)
	case *ast.CallExpr:
		if l.pkg.Info.Types[x.Fun].IsType() {
			return l.aggregate(x.Args[0])
		}
		return l.call(x)
	}
	refuse(x, types.ExprString(x))
	return nil
}

// part is an aggregate that fills a larger one from an offset on.
type part struct {
	offset int
	fill   aggregate
}

func assemble(parts []part) aggregate {
	return func(e *evaluator, into []value) {
		for _, p := range parts {
			p.fill(e, into[p.offset:])
		}
	}
}

// list lowers expressions that lie one after another from an offset on, and
// returns the offset after them.
func (l *lowering) list(list []ast.Expr, offset int) ([]part, int) {
	parts := make([]part, len(list))
	for i, x := range list {
		parts[i] = part{offset, l.aggregate(x)}
		offset += len(l.shape(x))
	}
	return parts, offset
}

func (l *lowering) composite(x *ast.CompositeLit) aggregate {
	shape := l.shape(x)
	fields, isStruct := l.typeOf(x).Underlying().(*types.Struct)
	parts := []part{{0, func(e *evaluator, into []value) { e.zero(into, shape) }}}
	n := 0
	for _, element := range x.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			element = pair.Value
			if isStruct {
				for n = 0; fields.Field(n).Name() != pair.Key.(*ast.Ident).Name; {
					n++
				}
			} else {
				key, _ := l.constant(pair.Key)
				n = int(key)
			}
		}
		offset := n * len(l.shape(element))
		if isStruct {
			offset = fieldOffset(fields, n)
		}
		parts = append(parts, part{offset, l.aggregate(element)})
		n++
	}
	return assemble(parts)
}

// call lowers a call of a function or method.
func (l *lowering) call(x *ast.CallExpr) aggregate {
	var object types.Object
	var parts []part
	count := 0
	switch callee := ast.Unparen(x.Fun).(type) {
	case *ast.Ident:
		object = l.pkg.Info.Uses[callee]
	case *ast.SelectorExpr:
		object = l.pkg.Info.Uses[callee.Sel]
		if selection := l.pkg.Info.Selections[callee]; selection != nil && selection.Kind() == types.MethodVal {
			route := selection.Index()
			receiver := l.place(callee.X).field(route[:len(route)-1], callee)
			parts, count = []part{{0, receiver.read}}, len(receiver.shape)
		} else if selection != nil {
			object = nil
		}
	}
	declared, ok := object.(*types.Func)
	if !ok {
		refuse(x, "a call of "+types.ExprString(x.Fun))
	}
	rest, count := l.list(x.Args, count)
	args := assemble(append(parts, rest...))

	home := l.pkg.Home(declared)
	if intrinsic := intrinsicFor(declared); intrinsic != nil {
		results := len(shapeOf(declared.Signature().Results(), x.Pos()))
		return func(e *evaluator, into []value) {
			operands := e.allocate(count)
			args(e, operands)
			intrinsic(&e.builder, operands, into[:results])
		}
	}
	fn := lowerFunction(home, declared.Origin(), x.Pos())
	l.fn.syntax = min(l.fn.syntax+fn.syntax, math.MaxInt16)
	return func(e *evaluator, into []value) {
		frame := e.allocate(fn.slots)
		args(e, fn.arguments(frame))
		copy(into, e.call(fn, frame))
	}
}
