//go:build !amd64

package simd

func vectorised(k kernels) kernels { return k }
