#version 460
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer S { uint starts[]; };
layout(binding = 1) readonly buffer C { uint columns[]; };
layout(binding = 2) readonly buffer V { float values[]; };
layout(binding = 3) readonly buffer X { float x[]; };
layout(binding = 4) writeonly buffer O { float o[]; };
void main() {
    uint row = gl_GlobalInvocationID.x;
    float sum = 0.5;
    for (uint i = starts[row], end = starts[row + 1]; i < end; i++) sum += values[i] * x[columns[i]];
    o[row] = sum;
}
