#version 460
#extension GL_KHR_shader_subgroup_shuffle_relative : require
// The twin of the reduction in kernels.hip.
layout(local_size_x = 256) in;
layout(binding = 0) writeonly buffer Sums { float sums[]; };
layout(binding = 1) readonly buffer X { float x[]; };
layout(push_constant) uniform Numbers { uint n; };
shared float ofSubgroup[64];

void main() {
    float sum = 0;
    for (uint i = gl_GlobalInvocationID.x; i < n; i += gl_NumWorkGroups.x * 256) sum += x[i];
    for (uint step = gl_SubgroupSize / 2; step > 0; step /= 2) sum += subgroupShuffleDown(sum, step);
    if (gl_SubgroupInvocationID == 0) ofSubgroup[gl_SubgroupID] = sum;
    barrier();
    if (gl_LocalInvocationIndex == 0) {
        for (uint i = 1; i < gl_NumSubgroups; i++) sum += ofSubgroup[i];
        sums[gl_WorkGroupID.x] = sum;
    }
}
