//wavelift:portable

package texture

import "github.com/wavelift/wavelift/internal/amd/descriptor"

// A reference is the range of floats that equal a compare's reference. Denormals
// count as zero, and with a range that holds whether or not a host flushes them.
type reference struct{ least, most float32 }

func (e encoding) referenceOf(bits uint32) reference {
	const largestDenormal = 0x7fffff
	bits = e.clamp(bits)
	if bits&floatInfinity == 0 {
		return reference{asFloat(signBit | largestDenormal), asFloat(largestDenormal)}
	}
	return reference{asFloat(bits), asFloat(bits)}
}

// compare turns each channel into 1 or 0. DST_SEL then picks the depth's.
func (p Sampler) compare(e encoding, r reference, texel [4]uint32) [4]uint32 {
	var outcome [4]uint32
	for i, bits := range texel {
		value := asFloat(bits)
		if e.number() == unsigned {
			value = float32(bits)
		} else if e.number() == signed {
			value = float32(int32(bits))
		}
		if p.passes(r, value) {
			outcome[i] = floatOne
		}
	}
	return outcome
}

// Values of DEPTH_COMPARE_FUNC.
const (
	never = iota
	less
	equal
	lessOrEqual
	greater
	notEqual
	greaterOrEqual
)

func (p Sampler) passes(r reference, texel float32) bool {
	switch function := descriptor.SamplerCompare.Of(p); function {
	case never:
		return false
	case less:
		return r.most < texel
	case lessOrEqual:
		return r.least <= texel
	case greater:
		return r.least > texel
	case greaterOrEqual:
		return r.most >= texel
	case equal, notEqual:
		return (r.least <= texel && texel <= r.most) == (function == equal)
	}
	return true
}
