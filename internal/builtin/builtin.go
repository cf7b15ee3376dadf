// Package builtin describes the built-in functions, which are written once, in a subset of
// Go, and run both natively and, compiled to SPIR-V, on a device.
package builtin

import "io/fs"

// Kind is the type of one flattened parameter or result. Structs and arrays
// are flattened field by field, in order. Signed integers and floats travel as
// their bits, zero-extended.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota
	Word      // 32 bits
	Long      // 64 bits
)

// Effect says what a built-in does to guest memory.
type Effect uint8

// The effects.
const (
	Pure Effect = iota
	Reads
	Writes
)

// Memory is guest memory as a built-in sees it. Addresses are aligned to the
// access. After an access to unmapped memory the work is a fault, but the
// built-in goes on: the load gives 0 and the store does nothing.
type Memory interface {
	Load32(address uint64) uint32
	// Unbound reports whether a byte is sparse memory with nothing behind it. It is never a fault.
	Unbound(address uint64) bool
	Store8(address uint64, value uint32)
	Store16(address uint64, value uint32)
	Store32(address uint64, value uint32)
}

// LoadWords reads 2, 4, 12 or 16 words, which a device does with one lookup and
// wide loads. The count must be a constant, and the address a multiple of 16,
// or of 8 for two words.
func LoadWords(m Memory, address uint64, count uint32) (words [16]uint32) {
	for i := range count {
		words[i] = m.Load32(address + uint64(4*i))
	}
	return words
}

// Function is an entry point: a function that the IR can call for each lane.
type Function struct {
	Package, Name   string
	Params, Results []Kind // without the Memory, which comes first unless Effect is Pure
	Effect          Effect
	// Run calls the function for each lane whose bit is set. in[i][lane] is
	// parameter i and out[i][lane] is result i; other lanes are left alone.
	Run func(m Memory, lanes uint64, in, out [][]uint64)
	// Source holds the function's text, for compiling it.
	Source *Source
}

// Source is the text of a package that is written in the subset.
type Source struct {
	Path    string    // the import path
	Files   fs.FS     // only those that are marked portable count
	Imports []*Source // the portable packages that they import
}

// Bit returns a Bool as it travels: 0 or 1.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
