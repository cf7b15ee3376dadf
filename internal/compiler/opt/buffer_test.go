package opt

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// With constant operands the addressing folds to constants, which the CPU back end's own must equal.
func TestBuffersAreAddressedAsOnTheCPU(t *testing.T) {
	f := parse(t, "")
	s := (&optimiser{Program: Program{Func: f}}).inPlace()
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(name string, most uint32) uint32 { return rapid.Uint32Range(0, most).Draw(t, name) }
		var d [4]uint32
		d = descriptor.BufferStride.With(d, 4*upTo("stride", 8))
		d = descriptor.BufferRecords.With(d, upTo("records", 64))
		d = descriptor.BufferSwizzle.With(d, upTo("swizzle", 1))
		d = descriptor.BufferIndexStride.With(d, upTo("index stride", 3))
		d = descriptor.BufferCheck.With(d, upTo("check", 3))
		access := texture.BufferAccess{Index: upTo("index", 40), Offset: 4 * upTo("offset", 10), ScalarOffset: 4 * upTo("scalar offset", 4), Bytes: 4}
		var operands []ir.Value
		for _, word := range append(d[:], access.Index, access.Offset, access.ScalarOffset) {
			operands = append(operands, s.Word(word))
		}

		b := s.buffer(operands)
		wantAt, wantInside := texture.BufferOf(d).Locate(access, 0)
		if at, known := s.Constant(b.within(0)); !known || at != wantAt {
			t.Fatalf("the access is at %#x, want %#x", at, wantAt)
		}
		if inside, known := s.Constant(b.holds(4)); !known || (inside != 0) != wantInside {
			t.Fatalf("the range check gives %d, want %v", inside, wantInside)
		}
	})
}
