// Edit distance, and a UTF-8 decoder written with gotos, on unaligned bytes.
KERNEL void run(const u32 *in, u32 *out) {
	u32 id = global_id(), m = 1 + id % 11, n = in[id] % 13, sum = 0, errors = 0, code, more;
	const u8 *a = (const u8 *)in + 37 * id, *b = a + 1001, *end = a + 40;
	u8 row[13];
	for (u32 j = 0; j <= n; j++)
		row[j] = j;
	for (u32 i = 1; i <= m; i++) {
		u8 diagonal = row[0]++;
		for (u32 j = 1; j <= n; j++) {
			u8 best = __builtin_elementwise_min(row[j], row[j - 1]) + 1, replace = diagonal + (a[i] % 4 != b[j] % 4);
			diagonal = row[j];
			row[j] = best < replace ? best : replace;
		}
	}
	out[id * OUTPUTS] = row[n];

	code = 0, more = 2;
	if (id & 1)
		goto tail;
lead:
	if (a == end) goto done;
	code = *a++;
	if (code < 0x80) goto emit;
	more = __builtin_clz(~(code << 24)) - 1;
	if (more == 0 || more > 3) goto bad;
	code &= 0x3f >> more;
tail:
	if (a == end) goto done;
	if (*a >> 6 != 2) goto bad;
	code = code << 6 | *a++ & 63;
	if (--more) goto tail;
emit:
	sum = sum * 31 + code;
	goto lead;
bad:
	errors++;
	goto lead;
done:
	out[id * OUTPUTS + 1] = sum;
	out[id * OUTPUTS + 2] = errors;
}
