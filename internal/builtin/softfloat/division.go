//wavelift:portable

package softfloat

// The manual's pseudocode for these instructions does not make LLVM's division
// come out right. The rules here are those that AMD's rocjitsu measured.

// divisionLimits says when a format's division is scaled, and by how much.
type divisionLimits struct {
	bias     int32
	distance int32 // exponents this far apart put the quotient at risk
	tiny     int32 // the numerator's last field at which the remainder may underflow
	scale    int32
}

func limits32() divisionLimits { return divisionLimits{bias: 127, distance: 96, tiny: 24, scale: 64} }
func limits64() divisionLimits {
	return divisionLimits{bias: bias64, distance: 768, tiny: 53, scale: 128}
}

// before gives the exponent that scales one operand, from the exponent fields
// of both, and whether only one of the two is scaled.
func (l divisionLimits) before(isDenominator bool, denominator, numerator int32) (exponent int32, uneven bool) {
	large, small := numerator-denominator >= l.distance, denominator-numerator >= l.distance
	hugeDenominator := denominator >= 2*l.bias-1
	switch {
	case large:
		exponent = l.scale * int32(bit(isDenominator))
	case hugeDenominator:
		exponent = -l.scale * int32(bit(isDenominator || !small))
	case small:
		exponent = l.scale * int32(bit(!isDenominator))
	case denominator == 0 || numerator <= l.tiny:
		exponent = l.scale
	}
	return exponent, large || small
}

// after gives the exponent that undoes an uneven scaling of the quotient.
func (l divisionLimits) after(uneven bool, quotient int32) int32 {
	exponent := l.scale * int32(bit(uneven))
	if quotient <= l.bias {
		exponent = -exponent
	}
	return exponent
}

// DivScale32 is v_div_scale_f32.
//
//wavelift:builtin
func DivScale32(value, denominator, numerator, mode uint32) (result uint32, flag bool) {
	f := single(mode)
	value, denominator, numerator = f.input(value), f.input(denominator), f.input(numerator)
	exponent, flag := limits32().before(value == denominator, f.field(denominator), f.field(numerator))
	result = f.ldexp(value, exponent)
	if f.isZero(denominator) || f.isZero(numerator) {
		result = f.invalid()
	}
	return result, flag
}

// DivScale64 is v_div_scale_f64.
//
//wavelift:builtin
func DivScale64(value, denominator, numerator uint64, mode uint32) (result uint64, flag bool) {
	d := double(mode)
	value, denominator, numerator = d.input(value), d.input(denominator), d.input(numerator)
	exponent, flag := limits64().before(value == denominator, field64(denominator), field64(numerator))
	result = d.ldexp(value, exponent)
	if isZero64(denominator) || isZero64(numerator) {
		result = invalid64
	}
	return result, flag
}

// DivFmas32 is v_div_fmas_f32, which keeps denormal operands in every mode.
//
//wavelift:builtin
func DivFmas32(a, b, c uint32, flag bool, mode uint32) uint32 {
	f := single(mode)
	f.control.keepInputs = true
	return f.fma(a, b, c, limits32().after(flag, f.field(c)))
}

// DivFmas64 is v_div_fmas_f64, which keeps denormal operands in every mode.
//
//wavelift:builtin
func DivFmas64(a, b, c uint64, flag bool, mode uint32) uint64 {
	return double(mode).fma(a, b, c, limits64().after(flag, field64(c)))
}

// DivFixup16 is v_div_fixup_f16.
//
//wavelift:builtin
func DivFixup16(quotient, denominator, numerator, mode uint32) uint32 {
	return half(mode).fixup(quotient, denominator, numerator)
}

// DivFixup32 is v_div_fixup_f32.
//
//wavelift:builtin
func DivFixup32(quotient, denominator, numerator, mode uint32) uint32 {
	return single(mode).fixup(quotient, denominator, numerator)
}

// DivFixup64 is v_div_fixup_f64.
//
//wavelift:builtin
func DivFixup64(quotient, denominator, numerator uint64, mode uint32) uint64 {
	return double(mode).fixup(quotient, denominator, numerator)
}

func (f format) fixup(quotient, denominator, numerator uint32) uint32 {
	denominator, numerator = f.input(denominator), f.input(numerator)
	negative := f.negative(denominator ^ numerator)
	r := min(f.abs(quotient), f.largest(negative))
	// An f16 quotient is worked out in f32, so its underflow needs no repair.
	if f.signBit() == 1<<31 && f.field(denominator)-f.field(numerator) > f.bias+int32(f.fraction) {
		r = bit(f.control.keepResults && f.control.rounding.away(negative))
	}
	infinite, zero := f.isZero(denominator) || f.isInf(numerator), f.isInf(denominator) || f.isZero(numerator)
	if infinite {
		r = f.infinity()
	} else if zero {
		r = 0
	}
	r = f.signed(negative, r)
	if infinite && zero {
		r = f.invalid()
	}
	f.control.ieee = true // NaNs come out quiet in every mode
	return f.propagate(f.propagate(r, denominator), numerator)
}

func (d double) fixup(quotient, denominator, numerator uint64) uint64 {
	c := d.control()
	denominator, numerator = d.input(denominator), d.input(numerator)
	negative := negative64(denominator ^ numerator)
	r := min(abs64(quotient), c.largest64(negative))
	if field64(denominator)-field64(numerator) > bias64+fraction64 {
		r = uint64(bit(c.keepResults && c.rounding.away(negative)))
	}
	infinite, zero := isZero64(denominator) || isInf64(numerator), isInf64(denominator) || isZero64(numerator)
	if infinite {
		r = infinity64
	} else if zero {
		r = 0
	}
	r = signed64(negative, r)
	if infinite && zero {
		r = invalid64
	}
	d |= modeIEEE
	return d.propagate(d.propagate(r, denominator), numerator)
}
