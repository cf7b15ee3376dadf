package spirv

import (
	"cmp"
	"slices"

	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// The plan gives any graph the nested form that SPIR-V demands, and copies no
// code. A region is written where the last edge into it has been seen. If that
// place is also reached on the way to other regions, a guard tests a variable,
// "next", that says where control is going. The graphs of structured programs
// need no guard. A loop with several entries tests the same variable.

// Drivers have small fixed stacks for nesting (lavapipe's has 80 entries).
// Beyond these depths, guards take the place of nests.
const (
	maxNesting     = 24
	maxLoopNesting = 10
)

// regionID indexes layout.regions. Its order is that of the blocks.
type regionID int32

// region is a block, or where barriers are uneven the part of one up to a barrier.
type region struct {
	block  ir.BlockID
	values []ir.Value
	succs  []regionID
	preds  int
	loop   *loop // the innermost
	header bool  // of that loop
	named  bool  // edges into it set "next"

	// These serve the search for one loop's inner ones.
	number, within int  // in Tarjan's order; the edges into it from its own cycle
	backward       bool // one of those comes from a later region

	// What it defines can be used by the statements from..to, without a variable.
	from, to int32
}

type loop struct {
	parent  *loop
	depth   int
	headers []regionID
	members []regionID
	entries int        // edges from outside
	exits   []regionID // one for each edge that leaves
	// meets: this is the loop around everything, and each iteration ends in a barrier.
	meets bool
}

type statementKind uint8

const (
	wholeProgram statementKind = iota // body; the first statement
	runRegion
	takeEdge   // from region to target: sets phis, and "next"
	branchOn   // region's condition: body, or the other arm
	guardNext  // body, if "next" leads to target, which is in loop or in one inside it
	guardEntry // body, if this iteration of the loop began at target
	repeat     // body, as a loop
	breakLoop
	continueLoop
	endWave
)

// statement is a node of the program's tree, which is kept in preorder.
type statement struct {
	kind           statementKind
	negated        bool
	region, target regionID
	// Its body ends before middle, where any other arm begins. That ends before end.
	middle, end int32
	loop        *loop
}

type layout struct {
	arena      *arena.Arena
	regions    []region
	first      []regionID // of each block
	ended      regionID   // where waves wait for the rest of the group, or -1
	statements []statement
}

// plan lays f out. With uneven barriers, each wave runs to its next barrier or
// to its end in one iteration of an outer loop, which has the only host barrier.
func plan(f *ir.Func, unevenBarriers bool) *layout {
	l := &layout{arena: f.Arena, ended: -1}
	resumes := l.cut(f, unevenBarriers)
	root := &loop{members: arena.Make[regionID](f.Arena, len(l.regions))}
	for p := range l.regions {
		root.members[p] = regionID(p)
	}
	if unevenBarriers {
		l.findLoops(&loop{parent: root, depth: 1, headers: resumes, members: root.members, entries: 1, meets: true})
	} else {
		l.findLoops(root)
	}
	const usualStatements = 4 // for each region
	l.statements = arena.Room[statement](f.Arena, usualStatements*len(l.regions))
	l.nest(statement{kind: wholeProgram}, func() { l.drain([]arrival{{0, 1}}, root, 0, true) })
	return l
}

var barrierOps = ir.Ops(ir.Barrier)

// cut makes the regions, and returns those at which an iteration of the outer loop can start.
func (l *layout) cut(f *ir.Func, atBarriers bool) (resumes []regionID) {
	var barriers []ir.Value
	if atBarriers {
		barriers = f.Find(barrierOps)
	}
	resumes, l.regions = []regionID{0}, arena.Room[region](f.Arena, len(f.Blocks)+len(barriers)+1)
	l.first = ir.ByBlock[regionID](f)
	last := ir.ByBlock[regionID](f)
	for b := range f.Blocks {
		l.first[b] = regionID(len(l.regions))
		values, start := f.Blocks[b].Values, 0
		for ; len(barriers) > 0 && f.Nodes[barriers[0]].Block == ir.BlockID(b); barriers = barriers[1:] {
			end, next := start+slices.Index(values[start:], barriers[0]), regionID(len(l.regions)+1)
			l.regions = append(l.regions, region{block: ir.BlockID(b), values: values[start:end], succs: []regionID{next}})
			resumes, start = append(resumes, next), end+1
		}
		last[b] = regionID(len(l.regions))
		l.regions = append(l.regions, region{block: ir.BlockID(b), values: values[start:]})
	}
	for b := range f.Blocks {
		for _, succ := range f.Blocks[b].Succs {
			l.regions[last[b]].succs = arena.Append(l.arena, l.regions[last[b]].succs, l.first[succ])
			l.regions[l.first[succ]].preds++
		}
	}
	l.regions[0].preds = 1 // the launch
	if atBarriers {
		l.ended = regionID(len(l.regions))
		l.regions = append(l.regions, region{block: ir.NoBlock})
		resumes = append(resumes, l.ended)
	}
	return resumes
}

// findLoops finds the cycles that remain in a loop without the edges to its headers.
func (l *layout) findLoops(outer *loop) {
	for _, p := range outer.members {
		l.regions[p].loop, l.regions[p].number = outer, 0
	}
	for _, p := range outer.headers {
		l.regions[p].header, l.regions[p].named = true, len(outer.headers) > 1
	}
	for _, members := range l.cycles(outer) {
		inner := arena.Ptr(l.arena, loop{parent: outer, depth: outer.depth + 1, members: members})
		for _, p := range members {
			l.regions[p].loop, l.regions[p].within, l.regions[p].backward = inner, 0, false
		}
		for _, p := range members {
			for _, succ := range l.regions[p].succs {
				if to := &l.regions[succ]; to.loop == inner {
					to.within, to.backward = to.within+1, to.backward || succ <= p
				} else {
					inner.exits = arena.Append(l.arena, inner.exits, succ)
				}
			}
		}
		for _, p := range members {
			entries := l.regions[p].preds - l.regions[p].within
			inner.entries += entries
			if entries > 0 || l.regions[p].backward && inner.depth >= maxLoopNesting {
				inner.headers = arena.Append(l.arena, inner.headers, p)
			}
		}
		l.findLoops(inner)
	}
}

// cycles is Tarjan's search for strongly connected components.
func (l *layout) cycles(in *loop) (found [][]regionID) {
	const done = 1 << 30
	stack, visited := arena.Room[regionID](l.arena, len(in.members)), 0
	var visit func(p regionID) int
	visit = func(p regionID) int {
		visited++
		own, base := visited, len(stack)
		l.regions[p].number, stack = own, append(stack, p)
		low := own
		for _, succ := range l.regions[p].succs {
			if s := &l.regions[succ]; s.loop == in && !s.header {
				if s.number == 0 {
					low = min(low, visit(succ))
				}
				low = min(low, s.number)
			}
		}
		if low == own {
			component := stack[base:]
			for _, member := range component {
				l.regions[member].number = done
			}
			if len(component) > 1 || !l.regions[p].header && slices.Contains(l.regions[p].succs, p) {
				found = append(found, arena.Clone(l.arena, component))
				slices.Sort(found[len(found)-1])
			}
			stack = stack[:base]
		}
		return low
	}
	for _, p := range in.members {
		if l.regions[p].number == 0 {
			visit(p)
		}
	}
	return found
}

// arrival counts the edges that have been taken to a region that is yet to be
// written. Those into an inner loop count for its first header.
type arrival struct {
	target regionID
	edges  int
}

// inner returns the loop directly inside "in" that holds a region, or "in"
// itself, or nil if the region is outside.
func (l *layout) inner(in *loop, p regionID) *loop {
	at := l.regions[p].loop
	for at != nil && at != in && at.parent != in {
		at = at.parent
	}
	return at
}

func (l *layout) arrive(waiting []arrival, in *loop, more ...arrival) []arrival {
	for _, a := range more {
		if at := l.inner(in, a.target); at != nil && at != in {
			a.target = at.headers[0]
		}
		i, found := slices.BinarySearchFunc(waiting, a.target, func(w arrival, p regionID) int { return cmp.Compare(p, w.target) })
		if found {
			waiting[i].edges += a.edges
			continue
		}
		if len(waiting) > 0 { // the others have met company before
			l.name(in, waiting[0].target)
			l.name(in, a.target)
		}
		waiting = slices.Insert(arena.Grow(l.arena, waiting, 1), i, a)
	}
	return waiting
}

// name lets a guard tell a waiting region from others.
func (l *layout) name(in *loop, target regionID) {
	l.eachTarget(in, target, func(p regionID) { l.regions[p].named = true })
}

// leaves reports whether an edge to a region is a break or a continue.
func (l *layout) leaves(in *loop, p regionID) bool {
	at := l.inner(in, p)
	return at == nil || at == in && l.regions[p].header
}

func (l *layout) ready(in *loop, a arrival) bool {
	if l.leaves(in, a.target) {
		return !in.meets // there all waves run on to the barrier at the end
	}
	if at := l.inner(in, a.target); at != in {
		return a.edges == at.entries
	}
	return a.edges == l.regions[a.target].preds
}

// drain writes what can be written of the regions that are waiting, which are in
// descending order, and returns the rest.
func (l *layout) drain(waiting []arrival, in *loop, depth int, outermost bool) []arrival {
	for depth < maxNesting || outermost {
		i := len(waiting) - 1
		for i >= 0 && !l.ready(in, waiting[i]) {
			i--
		}
		if i < 0 {
			break
		}
		target := waiting[i].target
		if len(waiting) == 1 {
			waiting = l.enter(target, in, depth)
			continue
		}
		var rest []arrival
		l.nest(statement{kind: guardNext, target: target, loop: in}, func() { rest = l.drain(l.enter(target, in, depth+1), in, depth+1, false) })
		waiting = l.arrive(slices.Delete(waiting, i, i+1), in, rest...)
	}
	return waiting
}

// eachTarget yields what "next" may be on the way to a waiting region.
func (l *layout) eachTarget(in *loop, p regionID, do func(regionID)) {
	at := l.inner(in, p)
	if at == nil || at == in {
		do(p)
		return
	}
	for _, header := range at.headers {
		do(header)
	}
}

func (l *layout) write(s statement) (index int) {
	index = len(l.statements)
	s.middle, s.end = int32(index+1), int32(index+1)
	l.statements = arena.Append(l.arena, l.statements, s)
	return index
}

// nest writes a statement and its body.
func (l *layout) nest(s statement, body func()) (index int) {
	index = l.write(s)
	end := l.list(body)
	l.statements[index].middle, l.statements[index].end = end, end
	return index
}

// list writes the statements of a body or an arm, and returns where they end.
func (l *layout) list(write func()) (end int32) {
	start := int32(len(l.statements))
	write()
	end = int32(len(l.statements))
	for i := start; i < end; i = l.statements[i].end {
		if s := &l.statements[i]; s.kind == runRegion {
			l.regions[s.region].from, l.regions[s.region].to = i, end-1
		}
	}
	return end
}

// enter writes what an edge to a region leads to.
func (l *layout) enter(p regionID, in *loop, depth int) []arrival {
	switch at := l.inner(in, p); {
	case at == nil:
		l.write(statement{kind: breakLoop})
	case at != in:
		return l.writeLoop(at, depth+1)
	case l.regions[p].header:
		l.write(statement{kind: continueLoop, loop: in})
	default:
		return l.writeRegion(p, in, depth)
	}
	return nil
}

func (l *layout) writeLoop(this *loop, depth int) (waiting []arrival) {
	l.nest(statement{kind: repeat, loop: this}, func() { l.drain(l.writeHeaders(this, depth), this, depth, true) })
	for _, exit := range this.exits {
		waiting = l.arrive(waiting, this.parent, arrival{exit, 1})
	}
	return waiting
}

func (l *layout) writeHeaders(this *loop, depth int) (waiting []arrival) {
	if len(this.headers) == 1 {
		return l.writeRegion(this.headers[0], this, depth)
	}
	for _, header := range this.headers {
		rest := []arrival{{header, 1}}
		if header != l.ended {
			l.nest(statement{kind: guardEntry, target: header}, func() { rest = l.drain(l.writeRegion(header, this, depth+1), this, depth+1, false) })
		}
		waiting = l.arrive(waiting, this, rest...)
	}
	return waiting
}

func (l *layout) writeRegion(p regionID, in *loop, depth int) []arrival {
	edge := func(to regionID) []arrival {
		l.write(statement{kind: takeEdge, region: p, target: to})
		return l.arrive(nil, in, arrival{to, 1})
	}
	l.write(statement{kind: runRegion, region: p})
	succs := l.regions[p].succs
	switch {
	case len(succs) == 0 && l.ended >= 0:
		return edge(l.ended)
	case len(succs) == 0:
		l.write(statement{kind: endWave})
		return nil
	case len(succs) == 1:
		return edge(succs[0])
	}
	// After an arm that control never comes out of, the other needs no nest.
	s, first, second := statement{kind: branchOn, region: p}, succs[0], succs[1]
	if l.finality(in, second) > l.finality(in, first) {
		s.negated, first, second = true, second, first
	}
	var waiting, others []arrival
	branch := l.nest(s, func() { waiting = l.drain(edge(first), in, depth+1, false) })
	if len(waiting) == 0 {
		return edge(second)
	}
	end := l.list(func() { others = l.drain(edge(second), in, depth+1, false) })
	l.statements[branch].end = end
	if len(others) > len(waiting) {
		waiting, others = others, waiting
	}
	return l.arrive(waiting, in, others...)
}

func (l *layout) finality(in *loop, p regionID) int {
	switch {
	case l.inner(in, p) == nil:
		return 3
	case l.leaves(in, p):
		return 2
	case len(l.regions[p].succs) == 0:
		return 1
	}
	return 0
}
