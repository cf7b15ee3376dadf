package gospv

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/portable"
)

// Lowered code is never changed, so all translations share it.
type (
	statement  func(e *evaluator)
	expression func(e *evaluator) value
	// aggregate is an expression of any type, or a list of them.
	aggregate func(e *evaluator, into []value)
)

func nothing(*evaluator) {}

// function is a lowered function. Its frame holds its results, its parameters
// and its variables, one slot for each scalar. A builtin.Memory is its payload.
type function struct {
	results, params []scalar
	takesMemory     bool
	slots           int
	syntax          int // expressions, with those of its callees
	body            statement
	done            *label
}

func (fn *function) arguments(frame []value) []value {
	return frame[len(fn.results):][:len(fn.params)]
}

// lowered holds what has been lowered in this process. Lowering, and all use of
// package portable, runs under its lock.
var lowered = struct {
	sync.Mutex
	entries   sync.Map                  // *builtin.Function → *function; needs no lock
	functions map[*types.Func]*function // nil while it is being lowered
	tables    map[*types.Var][]uint64
	shapes    map[types.Type][]scalar
}{
	functions: map[*types.Func]*function{},
	tables:    map[*types.Var][]uint64{},
	shapes:    map[types.Type][]scalar{},
}

func fail(at token.Pos, format string, args ...any) {
	panic(failure{portable.Errorf(at, format, args...)})
}

func refuse(node ast.Node, what string) { fail(node.Pos(), "%s is outside the portable subset", what) }

var builtinKinds = [...]builtin.Kind{boolean: builtin.Bool, word: builtin.Word, long: builtin.Long}

func matches(shape []scalar, kinds []builtin.Kind) bool {
	return slices.EqualFunc(shape, kinds, func(t scalar, k builtin.Kind) bool { return builtinKinds[t.kind.integer()] == k })
}

func lowerEntry(r *builtin.Function) *function {
	if fn, ok := lowered.entries.Load(r); ok {
		return fn.(*function)
	}
	if r.Source == nil {
		panic(failure{fmt.Errorf("%s.%s has no source", r.Package, r.Name)})
	}
	lowered.Lock()
	defer lowered.Unlock()
	pkg, err := portable.Load(r.Source)
	if err != nil {
		panic(failure{err})
	}
	object, ok := pkg.Types.Scope().Lookup(r.Name).(*types.Func)
	if !ok {
		panic(failure{fmt.Errorf("%s has no portable function %s", r.Source.Path, r.Name)})
	}
	fn := lowerFunction(pkg, object, object.Pos())
	params := fn.params
	if fn.takesMemory {
		params = params[1:]
	}
	effect, err := pkg.Effect(object)
	if err != nil {
		panic(failure{err})
	}
	if !matches(params, r.Params) || !matches(fn.results, r.Results) || effect > r.Effect {
		fail(object.Pos(), "%s is not as its Function describes it: run go generate", r.Name)
	}
	lowered.entries.Store(r, fn)
	return fn
}

// lowering is the state while one function is lowered.
type lowering struct {
	pkg     *portable.Package
	fn      *function
	slots   map[types.Object]int
	top     int      // slots in scope
	targets []target // the statements that can be left, innermost last
}

func lowerFunction(pkg *portable.Package, object *types.Func, use token.Pos) *function {
	if fn, seen := lowered.functions[object]; fn != nil {
		return fn
	} else if seen {
		fail(use, "recursion (of %s) is outside the portable subset", object.Name())
	}
	lowered.functions[object] = nil
	defer func() {
		if lowered.functions[object] == nil {
			delete(lowered.functions, object)
		}
	}()

	decl, err := pkg.Function(object)
	if err != nil {
		panic(failure{err})
	} else if decl == nil {
		fail(use, "%s has no portable body", object.Name())
	}
	signature := decl.Signature
	if signature.TypeParams() != nil || signature.RecvTypeParams() != nil {
		refuse(decl.Body, "a generic function")
	}
	fn := &function{takesMemory: signature.Params().Len() > 0 && portable.IsMemory(signature.Params().At(0).Type())}
	l := &lowering{pkg: pkg, fn: fn, slots: map[types.Object]int{}}
	var steps []statement
	for v := range signature.Results().Variables() {
		slot, shape := l.declare(v), shapeOf(v.Type(), v.Pos())
		fn.results = append(fn.results, shape...)
		if v.Name() != "" {
			steps = append(steps, func(e *evaluator) { e.zero(e.vars[slot:], shape) })
		}
	}
	fn.done = l.label()
	params := slices.Collect(signature.Params().Variables())
	if signature.Recv() != nil {
		params = slices.Insert(params, 0, signature.Recv())
	}
	for _, v := range params {
		l.declare(v)
		fn.params = append(fn.params, shapeOf(v.Type(), v.Pos())...)
	}
	fn.body = sequence(append(steps, l.block(decl.Body.List)))
	lowered.functions[object] = fn
	return fn
}

