//go:build !linux && !darwin && !windows

package hostmem

// Reserve returns zeros.
func Reserve(size int) ([]byte, error) { return make([]byte, size), nil }

// Release leaves them to the collector.
func Release([]byte) {}
