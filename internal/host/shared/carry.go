//go:build linux || windows

package shared

import (
	"encoding/binary"
	"sync/atomic"
	"unsafe"
)

// carry stores the bytes in which from differs from shadow, and no others, in
// both to and shadow. It reads from once. The client may be writing to.
func carry(to, from, shadow []byte) {
	const lows, highs = 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	order := binary.NativeEndian
	for i := carryLines(to, from, shadow); i < len(from); {
		target := unsafe.Pointer(&to[i])
		if uintptr(target)%8 != 0 || len(from)-i < 8 {
			if b := from[i]; b != shadow[i] {
				to[i], shadow[i] = b, b
			}
			i++
			continue
		}
		word := order.Uint64(from[i:])
		if changed := word ^ order.Uint64(shadow[i:]); changed != 0 {
			order.PutUint64(shadow[i:], word)
			mask := (changed&lows + lows | changed) & highs >> 7 * 0xff // of the changed bytes
			storeMasked((*uint64)(target), word, mask)
		}
		i += 8
	}
}

func storeMasked(target *uint64, word, mask uint64) {
	if mask == ^uint64(0) {
		*target = word
		return
	}
	for old := atomic.LoadUint64(target); !atomic.CompareAndSwapUint64(target, old, old&^mask|word&mask); {
		old = atomic.LoadUint64(target)
	}
}
