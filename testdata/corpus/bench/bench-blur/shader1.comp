#version 460
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer O { float o[]; };
layout(push_constant) uniform P { int n; };
const float weights[5] = {0.0625, 0.25, 0.375, 0.25, 0.0625};
void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    vec3 sum = vec3(0);
    for (int y = 0; y < 5; y++)
        for (int i = 0; i < 5; i++) {
            ivec2 at = clamp(p + ivec2(i, y) - 2, 0, n - 1);
            sum += weights[i] * weights[y] * unpackUnorm4x8(x[at.y * n + at.x]).rgb;
        }
    o[p.y * n + p.x] = dot(pow(sum, vec3(1 / 2.2)), vec3(0.2126, 0.7152, 0.0722));
}
