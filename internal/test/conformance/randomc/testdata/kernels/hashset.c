// A hash table in LDS that counts keys, filled by compare-and-swap.
enum { SLOTS = 512 };
SHARED u32 keys[SLOTS];
SHARED u32 counts[SLOTS];

static u32 find(u32 key) {
	for (u32 slot = key * 40503 % SLOTS;; slot = (slot + 1) % SLOTS) {
		u32 found = 0;
		if (__atomic_compare_exchange_n(&keys[slot], &found, key, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED) || found == key)
			return slot;
	}
}

KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id();
	for (u32 i = local_id(); i < SLOTS; i += GROUP)
		keys[i] = counts[i] = 0;
	barrier();
	for (u32 i = 0; i < 3; i++)
		ATOMIC(add, &counts[find(in[3 * id + i] % 1000 + 1)], 1);
	barrier();
	for (u32 i = 0; i < 3; i++)
		out[id * OUTPUTS + i] = counts[find(in[3 * id + i] % 1000 + 1)];
	ATOMIC(add, &out[7], in[id]);
	ATOMIC(max, &out[OUTPUTS + 7], in[id] % 9999);
	ATOMIC(xor, (u64 *)&out[in[id] % 8 * OUTPUTS + 4], (u64)in[id] * in[id + 1]);
}
