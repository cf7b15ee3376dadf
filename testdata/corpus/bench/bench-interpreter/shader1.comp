#version 460
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer C { uint code[]; };
layout(binding = 1) writeonly buffer O { uint o[]; };
layout(push_constant) uniform P { uint steps; };
void main() {
    uint id = gl_GlobalInvocationID.x, pc = id / 8, r[4] = {id, 1, id * 2654435761u, 7};
    for (uint step = 0; step < steps; step++) {
        uint word = code[pc++ & 4095], a = r[word >> 4 & 3], b = r[word >> 6 & 3], k = word >> 16;
        switch (word & 7) {
        case 0: a += b; break;
        case 1: a ^= b >> (k & 15); break;
        case 2: a = a * (b | 1) + k; break;
        case 3: a = a << 5 | a >> 27; break;
        case 4: a += code[b & 4095]; break;
        case 5: if (a < b) pc += k; break;
        case 6: a = max(a, b) - k; break;
        default: a += bitCount(b);
        }
        r[word >> 8 & 3] = a;
    }
    o[id] = r[0] ^ r[1] ^ r[2] ^ r[3];
}
