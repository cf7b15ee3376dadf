#version 460
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { vec2 x[]; };
layout(binding = 1) writeonly buffer O { vec2 o[]; };
shared vec2 points[512];
void main() {
    uint t = gl_LocalInvocationIndex, base = gl_WorkGroupID.x * 512;
    vec2 a = x[base + t] - 0.5, b = x[base + t + 256] - 0.5;
    for (uint span = 1; span < 512; span *= 2) {
        uint k = t & (span - 1), to = 2 * t - k;
        float angle = -3.14159265 * float(k) / float(span);
        vec2 w = vec2(cos(angle), sin(angle)), turned = vec2(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        points[to] = a + turned;
        points[to + span] = a - turned;
        barrier();
        a = points[t];
        b = points[t + 256];
        barrier();
    }
    o[base + t] = a;
    o[base + t + 256] = b;
}
