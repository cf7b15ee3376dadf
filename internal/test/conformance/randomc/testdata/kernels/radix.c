// A stable radix sort of a group's keys, ranked by votes.
SHARED u32 keys[GROUP];
SHARED u32 zeros[GROUP / 32];

KERNEL void run(const u32 *in, u32 *out) {
	u32 t = local_id(), key = in[global_id()] * 2654435761u;
	for (int bit = 24; bit < 32; bit++) {
		u32 clear = vote(!(key >> bit & 1)), before = __builtin_popcount(clear & (1u << t % 32) - 1), total = 0;
		if (t % 32 == 0)
			zeros[t / 32] = __builtin_popcount(clear);
		barrier();
		for (u32 i = 0; i < GROUP / 32; i++) {
			before += i < t / 32 ? zeros[i] : 0;
			total += zeros[i];
		}
		keys[key >> bit & 1 ? total + t - before : before] = key;
		barrier();
		out[global_id() * OUTPUTS + bit - 24] = key = keys[t];
	}
}
