package spv

import "github.com/wavelift/wavelift/internal/compiler/arena"

// Function is a function under construction. Several may be written at a time.
type Function struct {
	Module *Module
	ID     ID
	Params []ID

	head       section // up to the last local variable
	body       section
	block      ID
	open       bool
	constructs []ID // the labels of those that are open, after that of the first block
}

// Function starts a function, with its first block open.
func (m *Module) Function(result ID, params ...ID) *Function {
	signature := m.Declare(OpTypeFunction, 0, append(append(make([]ID, 0, 16), result), params...)...)
	f := arena.Ptr(m.Arena, Function{Module: m, ID: m.NewID(), Params: arena.Make[ID](m.Arena, len(params)), block: m.NewID(), open: true})
	f.enter(f.block)
	f.Module.add(&f.head, OpFunction, nil, result, f.ID, ID(FunctionControlNone), signature)
	for i, t := range params {
		f.Params[i] = m.NewID()
		f.Module.add(&f.head, OpFunctionParameter, nil, t, f.Params[i])
	}
	f.Module.add(&f.head, OpLabel, nil, f.block)
	m.functions = arena.Append(m.Arena, m.functions, f)
	return f
}

// Local declares a variable that holds a t, and returns the pointer to it. A
// constant initializer takes effect once, when the function is entered.
func (f *Function) Local(t ID, initializer ...ID) ID {
	pointer, id := f.Module.Pointer(StorageClassFunction, t), f.Module.NewID()
	f.Module.add(&f.head, OpVariable, initializer, pointer, id, ID(StorageClassFunction))
	return id
}

// Op appends an instruction with a result of type t.
func (f *Function) Op(op Op, t ID, operands ...ID) ID {
	id := f.Module.NewID()
	f.Define(id, op, t, operands...)
	return id
}

// Define is Op for a result whose id was handed out earlier.
func (f *Function) Define(id ID, op Op, t ID, operands ...ID) {
	start, end := len(f.body), len(f.body)+3+len(operands)
	if end > cap(f.body) {
		f.Module.grow(&f.body, end-start)
	}
	f.body = f.body[:end]
	words := f.body[start:end]
	words[0], words[1], words[2] = uint32(end-start)<<16|uint32(op), uint32(t), uint32(id)
	fill(words[3:], operands)
}

// Exact is Op for float arithmetic that must not be contracted.
func (f *Function) Exact(op Op, t ID, operands ...ID) ID {
	id := f.Op(op, t, operands...)
	f.Module.Decorate(id, DecorationNoContraction)
	return id
}

// Do appends an instruction with no result.
func (f *Function) Do(op Op, operands ...ID) {
	fill(f.Module.begin(&f.body, op, len(operands)), operands)
	switch op {
	case OpBranch, OpBranchConditional, OpSwitch, OpReturn, OpReturnValue, OpUnreachable, OpKill, OpTerminateInvocation:
		f.open = false
	}
}

// Ext appends an instruction of GLSL.std.450.
func (f *Function) Ext(op GLSL, t ID, operands ...ID) ID {
	m := f.Module
	if m.glsl == 0 {
		m.glsl = m.NewID()
	}
	id := m.NewID()
	f.Module.add(&f.body, OpExtInst, operands, t, id, m.glsl, ID(op))
	return id
}

// ExactExt is Ext for float arithmetic that must not be contracted.
func (f *Function) ExactExt(op GLSL, t ID, operands ...ID) ID {
	id := f.Ext(op, t, operands...)
	f.Module.Decorate(id, DecorationNoContraction)
	return id
}

// Call calls a function whose result has type t.
func (f *Function) Call(t ID, callee *Function, args ...ID) ID {
	id := f.Module.NewID()
	f.Module.add(&f.body, OpFunctionCall, args, t, id, callee.ID)
	return id
}

// Reserve makes room for so many more words.
func (f *Function) Reserve(words int) { f.body = arena.Grow(f.Module.Arena, f.body, words) }

// Size returns how many words the function has so far.
func (f *Function) Size() int { return len(f.head) + len(f.body) }

// Label starts the block whose label is an id from NewID. If the current block
// is still open, it falls into the new one. An arm of a selection starts with Arm.
func (f *Function) Label(label ID) {
	f.Branch(label)
	f.Module.begin(&f.body, OpLabel, 1)[0] = uint32(label)
	f.block, f.open = label, true
}

// Block returns the label of the block that was started last.
func (f *Function) Block() ID { return f.block }

// Open reports whether the current block has not been ended.
func (f *Function) Open() bool { return f.open }

// Branch ends the current block with a jump, if it is still open.
func (f *Function) Branch(to ID) {
	if f.open {
		f.Do(OpBranch, to)
	}
}

// Return ends the current block by returning one value or none.
func (f *Function) Return(value ...ID) {
	if len(value) == 0 {
		f.Do(OpReturn)
	} else {
		f.Do(OpReturnValue, value...)
	}
}

// Phi is an OpPhi whose edges are filled in later.
type Phi struct {
	ID ID
	f  *Function
	at int // of the first edge in f.body
}

// Phi appends an OpPhi with room for a number of edges.
func (f *Function) Phi(t ID, edges int) Phi {
	id := f.Op(OpPhi, t)
	at := len(f.body)
	f.body[at-3] += uint32(2*edges) << 16
	f.body = append(f.body, make([]uint32, 2*edges)...)
	return Phi{id, f, at}
}

// Set says that edge i brings a value from a block.
func (p Phi) Set(i int, value, from ID) {
	p.f.body[p.at+2*i], p.f.body[p.at+2*i+1] = uint32(value), uint32(from)
}
