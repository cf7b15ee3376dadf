package gospv

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// sequence runs statements of which only the last may jump.
func sequence(steps []statement) statement {
	if len(steps) == 1 {
		return steps[0]
	}
	return func(e *evaluator) {
		for _, step := range steps {
			step(e)
		}
	}
}

func (l *lowering) block(list []ast.Stmt) statement {
	defer l.scope()()
	steps, before := make([]statement, len(list)), make([]*label, len(list))
	for i, s := range list {
		before[i] = l.label()
		steps[i] = l.statement(s, "")
	}
	return func(e *evaluator) {
		root := e.path
		for i, step := range steps {
			e.surface(root, before[i])
			step(e)
			if e.path == nil {
				return
			}
		}
	}
}

// statement lowers s, which may be nil, and may be labelled with a name.
func (l *lowering) statement(s ast.Stmt, name string) statement {
	switch s := s.(type) {
	case nil, *ast.EmptyStmt:
		return nothing
	case *ast.BlockStmt:
		return l.block(s.List)
	case *ast.LabeledStmt:
		return l.statement(s.Stmt, s.Label.Name)
	case *ast.DeclStmt:
		return l.declaration(s.Decl.(*ast.GenDecl))
	case *ast.ExprStmt:
		if call, ok := ast.Unparen(s.X).(*ast.CallExpr); ok {
			run := l.call(call)
			size := len(l.shape(call))
			return func(e *evaluator) { run(e, e.allocate(size)) }
		}
	case *ast.AssignStmt:
		if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
			return l.assignment(s.Lhs, s.Rhs)
		}
		return l.update(s.Lhs[0], s.Tok-token.ADD_ASSIGN+token.ADD, l.expression(s.Rhs[0]))
	case *ast.IncDecStmt:
		k, symbol, one := l.shape(s.X)[0].kind, token.ADD, uint64(1)
		if s.Tok == token.DEC {
			symbol = token.SUB
		}
		if k.isFloat() {
			one = floatBits(k, one)
		}
		return l.update(s.X, symbol, literal(k, one))
	case *ast.ReturnStmt:
		parts, size := l.list(s.Results, 0)
		set, done := store(0, size, assemble(parts)), l.fn.done
		return func(e *evaluator) {
			set(e)
			e.jump(done)
		}
	case *ast.BranchStmt:
		return l.branch(s)
	case *ast.IfStmt:
		return l.ifStatement(s)
	case *ast.SwitchStmt:
		return l.switchStatement(s, name)
	case *ast.ForStmt:
		return l.forStatement(s, name)
	case *ast.RangeStmt:
		return l.rangeStatement(s, name)
	}
	refuse(s, "this kind of statement")
	return nil
}

// store sets slots to a value, which may read them.
func store(slot, size int, a aggregate) statement {
	return func(e *evaluator) {
		values := e.allocate(size)
		a(e, values)
		copy(e.vars[slot:], values)
	}
}

func (l *lowering) declaration(decl *ast.GenDecl) statement {
	if decl.Tok != token.VAR {
		return nothing
	}
	var steps []statement
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		var names []ast.Expr
		for _, name := range spec.Names {
			names = append(names, name)
			if spec.Values == nil {
				slot, shape := l.declare(l.pkg.Info.Defs[name]), l.shape(name)
				steps = append(steps, func(e *evaluator) { e.zero(e.vars[slot:], shape) })
			}
		}
		if spec.Values != nil {
			steps = append(steps, l.assignment(names, spec.Values))
		}
	}
	return sequence(steps)
}

// destination lowers the left of an assignment, and declares it if it is new.
// It returns nil for the blank identifier.
func (l *lowering) destination(x ast.Expr) *place {
	if name, ok := ast.Unparen(x).(*ast.Ident); ok && name.Name == "_" {
		return nil
	} else if ok && l.pkg.Info.Defs[name] != nil {
		l.declare(l.pkg.Info.Defs[name])
	}
	p := l.place(x)
	if !p.inFrame() {
		refuse(x, "an assignment to a package's variable")
	}
	return &p
}

func (l *lowering) assignment(left, right []ast.Expr) statement {
	parts, size := l.list(right, 0)
	values := assemble(parts)
	var places []*place
	var starts []int
	start := 0
	for i, x := range left {
		if p := l.destination(x); p != nil {
			places, starts = append(places, p), append(starts, start)
		}
		if len(left) == len(right) {
			start += len(l.shape(right[i]))
		} else {
			start += len(shapeOf(l.typeOf(right[0]).(*types.Tuple).At(i).Type(), x.Pos()))
		}
	}
	if len(left) == 1 && len(places) == 1 && places[0].isSlot() {
		return store(places[0].offset, size, parts[0].fill)
	}
	return func(e *evaluator) {
		locations := make([]location, 0, 4)
		for _, p := range places {
			locations = append(locations, p.locate(e))
		}
		all := e.allocate(size)
		values(e, all)
		for i, at := range locations {
			at.write(e, all[starts[i]:][:len(places[i].shape)])
		}
	}
}

// update lowers x op= y.
func (l *lowering) update(x ast.Expr, symbol token.Token, y expression) statement {
	p := l.destination(x)
	op := operatorFor(symbol, p.shape[0])
	return func(e *evaluator) {
		at, v := p.locate(e), e.allocate(1)
		p.readAt(e, e.vars, at, v)
		v[0] = op(&e.builder, v[0], y(e))
		at.write(e, v)
	}
}

