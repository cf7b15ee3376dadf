#version 460
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { uvec4 x[]; };
layout(binding = 1) readonly buffer W { uvec4 w[]; };
layout(binding = 2) writeonly buffer O { float o[]; };
layout(push_constant) uniform P { uint layers; };
void main() {
    f16vec2 a[4], sum[4];
    for (int i = 0; i < 4; i++) a[i] = unpackFloat2x16(x[gl_GlobalInvocationID.x][i]);
    for (uint layer = 0; layer < layers; layer++) {
        for (int i = 0; i < 4; i++) sum[i] = f16vec2(0.125);
        for (int j = 0; j < 8; j++)
            for (int i = 0; i < 4; i++) sum[i] = fma(unpackFloat2x16(w[8 * layer + j][i]), f16vec2(a[j / 2][j % 2]), sum[i]);
        for (int i = 0; i < 4; i++) a[i] = max(sum[i], f16vec2(0));
    }
    vec2 total = vec2(a[0]) + vec2(a[1]) + vec2(a[2]) + vec2(a[3]);
    o[gl_GlobalInvocationID.x] = total.x + total.y;
}
