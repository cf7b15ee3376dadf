// A number-theoretic transform of 256 points in LDS, with 64-bit remainders.
enum { N = 2 * GROUP, PRIME = 998244353 };
SHARED u32 points[N];

static u32 power(u64 base, u32 exponent, u64 modulus) {
	u64 result = 1;
	for (; exponent; exponent >>= 1, base = base * base % modulus)
		if (exponent & 1)
			result = result * base % modulus;
	return result;
}

KERNEL void run(const u32 *in, u32 *out) {
	u32 t = local_id();
	for (u32 i = t; i < N; i += GROUP)
		points[__builtin_bitreverse8(i)] = in[group_id() * N + i] % PRIME;
	for (u32 half = 1; half < N; half *= 2) {
		barrier();
		u32 k = t % half, at = (t - k) * 2 + k;
		u32 x = points[at], y = (u64)points[at + half] * power(3, (PRIME - 1) / (2 * half) * k, PRIME) % PRIME;
		points[at] = (x + y) % PRIME;
		points[at + half] = (x + PRIME - y) % PRIME;
	}
	barrier();
	out[global_id() * OUTPUTS] = points[t];
	out[global_id() * OUTPUTS + 1] = power(points[t + GROUP], 5, in[t] | 1);
}
