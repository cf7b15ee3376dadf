// A stack machine: a dense switch, a private stack and a divergent program counter.
KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id(), pc = id * 7, top = 0;
	i32 stack[16] = {id};
	for (int fuel = 60; fuel > 0; fuel--) {
		u32 word = in[pc++ % INPUTS] * 2654435761u;
		i32 *x = &stack[top & 15], *y = &stack[top - 1 & 15];
		switch (word >> 28) {
		case 0: case 1: case 2: stack[++top & 15] = (i16)word; break;
		case 3: *y += *x; top--; break;
		case 4: *y *= *x | 1; top--; break;
		case 5: *y = *x > 0 ? *y / *x : *y % 1000; top--; break;
		case 6: { i32 t = *x; *x = *y; *y = t; break; }
		case 7: if (*x & 1) pc += word & 63; break;
		case 8: *x = __builtin_rotateleft32(*x, word & 31); break;
		case 9: *x = __builtin_popcount(*x) - __builtin_clz(*y | 1);
		case 10: *y ^= *x; break;
		case 11: if (top == 3) fuel = 0; continue;
		default: stack[++top & 15] = *x + (word >> 28);
		}
		out[id * OUTPUTS + (pc & 3)] += *x;
	}
	for (int i = 0; i < 4; i++)
		out[id * OUTPUTS + 4 + i] = stack[top - i & 15];
}
