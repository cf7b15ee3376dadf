#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform isampler2D a;
layout(binding = 1) uniform usampler2D b;
layout(binding = 2) uniform usampler2D c;
layout(binding = 3) uniform isampler2D d;
layout(binding = 4) writeonly buffer R { ivec4 r[][32][32]; };void main() { ivec2 p = ivec2(gl_GlobalInvocationID.xy); vec2 uv = (vec2(p) + 0.3125) / 16.0 - 0.5; vec3 dir = vec3(uv - 0.5, (p.x % 4) * 0.5 - 0.77); dir = p.y % 3 == 0 ? dir : p.y % 3 == 1 ? dir.yzx : dir.zxy; float l = float(p.x % 5) * 0.75;
r[0][p.y][p.x] = ivec4(textureLod(a, uv, l));
r[1][p.y][p.x] = ivec4(textureLod(b, uv, 0));
r[2][p.y][p.x] = ivec4(textureLod(c, uv, 0));
r[3][p.y][p.x] = ivec4(textureGather(a, uv, 1));
r[4][p.y][p.x] = ivec4(textureGather(b, uv, 3));
r[5][p.y][p.x] = ivec4(textureGather(c, uv, 3));
r[6][p.y][p.x] = ivec4(texelFetch(a, p - 4, p.x % 3));
r[7][p.y][p.x] = ivec4(textureLod(d, uv, 0));
}
