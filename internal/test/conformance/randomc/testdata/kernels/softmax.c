// Attention weights: halves, packed arithmetic, quantised bytes and a reduction in LDS.
typedef _Float16 half2 __attribute__((ext_vector_type(2)));
typedef i8 char4 __attribute__((ext_vector_type(4)));
SHARED float partial[GROUP];

static float reduce(float x, _Bool largest) {
	u32 t = local_id();
	barrier();
	partial[t] = x;
	for (u32 n = GROUP / 2; barrier(), n; n /= 2)
		if (t < n)
			partial[t] = largest ? __builtin_fmaxf(partial[t], partial[t + n]) : partial[t] + partial[t + n];
	return partial[0];
}

KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id();
	const char4 *bytes = (const char4 *)in;
	i32 score = 0;
	for (int i = 0; i < 8; i++) {
		char4 q = bytes[group_id() * 8 + i], k = bytes[id * 8 + i];
		score += q.x * k.x + q.y * k.y + q.z * k.z + q.w * k.w;
	}
	float x = score * 0x1p-13f, shifted = x - reduce(x, 1), weight = __builtin_ldexpf(1 + shifted - __builtin_floorf(shifted), __builtin_floorf(shifted));
	weight /= reduce(weight, 0);
	half2 pair = {(_Float16)weight, (_Float16)x}, scaled = pair * pair.yx;
	out[id * OUTPUTS] = float_bits(weight);
	out[id * OUTPUTS + 1] = (union { half2 h; u32 u; }){scaled}.u;
	out[id * OUTPUTS + 2] = __builtin_rintf(weight * 255);
}
