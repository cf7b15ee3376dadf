package listing

import (
	"encoding/binary"
	"strings"
	"testing"
)

// FuzzPrintStream reaches the printers of packets, registers and descriptors.
func FuzzPrintStream(f *testing.F) {
	seed, _ := binary.Append(nil, binary.LittleEndian, []uint32{
		0xc0087600, 0x240, 0x1000, 0x40000, 64, 0x31016fac, 0x12345, 0xc3800000, 0x7c01f, 0x91b00fac, // user data
		0xc0031500, 1, 1, 1, 1, // a dispatch
	})
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		stream := make([]uint32, len(data)/4)
		binary.Decode(data, binary.LittleEndian, stream)
		var text strings.Builder
		if err := PrintStream(t.Context(), &text, stream); err == nil && len(stream) > 0 && text.Len() == 0 {
			t.Error("nothing was printed, and there was no error")
		}
	})
}