// target is a statement that break can leave, and continue too if it has a next.
type target struct {
	name       string
	done, next *label
}

func (l *lowering) branch(s *ast.BranchStmt) statement {
	for _, t := range slices.Backward(l.targets) {
		to := map[token.Token]*label{token.BREAK: t.done, token.CONTINUE: t.next}[s.Tok]
		if to != nil && (s.Label == nil || s.Label.Name == t.name) {
			return func(e *evaluator) { e.jump(to) }
		}
	}
	refuse(s, s.Tok.String())
	return nil
}

func (l *lowering) ifStatement(s *ast.IfStmt) statement {
	done := l.label()
	defer l.scope()()
	init, condition, then, otherwise := l.statement(s.Init, ""), l.expression(s.Cond), l.block(s.Body.List), l.statement(s.Else, "")
	return func(e *evaluator) {
		init(e)
		root, c := e.path, condition(e)
		if holds, ok := e.known(c); ok && holds != 0 {
			then(e)
			return
		}
		e.divert(c, then, done)
		if e.path != nil {
			otherwise(e)
		}
		e.land(root, done)
	}
}

func (l *lowering) switchStatement(s *ast.SwitchStmt, name string) statement {
	done := l.label()
	defer l.scope()()
	l.targets = append(l.targets, target{name: name, done: done})
	start, matches := l.statement(s.Init, ""), l.expression
	if s.Tag != nil {
		shape := l.shape(s.Tag)
		tag := slotPlace(l.reserve(len(shape)), l.typeOf(s.Tag), s.Tag)
		start = sequence([]statement{start, store(tag.offset, len(shape), l.aggregate(s.Tag))})
		matches = func(x ast.Expr) expression {
			if l.isBasic(x) {
				return apply(operatorFor(token.EQL, shape[0]), slotValue(tag.offset), l.expression(x))
			}
			return equality(shape, tag.read, l.aggregate(x))
		}
	}
	type clause struct {
		condition expression
		body      statement
	}
	var clauses []clause
	otherwise, between := statement(nothing), l.label()
	for _, c := range s.Body.List {
		c := c.(*ast.CaseClause)
		if c.List == nil {
			otherwise = l.block(c.Body)
			continue
		}
		condition := matches(c.List[0])
		for _, x := range c.List[1:] {
			condition = either(condition, matches(x), true)
		}
		clauses = append(clauses, clause{condition, l.block(c.Body)})
	}
	return func(e *evaluator) {
		start(e)
		root := e.path
		for i := 0; i < len(clauses) && e.path != nil; i++ {
			e.surface(root, between)
			e.divert(clauses[i].condition(e), clauses[i].body, done)
		}
		if e.path != nil {
			otherwise(e)
		}
		e.land(root, done)
	}
}

// openLoop starts a loop whose own variables have been declared.
func (l *lowering) openLoop(s ast.Stmt, name string, done *label) *loop {
	lp := &loop{at: s.Pos(), next: l.label(), again: l.label(), done: done}
	l.targets = append(l.targets, target{name, done, lp.next})
	l.fn.syntax += trivialLimit // it can unroll to any size
	return lp
}

func (l *lowering) forStatement(s *ast.ForStmt, name string) statement {
	done := l.label()
	defer l.scope()()
	init := l.statement(s.Init, "")
	lp := l.openLoop(s, name, done)
	if s.Cond != nil {
		lp.condition = l.expression(s.Cond)
	}
	lp.body, lp.post = l.block(s.Body.List), l.statement(s.Post, "")
	return sequence([]statement{init, lp.run})
}

// rangeStatement keeps the operand and a counter in slots of their own, since
// the body may change both the operand's variable and the key.
func (l *lowering) rangeStatement(s *ast.RangeStmt, name string) statement {
	done := l.label()
	defer l.scope()()
	shape := l.shape(s.X)
	operand := slotPlace(l.reserve(len(shape)), l.typeOf(s.X), s.X)
	keep, counter := store(operand.offset, len(shape), l.aggregate(s.X)), l.reserve(1)
	t, limit := scalars[types.Int], slotValue(operand.offset)
	if array, ok := operand.t.Underlying().(*types.Array); ok {
		limit = literal(word, uint64(array.Len()))
	} else {
		t = shape[0]
	}
	lp, count := l.openLoop(s, name, done), slotValue(counter)
	lp.condition = apply(operatorFor(token.LSS, t), count, limit)
	successor := apply(operatorFor(token.ADD, t), count, literal(t.kind, 1))
	lp.post = func(e *evaluator) { e.vars[counter] = successor(e) }

	var iteration []statement
	assign := func(x ast.Expr, source place) {
		if p := l.destination(x); p != nil {
			iteration = append(iteration, func(e *evaluator) {
				values := e.allocate(len(p.shape))
				source.read(e, values)
				p.locate(e).write(e, values)
			})
		}
	}
	if s.Value != nil {
		assign(s.Value, operand.indexed(count, s.Value))
	}
	if s.Key != nil {
		assign(s.Key, place{shape: []scalar{t}, offset: counter})
	}
	lp.body = sequence(append(iteration, l.block(s.Body.List)))
	return sequence([]statement{keep, func(e *evaluator) { e.vars[counter] = e.constant(t.kind, 0) }, lp.run})
}
