// What a program needs to be the same C on the GPU and on the host. It defines
// run, which reads INPUTS words and writes OUTPUTS for each work-item.
typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned u32;
typedef int i32;
typedef unsigned long u64;
typedef long i64;

enum { INPUTS = 4096, OUTPUTS = 8, GROUP = 128, GROUPS = 2 };

#define CALLED static __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
#define ATOMIC(op, place, value) __atomic_fetch_##op(place, value, __ATOMIC_RELAXED)

#ifdef __AMDGCN__
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected")))
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
#define MATH(name) __ocml_##name##_f64
#define MATHF(name) __ocml_##name##_f32
INLINE u32 local_id(void) { return __builtin_amdgcn_workitem_id_x(); }
INLINE u32 group_id(void) { return __builtin_amdgcn_workgroup_id_x(); }
INLINE void barrier(void) {
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
	__builtin_amdgcn_s_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
// shuffle and vote work among 32 neighbours, and the whole group must call them.
INLINE u32 shuffle(u32 x, u32 lane) { return __builtin_amdgcn_ds_bpermute((local_id() & 32 | lane & 31) << 2, x); }
INLINE u32 vote(_Bool holds) {
	return __AMDGCN_WAVEFRONT_SIZE == 32 ? __builtin_amdgcn_ballot_w64(holds) : __builtin_amdgcn_ballot_w64(holds) >> (local_id() & 32);
}
#else
#define KERNEL
#define SHARED static
#define MATH(name) name
#define MATHF(name) name##f
u32 local_id(void), group_id(void), shuffle(u32 x, u32 lane), vote(_Bool holds);
void barrier(void);
#endif

INLINE u32 global_id(void) { return group_id() * GROUP + local_id(); }
INLINE float as_float(u32 bits) { return (union { u32 u; float f; }){bits}.f; }
// Which NaN an operation gives is not C's to say.
INLINE u32 float_bits(float x) { return x != x ? 0x7fc00000 : (union { float f; u32 u; }){x}.u; }
INLINE u64 double_bits(double x) { return x != x ? 1 : (union { double f; u64 u; }){x}.u; }
INLINE u32 fold(u64 x) { return x ^ x >> 32; }
// unit gives a number in [0, 1).
INLINE float unit(u32 word) { return (word * 2654435761u >> 8) * 0x1p-24f; }
