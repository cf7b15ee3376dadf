// Package tessellator cuts patches on a device. It gives the primitives of the
// sequential tessellator in internal/backend/geometry, in the same order and
// bit for bit, but finds each from its number alone.
//
// PatchOf runs once for a patch. Its primitives are then divided among Groups
// workgroups, in which every lane calls LaneOf for one vertex and one primitive.
//
// A triangle or a quad is cut into concentric rings, numbered from the outside.
// The triangles between a side of one ring and that of the next are a seam.
// Each is a step along the seam's outer or inner row of points, and so adds one
// vertex to those before it.
//
// It is portable Go.
package tessellator

//go:generate go run ../gen
