//wavelift:portable

package softfloat

// TrigPreop64 is v_trig_preop_f64: a 53-bit segment of 2/π for reducing the
// angle a. It skips the leading bits that would only add whole turns.
//
//wavelift:builtin
func TrigPreop64(a uint64, segment, mode uint32) uint64 {
	field := field64(a)
	skipped := segment&31*53 + uint32(max(field-1077, 0))
	word, offset := min(skipped/64, 19), skipped%64
	window := twoOverPi[word]<<offset | twoOverPi[word+1]>>1>>(63-offset)
	exponent := -53 - int32(skipped)
	if field >= 1968 {
		exponent += 128 // or the later segments would underflow
	}
	return control{rounding: towardZero, keepResults: true}.pack64(false, window>>11, exponent)
}

// twoOverPi is the 1,201 fraction bits of 2/π that the hardware has, then zeros.
var twoOverPi = [21]uint64{
	0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
	0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
	0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
	0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
}
