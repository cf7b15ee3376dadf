//wavelift:portable

package texture

// bufferEncoding looks up the seven bits that a buffer's format has.
func bufferEncoding(format uint32) encoding { return encodings[format&127] }

// ElementBytes is the size of one element of a buffer format, or 0 if the
// format is invalid.
//
//wavelift:builtin
func ElementBytes(format uint32) uint32 { return bufferEncoding(format).bytes() }

// DecodeElement converts an element, whose bytes start at the low end of raw,
// to four components. selects holds DST_SEL_X to DST_SEL_W. Bytes of raw past
// the element are ignored.
//
//wavelift:builtin
func DecodeElement(format, selects uint32, raw [4]uint32) [4]uint32 {
	e := bufferEncoding(format)
	if e == 0 {
		return [4]uint32{}
	}
	return toShaderOrder(e.decode(raw), selects, e.one())
}

// EncodeElement is the inverse of DecodeElement. The instruction supplies the
// first channels components of value, and the others count as zero.
//
//wavelift:builtin
func EncodeElement(format, selects, channels uint32, value [4]uint32) [4]uint32 {
	for i := uint32(0); i < 4; i++ {
		if i >= channels {
			value[i] = 0
		}
	}
	e := bufferEncoding(format)
	return e.encode(toMemoryOrder(value, selects, e.one()))
}
