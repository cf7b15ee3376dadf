package spv

import "math"

// Declare returns the id of a type (t is 0) or constant, declaring it if it is
// new. The other methods cover the common ones.
func (m *Module) Declare(op Op, t ID, operands ...ID) ID {
	hash := uint64(op)<<32 | uint64(t)
	for _, operand := range operands {
		hash = hash*0x1000_0000_01b3 + uint64(operand)
	}
	for key := hash & math.MaxInt64; ; key++ {
		d := m.declared.At(m.Arena, key)
		if d.id == 0 {
			d.start = uint32(len(m.declarations))
			d.id = m.DeclareNew(op, t, operands...)
			return d.id
		} else if m.declares(*d, op, t, operands) {
			return d.id
		}
	}
}

// declaration is a type or a constant, and where it starts in Module.declarations.
type declaration struct {
	id    ID
	start uint32
}

func (m *Module) declares(d declaration, op Op, t ID, operands []ID) bool {
	words := m.declarations[d.start:]
	first := 2
	if t != 0 {
		first++
	}
	if words[0] != uint32(first+len(operands))<<16|uint32(op) || t != 0 && ID(words[1]) != t {
		return false
	}
	for i, operand := range operands {
		if ID(words[first+i]) != operand {
			return false
		}
	}
	return true
}

// DeclareNew is Declare without sharing, for a type that will be decorated.
func (m *Module) DeclareNew(op Op, t ID, operands ...ID) ID {
	id := m.NewID()
	if t == 0 {
		m.add(&m.declarations, op, operands, id)
	} else {
		m.add(&m.declarations, op, operands, t, id)
	}
	return id
}

// Void returns the type of no value.
func (m *Module) Void() ID { return m.Declare(OpTypeVoid, 0) }

// Bool returns the boolean type.
func (m *Module) Bool() ID { return m.Declare(OpTypeBool, 0) }

var (
	intCapabilities   = map[int]Capability{8: CapabilityInt8, 16: CapabilityInt16, 64: CapabilityInt64}
	floatCapabilities = map[int]Capability{16: CapabilityFloat16, 64: CapabilityFloat64}
)

// Int returns the unsigned integer type of a width, and declares its capability.
func (m *Module) Int(bits int) ID {
	if m.ints[bits/8] == 0 {
		m.ints[bits/8] = m.Declare(OpTypeInt, 0, ID(bits), 0)
		if c, ok := intCapabilities[bits]; ok {
			m.Capability(c)
		}
	}
	return m.ints[bits/8]
}

// Float returns the float type of a width, and declares its capability.
func (m *Module) Float(bits int) ID {
	if m.floats[bits/8] == 0 {
		m.floats[bits/8] = m.Declare(OpTypeFloat, 0, ID(bits))
		if c, ok := floatCapabilities[bits]; ok {
			m.Capability(c)
		}
	}
	return m.floats[bits/8]
}

// Vector returns the type of n components.
func (m *Module) Vector(component ID, n int) ID { return m.Declare(OpTypeVector, 0, component, ID(n)) }

// Array returns the type of n elements, with no explicit layout.
func (m *Module) Array(element ID, n int) ID {
	return m.Declare(OpTypeArray, 0, element, m.U32(uint32(n)))
}

// StridedArray returns a new array type for a buffer. If n is 0, it is a
// run-time array.
func (m *Module) StridedArray(element ID, n int, stride uint32) ID {
	var id ID
	if n == 0 {
		id = m.DeclareNew(OpTypeRuntimeArray, 0, element)
	} else {
		id = m.DeclareNew(OpTypeArray, 0, element, m.U32(uint32(n)))
	}
	m.Decorate(id, DecorationArrayStride, stride)
	return id
}

// Struct returns the struct type of members, with no explicit layout.
func (m *Module) Struct(members ...ID) ID { return m.Declare(OpTypeStruct, 0, members...) }

// Member is a member of a block, at an offset in bytes.
type Member struct {
	Type   ID
	Offset uint32
}

// Block returns a new struct type for a buffer.
func (m *Module) Block(members ...Member) ID {
	types := make([]ID, len(members))
	for i, member := range members {
		types[i] = member.Type
	}
	id := m.DeclareNew(OpTypeStruct, 0, types...)
	m.Decorate(id, DecorationBlock)
	for i, member := range members {
		m.DecorateMember(id, uint32(i), DecorationOffset, member.Offset)
	}
	return id
}

// Pointer returns the type of a pointer to t.
func (m *Module) Pointer(class StorageClass, t ID) ID {
	if class == StorageClassPhysicalStorageBuffer {
		m.Capability(CapabilityPhysicalStorageBufferAddresses)
	}
	return m.Declare(OpTypePointer, 0, ID(class), t)
}

// Const returns the constant of an integer or float type that has these bits.
func (m *Module) Const(t ID, bits uint64) ID {
	if t == m.ints[8] || t == m.floats[8] {
		return m.Declare(OpConstant, t, ID(bits), ID(bits>>32))
	}
	return m.Declare(OpConstant, t, ID(bits))
}

// U32 returns a 32-bit integer constant.
func (m *Module) U32(v uint32) ID {
	if v < uint32(len(m.words)) && m.words[v] != 0 {
		return m.words[v]
	}
	return m.declareWord(v)
}

func (m *Module) declareWord(v uint32) ID {
	id := m.Declare(OpConstant, m.Int(32), ID(v))
	if v < uint32(len(m.words)) {
		m.words[v] = id
	}
	return id
}

// U64 returns a 64-bit integer constant.
func (m *Module) U64(v uint64) ID { return m.Const(m.Int(64), v) }

// F32 returns a 32-bit float constant.
func (m *Module) F32(v float32) ID { return m.Const(m.Float(32), uint64(math.Float32bits(v))) }

// F64 returns a 64-bit float constant.
func (m *Module) F64(v float64) ID { return m.Const(m.Float(64), math.Float64bits(v)) }

// Truth returns a boolean constant.
func (m *Module) Truth(v bool) ID {
	id, op := &m.truths[0], OpConstantFalse
	if v {
		id, op = &m.truths[1], OpConstantTrue
	}
	if *id == 0 {
		*id = m.Declare(op, m.Bool())
	}
	return *id
}

// Composite returns a constant vector, array or struct.
func (m *Module) Composite(t ID, parts ...ID) ID { return m.Declare(OpConstantComposite, t, parts...) }

// Null returns the zero of a type.
func (m *Module) Null(t ID) ID { return m.Declare(OpConstantNull, t) }

// Undef returns an undefined value of a type.
func (m *Module) Undef(t ID) ID { return m.Declare(OpUndef, t) }
