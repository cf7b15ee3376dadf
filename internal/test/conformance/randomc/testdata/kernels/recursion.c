// Quicksort and the Ackermann function, as real recursion on a stack in scratch.
CALLED void sort(u16 *a, int n) {
	if (n < 2)
		return;
	int i = 0, j = n - 1;
	for (u16 pivot = a[n / 2];; i++, j--) {
		while (a[i] < pivot) i++;
		while (a[j] > pivot) j--;
		if (i >= j) break;
		u16 t = a[i]; a[i] = a[j]; a[j] = t;
	}
	sort(a, i);
	sort(a + i, n - i);
}

CALLED u32 ackermann(u32 m, u32 n) { return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1)); }

KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id();
	u16 keys[7];
	for (int i = 0; i < 7; i++)
		keys[i] = in[id * 7 + i] * 40503 >> 12 << 3 | i;
	sort(keys, 7);
	for (int i = 0; i < 7; i++)
		out[id * OUTPUTS + i] = keys[i];
	out[id * OUTPUTS + 7] = ackermann(id % 3, in[id] & 3);
}
