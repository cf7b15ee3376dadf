package ir

// SampleWords is how many arguments of a Sample follow its handle.
const SampleWords = 13

// SampleArgs are those arguments: floats, or integers in a load. What an
// instruction lacks is zero.
type SampleArgs[T any] struct {
	Coordinates [4]T // as a host takes them: a layer comes after the others
	Level       T    // or with derivatives a bias, or in a multisampled image the sample
	Gradients   [2][3]T
	Reference   T
	Refilters   T // if it is not 0, a result that is not finite is filtered again: see abi.Refilters
}

// Words lists the arguments.
func (a *SampleArgs[T]) Words() []T {
	words := append(a.Coordinates[:], a.Level)
	words = append(append(words, a.Gradients[0][:]...), a.Gradients[1][:]...)
	return append(words, a.Reference, a.Refilters)
}

// SampleArgsOf undoes Words.
func SampleArgsOf[T any](words []T) SampleArgs[T] {
	return SampleArgs[T]{[4]T(words), words[4], [2][3]T{[3]T(words[5:]), [3]T(words[8:])}, words[11], words[12]}
}

// SampleMode is the Imm of a Sample.
type SampleMode struct {
	Op      uint32 // a texture.Op
	Offsets [3]int8
}

// Imm is the mode as a node's immediate.
func (m SampleMode) Imm() uint64 {
	imm := uint64(m.Op)
	for i, offset := range m.Offsets {
		imm |= uint64(uint8(offset)) << (32 + 8*i)
	}
	return imm
}

// SampleMode unpacks the immediate of a Sample.
func (n *Node) SampleMode() SampleMode {
	return SampleMode{uint32(n.Imm), [3]int8{int8(n.Imm >> 32), int8(n.Imm >> 40), int8(n.Imm >> 48)}}
}

// TableField is a result of an ImageTable.
type TableField uint32

// The fields.
const (
	TableAddress  TableField = iota // on the device: a word for each entry, and then a 0
	TableCount                      // of entries, which may be fewer than were asked for
	TableComplete                   // 1 if all that were asked for have a handle
)
