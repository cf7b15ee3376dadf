//wavelift:portable

package softfloat

// CubeID is v_cubeid_f32: the face that a direction points at, 0.0 to 5.0.
//
//wavelift:builtin
func CubeID(x, y, z, mode uint32) uint32 {
	face := faceOf(x, y, z)
	var positive, negative uint32 = 0, 0x3f800000
	if face.alongZ {
		positive, negative = 0x40800000, 0x40a00000
	} else if face.alongY {
		positive, negative = 0x40000000, 0x40400000
	}
	if face.sign != 0 {
		return negative
	}
	return positive
}

// CubeSC is v_cubesc_f32: the s coordinate on that face, not yet divided.
//
//wavelift:builtin
func CubeSC(x, y, z, mode uint32) uint32 {
	f, face := single(mode), faceOf(x, y, z)
	s := z ^ face.sign ^ f.signBit()
	if face.alongZ {
		s = x ^ face.sign
	} else if face.alongY {
		s = x
	}
	return f.propagate(s, s)
}

// CubeTC is v_cubetc_f32: the t coordinate on that face, not yet divided.
//
//wavelift:builtin
func CubeTC(x, y, z, mode uint32) uint32 {
	f, face := single(mode), faceOf(x, y, z)
	t := y ^ f.signBit()
	if face.alongY {
		t = z ^ face.sign
	}
	return f.propagate(t, t)
}

// CubeMA is v_cubema_f32: twice the major coordinate.
//
//wavelift:builtin
func CubeMA(x, y, z, mode uint32) uint32 {
	f, major := single(mode), faceOf(x, y, z).major
	r := f.step(major, 1)
	if f.control.rounding == downward {
		r |= f.sign(major) // as if +0 were added
	}
	return f.propagate(r, major)
}

// cubeFace is the axis of a direction's greatest coordinate.
type cubeFace struct {
	alongY, alongZ bool
	major          uint32
	sign           uint32 // the sign bit, if major is below zero
}

// faceOf lets z win ties, then y. Denormals count as zero in every mode.
func faceOf(x, y, z uint32) cubeFace {
	f := single(0)
	sizeX, sizeY, sizeZ := f.abs(f.input(x)), f.abs(f.input(y)), f.abs(f.input(z))
	face := cubeFace{major: x}
	if !f.isNaN(z) && sizeZ >= max(sizeX, sizeY) {
		face = cubeFace{alongZ: true, major: z}
	} else if !f.isNaN(y) && sizeY >= sizeX {
		face = cubeFace{alongY: true, major: y}
	}
	face.sign = f.signed(f.belowZero(f.input(face.major)), 0)
	return face
}
