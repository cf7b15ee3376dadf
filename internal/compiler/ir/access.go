package ir

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
)

// Space is where a memory access goes, and so what its address is.
type Space uint8

// The spaces.
const (
	Global  Space = iota // an I64, cut to 48 bits; a fault if it is not mapped
	Buffer               // four descriptor words, index, offset and scalar offset
	LDS                  // an I32, within the workgroup's LDS
	Scratch              // an I32, within the lane's scratch
	Device               // an I64 device address, already checked
)

func (s Space) String() string { return [...]string{"global", "buffer", "lds", "scratch", "device"}[s] }

// AddressArgs is how many arguments an address takes.
func (s Space) AddressArgs() int {
	if s == Buffer {
		return 7
	}
	return 1
}

// AccessFlags qualify an access.
type AccessFlags uint8

// The flags.
const (
	Coherent AccessFlags = 1 << iota // the load sees other waves' stores
	Scalar                           // through the scalar cache, which does not see this dispatch's stores
	Whole                            // a Buffer access is range-checked as one, not dword by dword
	Marks                            // a Device store or atomic marks its page as dirty
)

var accessFlagNames = []string{"coherent", "scalar", "whole", "marks"}

// Access describes a Load, Store or Atomic. Loads of up to 4 bytes give a
// zero-extended I32, and wider ones a Tuple of I32. In LDS and Scratch only
// atomics are wider than 4 bytes.
type Access struct {
	Space  Space
	Bytes  uint8 // 1, 2, 4, 8, 12 or 16
	Align  uint8 // a power of two that divides the address; 0 promises nothing
	Flags  AccessFlags
	Update atomic.Op // of an Atomic
}

// Dwords is how many values the access carries.
func (a Access) Dwords() int { return (int(a.Bytes) + 3) / 4 }

// Imm is the access as a node's immediate.
func (a Access) Imm() uint64 {
	return uint64(a.Space) | uint64(a.Bytes)<<8 | uint64(a.Align)<<16 | uint64(a.Flags)<<24 | uint64(a.Update)<<32
}

// Access unpacks the immediate of a Load, Store or Atomic.
func (n *Node) Access() Access {
	return Access{Space(n.Imm), uint8(n.Imm >> 8), uint8(n.Imm >> 16), AccessFlags(n.Imm >> 24), atomic.Op(n.Imm >> 32)}
}

// IsAccess reports whether n is a Load, Store or Atomic.
func (n *Node) IsAccess() bool { return n.Op == Load || n.Op == Store || n.Op == Atomic }

// Split takes the arguments of an access apart.
func (a Access) Split(args []Value) (predicate Value, address, data []Value) {
	n := 1 + a.Space.AddressArgs()
	return args[0], args[1:n], args[n:]
}

func (a Access) String() string {
	text := fmt.Sprintf("%v.%d", a.Space, a.Bytes)
	if a.Align > 1 {
		text += fmt.Sprintf(".align%d", a.Align)
	}
	for i, name := range accessFlagNames {
		if a.Flags>>i&1 != 0 {
			text += "." + name
		}
	}
	return text
}