// lowerTable returns the bits of a package's variable.
func lowerTable(pkg *portable.Package, v *types.Var, use token.Pos) []uint64 {
	if table, ok := lowered.tables[v]; ok {
		return table
	}
	initializer := pkg.Initializer(v)
	if initializer == nil {
		fail(use, "the table %s needs an initializer of its own", v.Name())
	}
	l := &lowering{pkg: pkg, fn: &function{}}
	e := &evaluator{builder: newBuilder(), bodies: bodies{}}
	values := make([]value, len(shapeOf(v.Type(), v.Pos())))
	l.aggregate(initializer)(e, values)
	table := make([]uint64, len(values))
	for i, element := range values {
		var ok bool
		table[i], ok = e.known(element)
		if !ok {
			fail(v.Pos(), "the table %s is not constant", v.Name())
		}
	}
	lowered.tables[v] = table
	return table
}

// reserve takes n slots until the scope ends.
func (l *lowering) reserve(n int) int {
	l.top += n
	l.fn.slots = max(l.fn.slots, l.top)
	return l.top - n
}

func (l *lowering) declare(v types.Object) int {
	l.slots[v] = l.reserve(len(shapeOf(v.Type(), v.Pos())))
	return l.slots[v]
}

// scope opens a scope and returns what closes it.
func (l *lowering) scope() func() {
	top, targets := l.top, l.targets
	return func() { l.top, l.targets = top, targets }
}

func (l *lowering) label() *label { return &label{live: l.top} }

var scalars = map[types.BasicKind]scalar{
	types.Bool:    {kind: boolean},
	types.Uint8:   {word, false, 24},
	types.Int8:    {word, true, 24},
	types.Uint16:  {word, false, 16},
	types.Int16:   {word, true, 16},
	types.Uint32:  {kind: word},
	types.Int32:   {kind: word, signed: true},
	types.Uint:    {kind: word},
	types.Int:     {kind: word, signed: true},
	types.Uint64:  {kind: long},
	types.Int64:   {kind: long, signed: true},
	types.Float32: {kind: single},
	types.Float64: {kind: double},
}

// shapeLimit bounds the scalars of a type: an array must fit one SPIR-V instruction.
const shapeLimit = 1 << 15

// shapeOf flattens a type.
func shapeOf(t types.Type, at token.Pos) []scalar {
	shape, ok := lowered.shapes[t]
	if ok {
		return shape
	}
	switch u := types.Default(t).Underlying().(type) {
	case *types.Basic:
		shape = []scalar{scalars[u.Kind()]}
		ok = shape[0].kind != void
	case *types.Interface:
		shape, ok = []scalar{{kind: long}}, portable.IsMemory(t)
	case *types.Array:
		element := shapeOf(u.Elem(), at)
		if u.Len()*int64(len(element)) > shapeLimit {
			fail(at, "the type %v has more than %d scalars", t, shapeLimit)
		}
		shape, ok = slices.Repeat(element, int(u.Len())), true
	case *types.Struct:
		for field := range u.Fields() {
			shape = append(shape, shapeOf(field.Type(), field.Pos())...)
		}
		ok = true
	case *types.Tuple:
		for v := range u.Variables() {
			shape = append(shape, shapeOf(v.Type(), at)...)
		}
		ok = true
	}
	if !ok {
		fail(at, "the type %v is outside the portable subset", t)
	}
	lowered.shapes[t] = shape
	return shape
}

func (l *lowering) typeOf(x ast.Expr) types.Type { return l.pkg.Info.TypeOf(x) }
func (l *lowering) shape(x ast.Expr) []scalar    { return shapeOf(l.typeOf(x), x.Pos()) }

func (b *builder) zero(into []value, shape []scalar) {
	for i, t := range shape {
		if i > 0 && t.kind == shape[i-1].kind {
			into[i] = into[i-1]
		} else {
			into[i] = b.constant(t.kind, 0)
		}
	}
}
