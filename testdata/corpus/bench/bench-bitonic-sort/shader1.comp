#version 460
layout(local_size_x = 512) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer O { uint o[]; };
layout(push_constant) uniform P { uint n; };
shared uint keys[1024];
void main() {
    uint t = gl_LocalInvocationIndex, base = gl_WorkGroupID.x * n;
    keys[t] = x[base + t];
    keys[t + 512] = x[base + t + 512];
    for (uint size = 2; size <= n; size *= 2)
        for (uint stride = size / 2; stride > 0; stride /= 2) {
            barrier();
            uint i = 2 * t - (t & (stride - 1)), a = keys[i], b = keys[i + stride];
            if (a > b == ((i & size) == 0)) { keys[i] = b; keys[i + stride] = a; }
        }
    barrier();
    o[base + t] = keys[t];
    o[base + t + 512] = keys[t + 512];
}
