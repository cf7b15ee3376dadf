//wavelift:portable

package softfloat

// NaN32 is the result of a×b + c, given that it is a NaN. A sum has 1 for b, and so
// has an operation on a alone; any other missing operand is 0.
//
//wavelift:builtin
func NaN32(a, b, c, mode uint32) uint32 {
	f := single(mode)
	return f.nan(f.invalid(), f.input(a), f.input(b), c)
}

// NaN64 is NaN32 for f64.
//
//wavelift:builtin
func NaN64(a, b, c uint64, mode uint32) uint64 {
	d := double(mode)
	return d.nan(invalid64, d.input(a), d.input(b), c)
}

// nan overrides r where a×b + c has a NaN operand or an invalid product. The first
// NaN wins, but an invalid product wins over a NaN addend.
func (f format) nan(r, a, b, c uint32) uint32 {
	r = f.propagate(f.propagate(f.propagate(r, c), b), a)
	if f.isInf(a) && f.isZero(b) || f.isZero(a) && f.isInf(b) {
		r = f.invalid()
	}
	return r
}

func (d double) nan(r, a, b, c uint64) uint64 {
	r = d.propagate(d.propagate(d.propagate(r, c), b), a)
	if isInf64(a) && isZero64(b) || isZero64(a) && isInf64(b) {
		r = invalid64
	}
	return r
}
