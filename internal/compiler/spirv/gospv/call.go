package gospv

import (
	"encoding/binary"
	"sync"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

const (
	// inlineLimit is the most instructions that a call may leave in its caller.
	inlineLimit = 96
	// trivialLimit is the most syntax that a function may have, with all that
	// it calls, to be inlined without a look at the outcome.
	trivialLimit = 64
)

// specialisation identifies a body.
type specialisation struct {
	fn      *function
	memory  Memory
	pattern string // the arguments that are known
	entry   bool   // floats come and go as their bits
}

func encode(pattern []bitRange) string {
	key := make([]byte, 0, 256)
	for _, arg := range pattern {
		if arg.known() {
			key = binary.AppendUvarint(append(key, 1), arg.must)
		} else {
			key = append(key, 0)
		}
	}
	return string(key)
}

// bodies are those that code may call. None changes once it is made.
type bodies map[specialisation]*body

// pureBodies serve every module of the process. Each is made apart from all
// others, so that no module depends on which were compiled before it.
var pureBodies = struct {
	sync.Mutex
	bodies
}{bodies: bodies{}}

const maxPureBodies = 512

func pureBody(key specialisation, pattern []bitRange) *body {
	pureBodies.Lock()
	b := pureBodies.bodies[key]
	pureBodies.Unlock()
	if b != nil {
		return b
	}
	b = bodies{}.specialise(key, pattern)
	pureBodies.Lock()
	defer pureBodies.Unlock()
	if len(pureBodies.bodies) == maxPureBodies {
		clear(pureBodies.bodies)
	}
	pureBodies.bodies[key] = b
	return b
}

// specialise returns the body of a function for the arguments that the pattern knows.
func (made bodies) specialise(key specialisation, pattern []bitRange) *body {
	if b := made[key]; b != nil {
		return b
	}
	e, fn := &evaluator{builder: newBuilder(), bodies: made}, key.fn
	e.memory = key.memory
	frame := e.allocate(fn.slots)
	for i, t := range fn.params {
		k := t.kind
		if key.entry {
			k = k.integer()
		}
		var arg value
		if pattern[i].known() {
			arg = e.constant(k, pattern[i].must)
		} else {
			arg = e.param(k)
		}
		if key.entry {
			arg = e.narrow(t, e.unary(spv.OpBitcast, t.kind, arg))
		}
		fn.arguments(frame)[i] = arg
	}
	results := e.inline(fn, frame)
	if key.entry {
		for i, t := range fn.results {
			results[i] = e.unary(spv.OpBitcast, t.kind.integer(), results[i])
		}
	}
	e.finish(results)
	made[key] = e.body
	return e.body
}

// inline runs a function in place, on a frame that holds its arguments.
func (e *evaluator) inline(fn *function, frame []value) []value {
	caller, vars := e.path, e.vars
	root := &path{region: e.region}
	e.run(root, frame)
	fn.body(e)
	e.land(root, fn.done)
	results := e.vars[:len(fn.results)]
	e.path, e.vars = caller, vars
	return results
}

// call inlines a function if that leaves little code, and else calls its specialisation.
func (e *evaluator) call(fn *function, frame []value) []value {
	if fn.syntax <= trivialLimit {
		return e.inline(fn, frame)
	}
	args := fn.arguments(frame)
	pattern := make([]bitRange, len(args))
	for i, arg := range args {
		pattern[i] = unknown(e.kindOf(arg))
		if e.at(arg).op == opConstant {
			pattern[i] = e.at(arg).bitRange
		}
	}
	key := specialisation{fn: fn, memory: e.memory, pattern: encode(pattern)}
	if e.bodies[key] == nil {
		start := e.mark()
		results := e.inline(fn, e.clone(frame))
		if e.spent.size-start.spent.size <= inlineLimit {
			return results
		}
		e.undo(start)
	}
	callee := e.bodies.specialise(key, pattern)

	var passed []value
	for i, arg := range args {
		if !pattern[i].known() {
			passed = append(passed, arg)
		}
	}
	call := e.append(operation{op: opCall}, bitRange{}, &detail{list: passed, callee: callee})
	e.spent.weight += callee.weight
	results := e.allocate(len(callee.results))
	for i, v := range callee.results {
		if in := &callee.insts[v]; in.op == opParam {
			results[i] = passed[in.number()]
		} else { // a constant, if the range says so
			results[i] = e.pure(opResult, in.kind, in.bitRange, value(callee.output(v)), call)
		}
	}
	return results
}
