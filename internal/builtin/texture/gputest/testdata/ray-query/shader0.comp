#version 460
#extension GL_EXT_ray_query : require
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer R { vec4 r[][64][2]; }; layout(push_constant) uniform P { uvec2 top; };
      void main() { uvec2 p = gl_GlobalInvocationID.xy; rayQueryEXT q; rayQueryInitializeEXT(q, accelerationStructureEXT(top), p.x % 3 == 0 ? gl_RayFlagsCullBackFacingTrianglesEXT : 0, 255, vec3(0.01, 0.02, -3), 0.01, vec3((vec2(p) - 31.7) / 80.0, 1), 100.0);
        while (rayQueryProceedEXT(q)) {}
        bool hit = rayQueryGetIntersectionTypeEXT(q, true) != 0;
        r[p.y][p.x][0] = hit ? vec4(rayQueryGetIntersectionTEXT(q, true), rayQueryGetIntersectionBarycentricsEXT(q, true), rayQueryGetIntersectionPrimitiveIndexEXT(q, true)) : vec4(-1);
        r[p.y][p.x][1] = hit ? vec4(rayQueryGetIntersectionInstanceIdEXT(q, true), rayQueryGetIntersectionFrontFaceEXT(q, true), 0, 0) : vec4(-1); }
