// Package spv builds SPIR-V 1.5 modules word by word.
//
// It keeps the sections in order and declares each type, constant, capability
// and extension once. It does not validate: that is spirv-val's job in tests.
// All integer types are unsigned, since opcodes carry the signedness. A Module
// is not safe for concurrent use.
package spv

import (
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/compiler/arena"
)

//go:generate go run ./gen

// ID names a type, value, label or function; 0 is none. A literal operand is
// converted to an ID too.
type ID uint32

const (
	magic   = 0x07230203
	version = 0x00010500
)

// section is a run of encoded instructions.
type section []uint32

// add appends one instruction, whose operands are head and then rest.
func (m *Module) add(s *section, op Op, rest []ID, head ...ID) {
	words := m.begin(s, op, len(head)+len(rest))
	fill(words, head)
	fill(words[len(head):], rest)
}

// begin appends an instruction, and returns the place of its operands.
func (m *Module) begin(s *section, op Op, operands int) []uint32 {
	start, end := len(*s), len(*s)+1+operands
	if end > cap(*s) {
		m.grow(s, end-start)
	}
	*s = (*s)[:end]
	words := (*s)[start:end]
	words[0] = uint32(end-start)<<16 | uint32(op)
	return words[1:]
}

func (m *Module) grow(s *section, words int) { *s = arena.Grow(m.Arena, *s, max(words, 128)) }

func fill(words []uint32, ids []ID) {
	words = words[:len(ids)]
	for i, id := range ids {
		words[i] = uint32(id)
	}
}

// text encodes a literal string.
func text(s string) []ID {
	words := make([]ID, len(s)/4+1)
	for i := range len(s) {
		words[i/4] |= ID(s[i]) << (i % 4 * 8)
	}
	return words
}

func literals(words []uint32) []ID {
	ids := make([]ID, len(words))
	for i, w := range words {
		ids[i] = ID(w)
	}
	return ids
}

type entryPoint struct {
	model    ExecutionModel
	function ID
	name     string
}

// Module is a module under construction.
type Module struct {
	// Arena, if set, holds all but the result of Words.
	Arena *arena.Arena

	last         ID
	capabilities []Capability
	extensions   []string
	glsl         ID
	entries      []entryPoint
	globals      []ID
	functions    []*Function

	modes, names, decorations, declarations section

	ints, floats [9]ID // by size in bytes
	truths       [2]ID
	words        [256]ID                // the smallest 32-bit constants
	declared     arena.Map[declaration] // by a hash
	recent       []result
}

// New returns an empty module with the Shader capability.
func New() *Module { return NewTemporary(nil, 16) }

// NewTemporary is New for a module in an arena, with room for so many types and constants.
func NewTemporary(a *arena.Arena, declarations int) *Module {
	const usualWords, usualCapabilities = 4, 16
	m := arena.Ptr(a, Module{Arena: a, capabilities: arena.Room[Capability](a, usualCapabilities)})
	m.Capability(CapabilityShader)
	m.declared.Reserve(a, declarations)
	m.grow(&m.declarations, usualWords*declarations)
	return m
}

// NewID returns a fresh id, for a label or for Function.Define.
func (m *Module) NewID() ID {
	m.last++
	return m.last
}

// Capability declares capabilities. PhysicalStorageBufferAddresses and
// VulkanMemoryModel also select their addressing and memory models.
func (m *Module) Capability(list ...Capability) {
	for _, c := range list {
		if !m.Has(c) {
			m.capabilities = append(m.capabilities, c)
		}
	}
}

// Has reports whether a capability has been declared.
func (m *Module) Has(c Capability) bool { return slices.Contains(m.capabilities, c) }

// Extension declares an extension.
func (m *Module) Extension(name string) {
	if !slices.Contains(m.extensions, name) {
		m.extensions = append(m.extensions, name)
	}
}

// Name gives an id a name for disassemblers.
func (m *Module) Name(target ID, name string) { m.add(&m.names, OpName, text(name), target) }

// Decorate decorates an id.
func (m *Module) Decorate(target ID, d Decoration, operands ...uint32) {
	m.add(&m.decorations, OpDecorate, literals(operands), target, ID(d))
}

// DecorateMember decorates a member of a struct type.
func (m *Module) DecorateMember(structure ID, member uint32, d Decoration, operands ...uint32) {
	m.add(&m.decorations, OpMemberDecorate, literals(operands), structure, ID(member), ID(d))
}

// Global declares a variable that holds a t, and returns the pointer to it. It
// joins the interface of every entry point.
func (m *Module) Global(class StorageClass, t ID, initializer ...ID) ID {
	pointer, id := m.Pointer(class, t), m.NewID()
	m.add(&m.declarations, OpVariable, initializer, pointer, id, ID(class))
	m.globals = append(m.globals, id)
	return id
}

// EntryPoint makes f an entry point.
func (m *Module) EntryPoint(model ExecutionModel, f *Function, name string) {
	m.entries = append(m.entries, entryPoint{model, f.ID, name})
}

// ExecutionMode sets a mode of the entry point f.
func (m *Module) ExecutionMode(f *Function, mode ExecutionMode, operands ...uint32) {
	m.add(&m.modes, OpExecutionMode, literals(operands), f.ID, ID(mode))
}

var recycled sync.Pool // of *section

// Recycle lets a later module use the storage of what Words returned. Fresh memory
// costs more to touch than a module does to copy.
func Recycle(words []uint32) { recycled.Put(new(section(words))) }

func newWords(capacity int) section {
	if old, ok := recycled.Get().(*section); ok {
		return slices.Grow((*old)[:0], capacity)
	}
	return make(section, 0, capacity)
}

// Words returns the finished module. Every block must have been ended.
func (m *Module) Words() []uint32 {
	const preamble, framing = 256, 1 // room for what is encoded here
	size := preamble + len(m.globals) + len(m.modes) + len(m.names) + len(m.decorations) + len(m.declarations)
	for _, f := range m.functions {
		size += len(f.head) + len(f.body) + framing
	}
	out := append(newWords(size), magic, version, 0, uint32(m.last)+1, 0)
	for _, c := range m.capabilities {
		m.add(&out, OpCapability, nil, ID(c))
	}
	for _, name := range m.extensions {
		m.add(&out, OpExtension, text(name))
	}
	if m.glsl != 0 {
		m.add(&out, OpExtInstImport, text("GLSL.std.450"), m.glsl)
	}
	addressing, model := AddressingModelLogical, MemoryModelGLSL450
	if m.Has(CapabilityPhysicalStorageBufferAddresses) {
		addressing = AddressingModelPhysicalStorageBuffer64
	}
	if m.Has(CapabilityVulkanMemoryModel) {
		model = MemoryModelVulkan
	}
	m.add(&out, OpMemoryModel, nil, ID(addressing), ID(model))
	for _, e := range m.entries {
		m.add(&out, OpEntryPoint, append(text(e.name), m.globals...), ID(e.model), e.function)
	}
	for _, s := range []section{m.modes, m.names, m.decorations, m.declarations} {
		out = append(out, s...)
	}
	for _, f := range m.functions {
		out = append(append(out, f.head...), f.body...)
		m.add(&out, OpFunctionEnd, nil)
	}
	return out
}
