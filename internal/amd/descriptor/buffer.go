//wavelift:portable

package descriptor

// BufferField is a field of a buffer descriptor, or V#.
type BufferField Field

// The fields of a buffer descriptor.
const (
	BufferBaseLow       BufferField = 0*word + 0*from + 32*wide
	BufferBaseHigh      BufferField = 1*word + 0*from + 16*wide
	BufferStride        BufferField = 1*word + 16*from + 14*wide
	BufferCacheSwizzle  BufferField = 1*word + 30*from + 1*wide
	BufferSwizzle       BufferField = 1*word + 31*from + 1*wide
	BufferRecords       BufferField = 2*word + 0*from + 32*wide
	BufferSelects       BufferField = 3*word + 0*from + 12*wide // DST_SEL
	BufferFormat        BufferField = 3*word + 12*from + 7*wide
	BufferIndexStride   BufferField = 3*word + 21*from + 2*wide
	BufferAddLane       BufferField = 3*word + 23*from + 1*wide // ADD_TID_ENABLE
	BufferResourceLevel BufferField = 3*word + 24*from + 1*wide
	BufferNoAlloc       BufferField = 3*word + 26*from + 2*wide
	BufferCheck         BufferField = 3*word + 28*from + 2*wide // OOB_SELECT
	BufferType          BufferField = 3*word + 30*from + 2*wide
)

// Of returns the field's value.
func (f BufferField) Of(d [4]uint32) uint32 { return Field(f).In(d[f>>16]) }

// With returns the descriptor with a new value in the field.
func (f BufferField) With(d [4]uint32, value uint32) [4]uint32 {
	d[f>>16] = Field(f).Into(d[f>>16], value)
	return d
}

// The values of BufferCheck, which chooses the range check.
const (
	CheckIndexAndStride = iota
	CheckIndex
	CheckNotEmpty
	CheckOffset
)

// RawBufferWord is word 3 of a buffer that has no format, and checks the offset in bytes.
const RawBufferWord = CheckOffset << 28

// BufferBase returns the buffer's address.
func BufferBase(d [4]uint32) uint64 {
	return uint64(BufferBaseLow.Of(d)) | uint64(BufferBaseHigh.Of(d))<<32
}
