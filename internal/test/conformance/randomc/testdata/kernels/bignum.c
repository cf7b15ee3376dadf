// 256-bit products and 128-bit arithmetic: long carry chains, and a constant table.
typedef unsigned __int128 u128;
static const u64 modulus[4] = {0xfffffffefffffc2f, 0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb};

KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id();
	const u64 *a = (const u64 *)in + 4 * id;
	u64 product[8] = {0};
	for (int i = 0; i < 4; i++) {
		u128 carry = 0;
		for (int j = 0; j < 4; j++) {
			carry += (u128)a[i] * modulus[(j + id) % 4] + product[i + j];
			product[i + j] = carry;
			carry >>= 64;
		}
		product[i + 4] = carry;
	}
	u128 wide = ((u128)product[5] << 64 | product[2]) >> id % 128;
	product[0] ^= wide + (wide >> 64);
	product[1] += (i64)product[3] / (i64)(product[6] >> id % 63 + 1 | 1);
	product[7] ^= double_bits(product[4]) + (u64)(float)(product[4] >> 2);
	for (int i = 0; i < 8; i++)
		out[id * OUTPUTS + i] = fold(product[i]);
}
