#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) uniform image3D t; layout(binding = 1) writeonly buffer R { vec4 r[]; };void main() { ivec3 p = ivec3(gl_GlobalInvocationID); if (all(lessThan(p, imageSize(t)))) imageStore(t, p, vec4(p.x - 3, p.y, p.z * 7, p.x ^ p.y) * (3.0 / 32.0) - 1.0 / 64); }
