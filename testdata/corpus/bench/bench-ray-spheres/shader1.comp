#version 460
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer S { vec4 spheres[]; };
layout(binding = 1) writeonly buffer O { float o[]; };
layout(push_constant) uniform P { uint n; };
void main() {
    uvec2 p = gl_GlobalInvocationID.xy;
    vec3 ray = normalize(vec3(vec2(p) / 1024.0 - 0.5, 1)), eye = vec3(0.5, 0.5, -1);
    float nearest = 3;
    for (uint i = 0; i < n; i++) {
        vec3 centre = spheres[i].xyz - eye;
        float along = dot(centre, ray), inside = 0.01 * spheres[i].w - dot(centre, centre) + along * along;
        if (inside > 0) nearest = min(nearest, along - sqrt(inside));
    }
    o[p.y * 1024 + p.x] = nearest;
}
