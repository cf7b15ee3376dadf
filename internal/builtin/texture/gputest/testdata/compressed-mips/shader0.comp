#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D t; layout(binding = 1) writeonly buffer R { vec4 r[]; }; layout(push_constant) uniform P { uint k; };
          void main() { ivec2 p = ivec2(gl_GlobalInvocationID.xy); int l = p.y % textureQueryLevels(t); ivec2 s = textureSize(t, l), q = (p * 7 + p.yx * 3) % s;
            r[k * 2048 + p.y * 32 + p.x] = texelFetch(t, q, l);
            r[k * 2048 + 1024 + p.y * 32 + p.x] = textureLod(t, (vec2(q) + vec2(0.25, 0.875)) / vec2(s), float(l)); }
