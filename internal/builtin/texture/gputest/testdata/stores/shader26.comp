#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rg8i) uniform iimage3D t; layout(binding = 1) writeonly buffer R { ivec4 r[]; };void main() { ivec3 p = ivec3(gl_GlobalInvocationID); if (all(lessThan(p, imageSize(t)))) imageStore(t, p, ivec4(p.x, p.y, p.z * 7, p.x & 3) - 9); }
