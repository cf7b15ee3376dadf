// Kepler's equation by Newton's method, with the device library's doubles.
// tolerance: 1e-6
double MATH(sin)(double), MATH(cos)(double), MATH(atan2)(double, double), MATH(log1p)(double);

KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id();
	double e = 0.8 * unit(in[id]), mean = unit(in[id + 256]) * (id % 16 ? 6.0 : 1e10), offset = 0, step = 1;
	for (int i = 0; i < 8 && step * step > 1e-8; i++)
		offset -= step = (offset - e * MATH(sin)(mean + offset)) / (2 - e * MATH(cos)(mean + offset));
	out[id * OUTPUTS] = float_bits(offset);
	out[id * OUTPUTS + 1] = float_bits(MATH(atan2)(__builtin_sqrt(1 - e * e), offset - e));
	out[id * OUTPUTS + 2] = float_bits(MATH(log1p)(e));
}
