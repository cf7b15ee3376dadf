#version 460
layout(local_size_x = 256) in;
layout(binding = 0) writeonly buffer O { uint o[]; };
uint mix32(uint x) { x = (x ^ x >> 16) * 0x7feb352du; x = (x ^ x >> 15) * 0x846ca68bu; return x ^ x >> 16; }
void main() {
    for (uint i = gl_GlobalInvocationID.x; i < 1048576u; i += 262144u) { uint h = mix32(i + 113u); o[i] = floatBitsToUint(float(h >> 8) / 16777216.0); }
}
