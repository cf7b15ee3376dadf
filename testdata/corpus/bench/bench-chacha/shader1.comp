#version 460
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer K { uvec4 key[]; };
layout(binding = 1) writeonly buffer O { uvec4 o[]; };
layout(push_constant) uniform P { uint rounds; };
uvec4 a, b, c, d;
uvec4 rotate(uvec4 x, uint n) { return x << n | x >> 32 - n; }
void quarters() {
    a += b; d = rotate(d ^ a, 16); c += d; b = rotate(b ^ c, 12);
    a += b; d = rotate(d ^ a, 8); c += d; b = rotate(b ^ c, 7);
}
void main() {
    a = key[0]; b = key[1]; c = key[2]; d = key[3] + uvec4(gl_GlobalInvocationID.x, 0, 0, 0);
    for (uint i = 0; i < rounds; i += 2) {
        quarters();
        b = b.yzwx; c = c.zwxy; d = d.wxyz;
        quarters();
        b = b.wxyz; c = c.zwxy; d = d.yzwx;
    }
    o[gl_GlobalInvocationID.x] = (a + key[0]) ^ (b + key[1]) ^ (c + key[2]) ^ (d + key[3]);
}
