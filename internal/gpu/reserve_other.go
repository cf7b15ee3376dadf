//go:build !linux && !darwin

package gpu

func reserve(size int) ([]byte, error) { return make([]byte, size), nil }

func release([]byte) {}
