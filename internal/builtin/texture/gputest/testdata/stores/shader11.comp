#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rg16_snorm) uniform image3D t; layout(binding = 1) writeonly buffer R { vec4 r[]; };void main() { ivec2 p = ivec2(gl_GlobalInvocationID.xy); r[5 * 2048 + p.y * 32 + p.x] = imageLoad(t, ivec3(p, p.x + p.y) % imageSize(t)); }
