//go:build (linux || windows) && !amd64

package shared

func carryLines(to, from, shadow []byte) int { return 0 }
