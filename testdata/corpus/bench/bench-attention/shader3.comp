#version 460
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Q { vec4 q[]; };
layout(binding = 1) readonly buffer K { vec4 k[]; };
layout(binding = 2) readonly buffer V { vec4 v[]; };
layout(binding = 3) writeonly buffer O { vec4 o[]; };
layout(push_constant) uniform P { uint n; };
shared vec4 keys[128], values[128];
void main() {
    uint t = gl_LocalInvocationIndex, row = 4 * gl_GlobalInvocationID.x, head = gl_WorkGroupID.x / 8 * 4 * n;
    vec4 query[4], sum[4];
    for (int d = 0; d < 4; d++) { query[d] = q[row + d]; sum[d] = vec4(0); }
    float most = -1e30, total = 0;
    for (uint base = 0; base < 4 * n; base += 128) {
        keys[t] = k[head + base + t];
        values[t] = v[head + base + t];
        barrier();
        for (uint j = 0; j < 128; j += 4) {
            float score = 0;
            for (int d = 0; d < 4; d++) score += dot(query[d], keys[j + d]);
            float next = max(most, score), fade = exp(most - next), weight = exp(score - next);
            total = total * fade + weight;
            for (int d = 0; d < 4; d++) sum[d] = sum[d] * fade + weight * values[j + d];
            most = next;
        }
        barrier();
    }
    for (int d = 0; d < 4; d++) o[row + d] = sum[d] / total;
}
