// Package gospv compiles built-ins, which are written in a subset of Go, to
// SPIR-V. It is a partial evaluator: whatever follows from the arguments that
// are known now is computed now, and only the rest becomes code.
//
// It works in three steps:
//
//   - lower*.go turn a function's syntax into closures, once for the process.
//     All that is outside the subset is found here, whatever the arguments.
//   - An evaluator runs the closures on symbolic values. Structs and arrays are
//     runs of scalars, so variables are plain slots, and a builder records what
//     cannot be folded as a body: SSA in nested regions.
//   - emit.go writes the live part of a body.
//
// docs/builtins.md describes the subset.
package gospv

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// Value is an argument or a result: a run-time id, or a constant that is known
// now. A builtin.Bool is an OpTypeBool (or 0 or 1), a Word a 32-bit integer and
// a Long a 64-bit one. A known result has its ID too.
type Value struct {
	ID    spv.ID
	Known bool
	Bits  uint64
}

// Memory writes the code of guest memory accesses. It may add blocks to f, and
// must be comparable. Payloads and addresses have 64 bits and values have 32.
type Memory interface {
	Load32(f *spv.Function, payload, address spv.ID) spv.ID
	Store(f *spv.Function, bytes int, payload, address, value spv.ID)
}

// WideMemory is a Memory that does builtin.LoadWords better than word by word.
type WideMemory interface {
	LoadWords(f *spv.Function, count int, payload, address spv.ID) []spv.ID
}

// SparseMemory is a Memory in which some bytes may be unbound.
type SparseMemory interface {
	Unbound(f *spv.Function, payload, address spv.ID) spv.ID
}

// Compiler compiles built-ins into one module. Different Compilers may be used
// concurrently.
type Compiler struct {
	module    *spv.Module
	bodies    bodies
	functions map[*body]*spv.Function
	tables    tables
	doubles   Doubles
	loops     bool
}

// New returns a Compiler that adds to m.
func New(m *spv.Module) *Compiler {
	return &Compiler{module: m, bodies: bodies{}, functions: map[*body]*spv.Function{}, tables: tables{starts: map[string]uint32{}}}
}

// Loops reports whether any code that was emitted has a loop.
func (c *Compiler) Loops() bool { return c.loops }

// failure is the panic that carries an error out of lowering or evaluation.
type failure struct{ err error }

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.err
	default:
		panic(caught)
	}
}

// Prepare does the work on r that is needed once for the process, and reports
// whether r keeps to the subset. Call does it too; doing it ahead of time, on
// any goroutine, takes it off the first translation.
func Prepare(r *builtin.Function) (err error) {
	defer catch(&err)
	lowerEntry(r)
	return nil
}

// bodyFor returns r's code for the arguments that are known, and the ids of the others.
func (c *Compiler) bodyFor(r *builtin.Function, mem Memory, payload spv.ID, args []Value) (b *body, ids []spv.ID) {
	reject := func(why string) { panic(failure{fmt.Errorf("%s.%s %s", r.Package, r.Name, why)}) }
	if len(args) != len(r.Params) {
		reject(fmt.Sprintf("takes %d arguments, not %d", len(r.Params), len(args)))
	}
	fn, memory := lowerEntry(r), Value{ID: payload}
	if r.Effect == builtin.Pure {
		mem, memory = nil, Value{Known: true}
	} else if mem == nil || payload == 0 {
		reject("needs a memory and a payload")
	}
	if fn.takesMemory {
		args = append([]Value{memory}, args...)
	}

	pattern := make([]bitRange, len(args))
	for i, arg := range args {
		all := fn.params[i].kind.mask()
		switch {
		case arg.Known:
			pattern[i] = exactly(arg.Bits & all)
		case arg.ID == 0:
			reject("has an argument that is neither known nor an id")
		default:
			pattern[i], ids = bitRange{may: all}, append(ids, arg.ID)
		}
	}
	key := specialisation{fn, mem, encode(pattern), true}
	b = c.bodies[key]
	if b == nil && mem == nil {
		b = pureBody(key, pattern)
		c.bodies[key] = b
	} else if b == nil {
		b = c.bodies.specialise(key, pattern)
	}
	if b.looksUp && c.tables.address == nil {
		reject("reads a table, and PlaceTables has not been called")
	}
	return b, ids
}

// Weight returns about how many instructions a driver makes of a Call with these
// arguments, once it has inlined everything. It emits nothing.
func (c *Compiler) Weight(r *builtin.Function, mem Memory, args []Value) (weight int, err error) {
	defer catch(&err)
	const anyPayload = 1
	b, _ := c.bodyFor(r, mem, anyPayload, args)
	return b.weight, nil
}

// Call appends a call of r to f's open block and returns its results; f may be
// in a later block afterwards. The payload is handed to mem's methods. Neither
// is looked at if r is Pure. After an error, nothing has been emitted.
func (c *Compiler) Call(f *spv.Function, r *builtin.Function, mem Memory, payload spv.ID, args []Value) (results []Value, err error) {
	defer catch(&err)
	b, ids := c.bodyFor(r, mem, payload, args)
	outputs := c.emitCall(f, b, ids, inlineLimit)
	results = make([]Value, len(b.results))
	for i, v := range b.results {
		switch in := &b.insts[v]; in.op {
		case opConstant:
			results[i] = Value{ID: c.constant(in.kind, in.must), Known: true, Bits: in.must}
		case opParam:
			results[i].ID = ids[in.number()]
		default:
			results[i].ID = outputs[b.output(v)]
		}
	}
	return results, nil
}
