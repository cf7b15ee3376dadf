//wavelift:portable

package descriptor

// Field is a run of bits in one word of a descriptor. Each kind of descriptor has
// a type of its own for them, so that a field cannot be read from another kind.
type Field uint32

// A field is written as the sum of its word, its first bit and its width.
const (
	word = 1 << 16
	from = 1 << 8
	wide = 1
)

// Word is the index of the word that holds the field.
func (f Field) Word() uint32 { return uint32(f) >> 16 }

// Start is the field's lowest bit in that word.
func (f Field) Start() uint32 { return uint32(f) >> 8 & 31 }

// Width is the number of its bits.
func (f Field) Width() uint32 { return uint32(f) & 63 }

// Mask has those bits set.
func (f Field) Mask() uint32 { return (1<<f.Width() - 1) << f.Start() }

// In extracts the field from its word.
func (f Field) In(w uint32) uint32 { return w >> (f >> 8 & 31) & (1<<(f&63) - 1) }

// Into returns the field's word with a new value, of which it keeps the bits that fit.
func (f Field) Into(w, value uint32) uint32 { return w&^f.Mask() | value<<f.Start()&f.Mask() }

// SelectXYZW is the DST_SEL that leaves the channels in order.
const SelectXYZW = 4 | 5<<3 | 6<<6 | 7<<9
