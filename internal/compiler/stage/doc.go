// Package stage makes the shaders with which a host carries out a draw. It
// makes no Vulkan call.
//
// A hull, primitive or vertex program is a workgroup's program, so it runs as
// compute ([Geometry]) and leaves each lane's exports in a post-transform buffer. A vertex
// shader of ours ([PostTransform]) makes host triangles of those. A program that only works on
// vertices can be the vertex shader itself ([Vertex]). A pixel program becomes a
// fragment shader ([Pixel]). [Transfer] moves targets between guest bytes and
// host images. Their arithmetic is portable Go, in package setup.
//
// Beyond package abi, the modules use push constants, and the descriptor sets
// [VertexSet] and [ImageSet]. docs/vulkan.md has the reasons.
package stage
