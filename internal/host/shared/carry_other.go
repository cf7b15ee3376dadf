//go:build linux && !amd64

package shared

func carryLines(to, from, twin []byte) int { return 0 }
