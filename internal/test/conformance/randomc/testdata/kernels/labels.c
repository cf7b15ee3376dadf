// Connected components of a 16 by 8 image: a loop that runs until the whole group rests.
SHARED u16 label[8][16];
SHARED u32 changed;

KERNEL void run(const u32 *in, u32 *out) {
	int x = local_id() % 16, y = local_id() / 16, rounds = 0;
	_Bool set = unit(in[global_id()]) < 0.6f, again;
	label[y][x] = set ? local_id() + 1 : 0;
	do {
		changed = 0;
		barrier();
		u16 best = label[y][x];
		for (int d = 0; set && d < 4; d++) {
			u32 nx = x + (d == 0) - (d == 1), ny = y + (d == 2) - (d == 3);
			if (nx < 16 && ny < 8 && label[ny][nx] > best)
				best = label[ny][nx];
		}
		barrier();
		if (best != label[y][x])
			label[y][x] = best, changed = 1;
		barrier();
		again = changed;
		rounds++;
		barrier();
	} while (again);
	out[global_id() * OUTPUTS] = label[y][x];
	out[global_id() * OUTPUTS + 1] = rounds;
}
