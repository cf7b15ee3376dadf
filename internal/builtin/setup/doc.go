// Package setup is the fixed-function part of a draw that a host does in
// shaders: it turns exported primitives into the triangles that the host
// rasterises, and moves texels between guest bytes and host images.
//
// It is portable Go. Its addresses are the device's, and are not checked.
package setup

//go:generate go run ../gen
