// A random program. At -O0, the register lanes that hold a function pointer hold
// a direct call's target too.
#define DIVIDE(T, a, op, b) ({ T n = (a) ^ ((T)-1 > 0 ? *(const u64 *)in : 0), d = (b); d == 0 || d == (T)-1 ? n : (T)(n op d); })
#define TRUNCATE(T, x) ({ double v = (x); v > -1 && v < 2e9 ? (T)(i64)v : (T)(i32)(v < 0 && v > -2e9 ? (float)v : 3); })
typedef struct { u32 a; i16 b[3]; u8 c; double d; } record;
static const u16 table[8] = {3, 65535, 256, 77, 32768, 9, 1, 4097};
CALLED u64 f0(const u32 *in, u32 *own, u32 p, i64 q, float r, record s, u32 depth) {
u32 hash = 0, array[8] = {p, 1, q};
u64 k1 = in[0 + 2003];
i16 k2 = in[s.a % 999 + 1621];
u32 k3 = in[s.a % 999 + 500];
u8 k4 = in[0 + 1095];
float x5 = as_float(in[s.a % 999 + 578]);
float x6 = as_float(in[s.a % 999 + 411]);
if (((__builtin_elementwise_add_sat((i16)depth, (i16)own[k2 & 7]) + (q - q)) <= k4)) {
array[q & 7] = DIVIDE(i16, depth, /, 1000);
} else {
q = ((const i8 *)in)[q & 8191];
}
if (((DIVIDE(u32, __builtin_ffs((i8)0x673070d9), %, 7) & 2) != 0)) {
switch (DIVIDE(u32, q, /, 1000) & 7) {
case 5:;
if (((__builtin_rotateright32(__builtin_elementwise_sub_sat((u16)p, (u16)(u32)0x18), s.a) & 2) != 0)) {
s.b[(u8)s.a % 3] = ((u16)(k2 * ((u8 *)own)[k4 & 31]) >> (p & 31));
}
break;
case 4:;
s.b[(u8)q % 3] |= (((i32)0xcd9e7406 > k2) + depth);
;
case 6:;
s.d += ((((k2 - (u32)0xebdd7486) & 3) != 0) ? __builtin_sqrtf(0.1) : -(__builtin_fmaf(r, x6, -3.0f)));
break;
case 7:;
own[k3 & 7] = DIVIDE(i64, ((u8)depth >> (depth & 31)), /, ((i32)0xbd96b290 + own[k4 & 7]));
break;
}
s.c = ((__builtin_elementwise_max((i16)(u32)(u32)0x4, (i16)float_bits((double)q)) & 0xffffff) * (u16)((depth < array[q & 7]) ? (i8)0x20000000 : s.c));
}
own[0] += fold(p);
own[1] += fold(q);
own[2] += fold(s.a);
own[3] += fold(s.c);
own[4] += fold(k1);
own[5] += fold(k2);
own[6] += fold(k3);
own[0] += fold(k4);
own[6] ^= fold(double_bits(r));
own[5] ^= fold(double_bits(s.d));
own[4] ^= fold(double_bits(x5));
own[3] ^= fold(double_bits(x6));
return(own[7] += hash + array[p % 8] + s.b[1]);
}
CALLED u64 f1(const u32 *in, u32 *own, u32 p, i64 q, float r, record s, u32 depth) {
u32 hash = 0, array[8] = {p, 1, q};
u64 k7 = in[s.a % 999 + 1883];
i8 k8 = in[0 + 866];
i8 k9 = in[s.a % 999 + 78];
i32 k10 = in[0 + 362];
u32 k11 = in[0 + 1536];
float x12 = as_float(in[s.a % 999 + 728]);
float x13 = as_float(in[s.a % 999 + 2708]);
k8 -= (~float_bits(r));
s.c *= (((u64)k11 <= k10) || !((own[s.c & 7] == depth) || !((k9 & 4) != 0)));
if ((((p | depth) == k7) && !(DIVIDE(u32, k9, %, depth) != q))) {
hash = hash * 33 + DIVIDE(u64, (i32)(i64)0xffffff, %, 7);
}
own[0] += fold(p);
own[1] += fold(q);
own[2] += fold(s.a);
own[3] += fold(s.c);
own[4] += fold(k7);
own[5] += fold(k8);
own[6] += fold(k9);
own[0] += fold(k10);
own[1] += fold(k11);
own[6] ^= fold(double_bits(r));
own[5] ^= fold(double_bits(s.d));
own[4] ^= fold(double_bits(x12));
own[3] ^= fold(double_bits(x13));
return(own[7] += hash + array[p % 8] + s.b[1]);
}
CALLED u64 f2(const u32 *in, u32 *own, u32 p, i64 q, float r, record s, u32 depth) {
u32 hash = 0, array[8] = {p, 1, q};
i8 k14 = in[s.a % 999 + 634];
u16 k15 = in[s.a % 999 + 1225];
u32 k16 = in[s.a % 999 + 670];
i32 k17 = in[s.a % 999 + 2859];
float x18 = as_float(in[s.a % 999 + 1603]);
float x19 = as_float(in[s.a % 999 + 499]);
s.b[(u8)k14 % 3] |= TRUNCATE(u16, (0.1 / x19));
for (u32 n20 = 0, limit21 = (((s.a & 4) != 0) ? (u16)0xfffffffff : k17) & 3; n20 <= limit21; n20++) {
{ i32 fuel22 = 3;
if (((__builtin_elementwise_min((i8)array[s.a & 7], (i8)s.a) & 1) != 0)) goto c25;
do {
a23:;
ATOMIC(or, &own[((u8 *)own)[q & 31] & 7], (((i64)0xaa5592f & 1) != 0));
if (--fuel22 > 0 && ((n20 - (i8)0x1d) <= n20)) goto b24;
b24:;
k15 -= ((k17 - k15) + DIVIDE(i32, (n20 + depth), /, 1000));
if (--fuel22 > 0 && ((s.c > k17) != depth)) goto c25;
c25:;
if (((i8)depth << ((u32)0xfafaac30 & 31)) % 8 == 1) return(own[7] += hash);
if (--fuel22 > 0 && (((float)k16 + 1e30f) == s.d)) goto a23;
} while (0); }
r = (((table[p & 7] & 6) != 0) ? 0.1 : -(r));
ATOMIC(add, &own[q & 7], ((i8)0xc151bfc2 - (i16)0x21));
}
own[0] += fold(p);
own[1] += fold(q);
own[2] += fold(s.a);
own[3] += fold(s.c);
own[4] += fold(k14);
own[5] += fold(k15);
own[6] += fold(k16);
own[0] += fold(k17);
own[6] ^= fold(double_bits(r));
own[5] ^= fold(double_bits(s.d));
own[4] ^= fold(double_bits(x18));
own[3] ^= fold(double_bits(x19));
return(own[7] += hash + array[p % 8] + s.b[1]);
}
KERNEL void run(const u32 *in, u32 *out) {
u32 *own = out + global_id() * OUTPUTS, p = in[global_id()], depth = 2; i64 q = ((const i64 *)in)[group_id()];
float r = unit(p); record s = {global_id(), {q, 2, p}, 4, r};
u32 hash = 0, array[8] = {p, 1, q};
i32 k26 = in[0 + 2247];
i16 k27 = in[s.a % 999 + 1511];
u32 k28 = in[s.a % 999 + 2032];
i16 k29 = in[0 + 799];
if (depth) { u64 result = (((s.a & 6) != 0) ? f2 : f0)(in, own, (u32)((u64)(u32)q * (u32)s.b[(u8)s.a % 3] >> 32), (depth + depth), ((depth >= depth) ? 0x1p-130f : -(s.d)), s, depth - 1); s.a ^= result; }
s.a |= (i8)depth;
if ((((s.a ^ (u8)0x6) & 3) != 0)) {
if (depth) { u64 result = f0(in, array, (q * q), ((k27 & 0xffffff) * (u16)depth), __builtin_fmaf(-0.0f, s.d, 0x1p-130f), s, depth - 1); s.a ^= result; }
}
for (u32 n30 = 0, limit31 = ((i32)k29 << (depth & 31)) & 3; n30 <= limit31; n30++) {
k27 += (k28 >> 8 & 255 | in[__builtin_popcountl(s.b[(u8)p % 3]) & 4095] << 8);
s.d = (s.d / (r * (float)p));
s.c -= ((k27 & n30) >> 8 & 255 | ((q & 3) != 0) << 8);
}
ATOMIC(sub, &own[k26 & 7], TRUNCATE(u8, r));
for (u32 n32 = 0, limit33 = (s.b[(u8)k26 % 3] >> 8 & 255 | p << 8) & 3; n32 <= limit33; n32++) {
{ i32 fuel34 = 3;
if (((__builtin_elementwise_add_sat((u32)n32, (u32)(u32)0x9) & 1) != 0)) goto b36;
do {
a35:;
s.d *= (__builtin_fmaf(s.d, (double)depth, -0.0f) * __builtin_fmaf(s.d, s.d, (float)n32));
if (--fuel34 > 0 && (((-3.0f <= -3.0f) & 4) != 0)) goto a35;
b36:;
r = ((((((u32)0x4 <= n32) ? s.b[(u8)k27 % 3] : array[k27 & 7]) & 5) != 0) ? s.d : -(s.d));
if (--fuel34 > 0 && ((i8)k28 >= s.a)) goto a35;
c37:;
s.a += DIVIDE(i32, k27, %, 1000);
if (--fuel34 > 0 && ((s.d >= r) || !(r < -3.0f))) goto c37;
} while (0); }
ATOMIC(max, &own[q & 7], ((u32)0x78f0bf8 ^ depth));
p ^= (p - s.c);
}
own[s.a & 7] *= (((u32)__builtin_elementwise_max((i64)(u32)0xffffffffffff, (i64)k28) & 3) != 0);
own[s.c & 7] ^= __builtin_bswap32((((u8 *)own)[k26 & 31] ^ (u64)0x82200ba3));
r = (0x1p-130f / s.d);
if ((((i16)(k28 & s.a) >> (float_bits(r) & 31)) <= ((u8 *)own)[q & 31])) {
for (u32 n38 = 0, limit39 = (u32)s.c & 3; n38 <= limit39; n38++) {
if (depth) { u64 result = (((own[s.c & 7] & 2) != 0) ? f2 : f0)(in, own, (k27 & k29), (q | k26), (r * (float)own[k26 & 7]), s, depth - 1); q ^= result; }
s.c -= __builtin_ctzl((u16)0x2da59516 | 1l << 40);
}
if ((depth & k28) % 8 == 1) return (void)(own[7] += hash);
s.a = ((1e30f + (0x1p-130f * (float)(i32)0x16)) < (float)depth);
}
own[0] += fold(p);
own[1] += fold(q);
own[2] += fold(s.a);
own[3] += fold(s.c);
own[4] += fold(k26);
own[5] += fold(k27);
own[6] += fold(k28);
own[0] += fold(k29);
own[6] ^= fold(double_bits(r));
own[5] ^= fold(double_bits(s.d));
return (void)(own[7] += hash + array[p % 8] + s.b[1]);
}
