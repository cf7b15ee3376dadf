//wavelift:portable

package softfloat

// Min16 is v_min_f16.
//
//wavelift:builtin
func Min16(a, b, mode uint32) uint32 { return half(mode).extreme(a, b, false) }

// Min32 is v_min_f32.
//
//wavelift:builtin
func Min32(a, b, mode uint32) uint32 { return single(mode).extreme(a, b, false) }

// Min64 is v_min_f64.
//
//wavelift:builtin
func Min64(a, b uint64, mode uint32) uint64 { return double(mode).extreme(a, b, false) }

// Max16 is v_max_f16.
//
//wavelift:builtin
func Max16(a, b, mode uint32) uint32 { return half(mode).extreme(a, b, true) }

// Max32 is v_max_f32.
//
//wavelift:builtin
func Max32(a, b, mode uint32) uint32 { return single(mode).extreme(a, b, true) }

// Max64 is v_max_f64.
//
//wavelift:builtin
func Max64(a, b uint64, mode uint32) uint64 { return double(mode).extreme(a, b, true) }

// Med316 is v_med3_f16.
//
//wavelift:builtin
func Med316(a, b, c, mode uint32) uint32 { return half(mode).median(a, b, c) }

// Med332 is v_med3_f32.
//
//wavelift:builtin
func Med332(a, b, c, mode uint32) uint32 { return single(mode).median(a, b, c) }

// Clamp32 is the clamp modifier of an f32 result. It does not flush.
//
//wavelift:builtin
func Clamp32(a, mode uint32) uint32 {
	f := single(mode)
	r := min(a, f.one())
	if a > f.infinity() { // a negative number or a NaN
		r = 0
	}
	if mode&modeDX10Clamp == 0 && f.isNaN(a) {
		r = a
	}
	return r
}

// rank orders values as integers, with -0 below +0.
func (f format) rank(a uint32) int32 {
	r := int32(f.abs(a))
	if f.negative(a) {
		r = ^r
	}
	return r
}

func rank64(a uint64) int64 { return int64(abs64(a)) ^ int64(a)>>63 }

// takesSecond decides a minimum or maximum. A number wins over a NaN, unless
// that signals; between equals the first wins.
func takesSecond(better, firstNaN, secondNaN, firstSignals, secondSignals bool) bool {
	return !firstSignals && (secondSignals || !secondNaN && (firstNaN || better))
}

func (f format) signals(a uint32) bool { return f.control.ieee && f.isNaN(a) && a&f.quietBit() == 0 }
func (d double) signals(a uint64) bool { return d.control().ieee && isNaN64(a) && a&quietBit64 == 0 }

func (f format) extreme(a, b uint32, greatest bool) uint32 {
	a, b = f.input(a), f.input(b)
	if takesSecond(f.rank(b) > f.rank(a) == greatest, f.isNaN(a), f.isNaN(b), f.signals(a), f.signals(b)) {
		a = b
	}
	return f.propagate(f.flushUnless(f.control.keepResults, a), a)
}

func (d double) extreme(a, b uint64, greatest bool) uint64 {
	a, b = d.input(a), d.input(b)
	if takesSecond(rank64(b) > rank64(a) == greatest, isNaN64(a), isNaN64(b), d.signals(a), d.signals(b)) {
		a = b
	}
	return d.propagate(flushUnless64(d.control().keepResults, a), a)
}

// median drops the first operand that equals the greatest, as numbers, and
// gives the greater of the rest. With a NaN among them it is the minimum.
func (f format) median(a, b, c uint32) uint32 {
	a, b, c = f.input(a), f.input(b), f.input(c)
	anyNaN := f.isNaN(a) || f.isNaN(b) || f.isNaN(c)
	x, y := a, b
	if anyNaN {
		x, y = f.extreme(a, b, false), c
	} else if f.atLeast(a, b) && f.atLeast(a, c) {
		x = c
	} else if f.atLeast(b, c) {
		y = c
	}
	return f.extreme(x, y, !anyNaN)
}

func (f format) atLeast(a, b uint32) bool { return f.rank(a) >= f.rank(b) || f.isZero(a|b) }
