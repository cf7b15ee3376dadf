#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D a;
layout(binding = 1) uniform isampler2D b;
layout(binding = 2) uniform sampler2D c;
layout(binding = 3) writeonly buffer R { vec4 r[][32][32]; };void main() { ivec2 p = ivec2(gl_GlobalInvocationID.xy); vec2 uv = (vec2(p) + 0.3125) / 16.0 - 0.5; vec3 dir = vec3(uv - 0.5, (p.x % 4) * 0.5 - 0.77); dir = p.y % 3 == 0 ? dir : p.y % 3 == 1 ? dir.yzx : dir.zxy; float l = float(p.x % 5) * 0.75;
r[0][p.y][p.x] = vec4(f16vec4(textureLod(a, vec2(f16vec2(uv)), float(float16_t(l)))) * 2.0hf);
r[1][p.y][p.x] = vec4(i16vec4(texelFetch(b, ivec2(i16vec2(p % 16)), 0)) + 1s);
r[2][p.y][p.x] = vec4(f16vec4(texelFetch(c, p % 16, 0)) * 2.0hf);
r[3][p.y][p.x] = vec4(f16vec4(textureGather(a, uv, 2)) * 2.0hf);
r[4][p.y][p.x] = vec4(textureGrad(a, uv, vec2(f16vec2(0.125, 0) * float16_t(1 + p.x % 2)), vec2(f16vec2(0))));
}
