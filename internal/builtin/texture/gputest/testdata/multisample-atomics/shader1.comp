#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform usampler2DMSArray m; layout(binding = 1) writeonly buffer R { uvec4 r[]; };
      void main() { ivec2 p = ivec2(gl_GlobalInvocationID.xy); r[p.y * 32 + p.x] = uvec4(texelFetch(m, ivec3(p.x + 5, p.y % 24, p.x & 1), p.y & 3).x, textureSamples(m), textureSize(m).yz); }
