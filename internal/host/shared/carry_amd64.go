//go:build linux || windows

package shared

import "golang.org/x/sys/cpu"

const lineBytes = 64

// carryLines is carry for as many whole lines as the processor has masked
// stores for. It returns how many bytes that was.
func carryLines(to, from, shadow []byte) int {
	size := len(from) &^ (lineBytes - 1)
	if size == 0 || !cpu.X86.HasAVX512BW {
		return 0
	}
	carryMasked(&to[:size][0], &from[0], &shadow[:size][0], size)
	return size
}

//go:noescape
func carryMasked(to, from, shadow *byte, size int)
