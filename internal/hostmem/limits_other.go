//go:build !linux

package hostmem

import "math"

func fits(size, written uint64) error { return nil }

func room() uint64 { return math.MaxUint64 }
