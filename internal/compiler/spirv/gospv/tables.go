package gospv

import (
	"encoding/binary"

	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// tables are the constant arrays that the code indexes as it runs. They lie in
// device memory: a driver copies a private array for every invocation, or turns
// each read into a ladder of branches.
type tables struct {
	address func(f *spv.Function) spv.ID
	words   []uint32
	starts  map[string]uint32 // by content
}

// PlaceTables says how code finds the 64-bit device address of the words that
// Tables will return. It must come before any Call that needs a table.
func (c *Compiler) PlaceTables(address func(f *spv.Function) spv.ID) { c.tables.address = address }

// Tables returns the constants that the emitted code reads. Most code has none.
func (c *Compiler) Tables() []uint32 { return c.tables.words }

// add returns the offset of a table in bytes.
func (t *tables) add(words []uint32) uint32 {
	var content []byte
	for _, word := range words {
		content = binary.LittleEndian.AppendUint32(content, word)
	}
	start, ok := t.starts[string(content)]
	if !ok {
		start = uint32(4 * len(t.words))
		t.starts[string(content)], t.words = start, append(t.words, words...)
	}
	return start
}

func (w *emitter) lookUp(in *inst) spv.ID {
	f, m := w.f, w.module
	u32, u64 := m.Int(32), m.Int(64)
	words := make([]uint32, len(in.list))
	for i, v := range in.list {
		words[i] = uint32(w.insts[v].must)
	}
	offset := f.Op(spv.OpIAdd, u32, f.Op(spv.OpShiftLeftLogical, u32, w.id(in.args[0]), m.U32(2)), m.U32(w.tables.add(words)))
	address := f.Op(spv.OpIAdd, u64, w.tables.address(f), f.Op(spv.OpUConvert, u64, offset))
	pointer := f.Op(spv.OpConvertUToPtr, m.Pointer(spv.StorageClassPhysicalStorageBuffer, u32), address)
	return f.Op(spv.OpLoad, u32, pointer, spv.ID(spv.MemoryAccessAligned), 4)
}
