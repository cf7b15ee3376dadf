#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D t; layout(binding = 1) writeonly buffer R { vec4 r[][32][32]; }; layout(push_constant) uniform P { uint k; }; void main() { uvec2 p = gl_GlobalInvocationID.xy; r[k][p.y][p.x] = textureLod(t, (vec2(p) + 0.25) / 16.0 - 0.5, 0); }
