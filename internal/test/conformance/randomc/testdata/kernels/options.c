// Black-Scholes prices and other single-precision functions of the device library.
// tolerance: 2e-5
float MATHF(exp)(float), MATHF(log)(float), MATHF(erfc)(float), MATHF(tanh)(float), MATHF(cbrt)(float), MATHF(sin)(float),
	MATHF(pow)(float, float), MATHF(atan2)(float, float), MATHF(fmod)(float, float);

static float normal(float x) { return MATHF(erfc)(-x * 0.70710678f) / 2; }

KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id();
	float spot = 1 + unit(in[id]), strike = 1 + unit(in[id + 256]), years = 0.25f + unit(in[id + 512]), rate = 0.03f, sigma = 0.4f;
	float spread = sigma * __builtin_sqrtf(years), d = (MATHF(log)(spot / strike) + (rate + sigma * sigma / 2) * years) / spread;
	float results[OUTPUTS] = {spot * normal(d) - strike * MATHF(exp)(-rate * years) * normal(d - spread), normal(d),
		MATHF(tanh)(d), MATHF(cbrt)(spot - strike), MATHF(pow)(spot, 7 * years), MATHF(atan2)(spot - 1.5f, strike - 1.5f),
		MATHF(sin)(spot * (id & 1 ? 1e9f : 10)), MATHF(fmod)(1000 * spot, years)};
	for (int i = 0; i < OUTPUTS; i++)
		out[id * OUTPUTS + i] = float_bits(results[i]);
}
