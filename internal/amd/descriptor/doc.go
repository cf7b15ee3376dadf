// Package descriptor names the fields of the resource descriptors that programs
// hold in SGPRs: a buffer's (V#), an image's (T#), a sampler's (S#) and a BVH's.
// It says where each field lies, and nothing of what the hardware does with it.
//
// The package is portable Go, so built-in functions use it on a device too.
package descriptor

//go:generate go run ../../builtin/gen
