#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer O { uint o[]; };
layout(push_constant) uniform P { uint n; };
shared uint totals[64];
void main() {
    uint carry = 0, t = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    for (uint base = 0; base < n; base += 256) {
        uint i = gl_WorkGroupID.x * n + base + t, sum = subgroupInclusiveAdd(x[i]);
        if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) totals[gl_SubgroupID] = sum;
        barrier();
        sum += carry;
        for (uint s = 0; s < gl_NumSubgroups; s++) {
            sum += s < gl_SubgroupID ? totals[s] : 0;
            carry += totals[s];
        }
        o[i] = sum;
        barrier();
    }
}
