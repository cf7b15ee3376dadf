#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer W { uint w[]; };
layout(binding = 1) readonly buffer X { vec4 x[]; };
layout(binding = 2) writeonly buffer O { float o[]; };
layout(push_constant) uniform P { uint words; };
shared float parts[32];
void main() {
    float sum = 0;
    for (uint i = gl_LocalInvocationIndex; i < words; i += 128) {
        uint word = w[gl_WorkGroupID.x * words + i];
        sum += dot(vec4(uvec4(word) >> uvec4(0, 8, 16, 24) & 15) - 8.0, x[2 * i]);
        sum += dot(vec4(uvec4(word) >> uvec4(4, 12, 20, 28) & 15) - 8.0, x[2 * i + 1]);
    }
    sum = subgroupAdd(sum);
    if (subgroupElect()) parts[gl_SubgroupID] = sum;
    barrier();
    if (gl_LocalInvocationIndex == 0) {
        sum = 0.5;
        for (uint s = 0; s < gl_NumSubgroups; s++) sum += parts[s];
        o[gl_WorkGroupID.x] = sum;
    }
}
