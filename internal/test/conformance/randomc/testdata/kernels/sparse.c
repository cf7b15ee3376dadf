// A sparse matrix times a vector: eight lanes share a row, and sum by shuffles.
KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id(), row = id / 8, start = row * 60, end = start + in[row] % 61;
	double sum = 0;
	for (u32 i = start + id % 8; i < end; i += 8)
		sum = __builtin_fma(unit(in[i]) - 0.5, unit(in[in[i + 2000] % INPUTS]), sum);
	float total = sum;
	for (u32 distance = 4; distance; distance /= 2)
		total += as_float(shuffle(float_bits(total), id ^ distance));
	out[id * OUTPUTS] = fold(double_bits(sum));
	if (id % 8 == 0)
		out[id * OUTPUTS + 1] = float_bits(total);
}
