package cp_test

import (
	"testing"

	"github.com/wavelift/wavelift/internal/frontend/cp"
)

// This is how radeonsi keeps its registers from one submission to the next.
func TestShadowedRegistersAreLoadedAgain(t *testing.T) {
	for bank, opcodes := range map[uint32]struct{ load, set uint32 }{0xc000: {0x5e, 0x79}, 0x2c00: {0x5f, 0x76}, 0xa000: {0x61, 0x69}} {
		r := newRig(t)
		on, off, load := packet(0x28, 0x81018002, 0x81018003), packet(0x28, 0, 0x80000000), packet(opcodes.load, data, 0, 0x240, 3)
		r.run(on, load, packet(opcodes.set, 0x241, 5, 6), off, packet(opcodes.set, 0x240, 7, 8, 9))
		r.expect(data+4*0x240, 0, 5, 6)
		r.run(load)
		r.expectRegisters(cp.Graphics, bank+0x240, 0, 5, 6)
	}
}

func TestWhichWritesAreShadowed(t *testing.T) {
	r := newRig(t)
	r.put(data, words{3})
	r.run(packet(0x28, 0, 0x80000002), packet(0x61, data, 0, 0, 0), packet(0x5f, data, 0, 0, 0),
		packet(0x51, 0x105, 0xf0, 0xff), packet(0x9f, data, 0, 0x106, 1), packet(0x21, 0xa107, 0, 1), setSH(0x108, 1))
	r.expect(data+4*0x105, 0xf0, 3, 0, 0)
}
