//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/builtin"

// UnboundAt reports whether a texel that Load reads is in unbound sparse memory.
//
//wavelift:builtin
func UnboundAt(m builtin.Memory, op Op, s Shape, l Layout, at Texel) bool {
	address, inside := Locate(s, l, at)
	return inside && unbound(m, address, s.ElementBytes())
}

// UnboundInSample reports whether any texel that Sample reads is.
//
//wavelift:builtin
func UnboundInSample(m builtin.Memory, op Op, s Shape, p Sampler, l Layout, at Point) bool {
	found, taps := false, TapsOf(op, s, p, l, at)
	for n := uint32(0); n < taps.Count; n++ {
		texel, read := taps.Texel(l, n)
		address, _ := Locate(s, l, texel)
		found = found || read && unbound(m, address, s.ElementBytes())
	}
	return found
}

// UnboundInBuffer reports whether any byte that a buffer load reads is.
//
//wavelift:builtin
func UnboundInBuffer(m builtin.Memory, d [4]uint32, a BufferAccess) bool {
	found := false
	for dword := uint32(0); 4*dword < min(a.Bytes, 16); dword++ {
		address, inside := BufferOf(d).Locate(a, dword)
		found = found || inside && (m.Unbound(address) || m.Unbound(address+uint64(min(a.Bytes, 4)-1)))
	}
	return found
}

// unbound looks at both ends of an element, since one of 12 bytes may cross a page.
func unbound(m builtin.Memory, address uint64, bytes uint32) bool {
	return m.Unbound(address) || bytes == 12 && m.Unbound(address+8)
}
