#version 460
// vulkan.c makes a pipeline for each bug.
#extension GL_EXT_buffer_reference : require

layout(local_size_x = 128) in;
layout(constant_id = 0) const int bug = 0;
layout(binding = 0) buffer Out { uint o[]; };
layout(binding = 1) buffer In { uint i[]; };
layout(buffer_reference) buffer Pointer { uint at[]; };
layout(push_constant) uniform Constants { Pointer pointer; };

shared uint tile[128];

void main() {
    uint id = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;
    switch (bug) {
    case 0: o[id] = i[id] + id + 1; break;
    case 1: o[id + 1] = id; break;
    case 2: tile[t] = t; o[id] = tile[127 - t]; break;
    case 3: if (t == 0) o[0] += 1; break;
    case 4: o[id] = i[id] * 3; break;
    case 5: o[id] = i[id] * 5; break;
    case 6: o[id] = pointer.at[id]; break;
    case 7: o[id] = i[id] * 7; break;
    }
}
