//wavelift:portable

package descriptor

// BVHField is a field of the descriptor of a bounding volume hierarchy.
type BVHField Field

// The fields of the descriptor of a bounding volume hierarchy.
const (
	BVHBaseLow      BVHField = 0*word + 0*from + 32*wide // in units of 256 bytes
	BVHBaseHigh     BVHField = 1*word + 0*from + 8*wide
	BVHBoxGrowth    BVHField = 1*word + 23*from + 8*wide
	BVHBoxSort      BVHField = 1*word + 31*from + 1*wide
	BVHSizeLow      BVHField = 2*word + 0*from + 32*wide // in nodes of 64 bytes, less 1
	BVHSizeHigh     BVHField = 3*word + 0*from + 10*wide
	BVHBarycentrics BVHField = 3*word + 24*from + 1*wide // TRIANGLE_RETURN_MODE
	BVHType         BVHField = 3*word + 28*from + 4*wide
)

// Of returns the field's value.
func (f BVHField) Of(d [4]uint32) uint32 { return Field(f).In(d[f>>16]) }

// IsSet reports whether the field's value is not 0.
func (f BVHField) IsSet(d [4]uint32) bool { return d[f>>16]&Field(f).Mask() != 0 }
