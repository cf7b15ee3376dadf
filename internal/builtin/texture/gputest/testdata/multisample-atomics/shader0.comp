#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, r32ui) uniform uimage2DMSArray m; layout(binding = 1, r32i) uniform iimage2DArray a;
      void main() { ivec3 p = ivec3(gl_GlobalInvocationID); for (int s = 0; s < imageSamples(m); s++) imageStore(m, p, s, uvec4(p.x + 100 * p.y + 10000 * s + 100000 * p.z));
        imageAtomicAdd(a, ivec3(p.xy / 2, 0), p.x - 9); imageAtomicMin(a, ivec3(p.xy / 2, 1), p.x - p.y); imageAtomicXor(a, ivec3(p.xy / 2, 2), p.x * p.y + p.z * 99); }
