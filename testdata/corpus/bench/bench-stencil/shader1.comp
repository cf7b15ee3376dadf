#version 460
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer O { float o[]; };
layout(push_constant) uniform P { uint n; };
void main() {
    uvec2 p = gl_GlobalInvocationID.xy;
    uint z = gl_WorkGroupID.y / 32 * 32, plane = n * n;
    p.y %= n;
    for (uint end = z + 32; z < end; z++) {
        uint i = z * plane + p.y * n + p.x;
        float value = x[i];
        if (p.x > 0 && p.y > 0 && z > 0 && p.x < n - 1 && p.y < n - 1 && z < n - 1)
            value = 0.25 * value + 0.125 * (x[i - 1] + x[i + 1] + x[i - n] + x[i + n] + x[i - plane] + x[i + plane]) + 0.03125;
        o[i] = value;
    }
}
