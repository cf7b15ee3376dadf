package cp_test

import (
	"testing"

	"github.com/wavelift/wavelift/internal/frontend/cp"
)

func TestSetCoversAnyRun(t *testing.T) {
	for opcode, bank := range map[uint32]uint32{0x69: 0xa000, 0x6a: 0xa000, 0x76: 0x2c00, 0x9b: 0x2c00, 0x79: 0xc000, 0x7a: 0xc000} {
		r := newRig(t)
		r.run(packet(opcode, 0x241, 1, 2, 3, 4, 5), packet(opcode, 0x3000_0243, 9))
		r.expectRegisters(cp.Graphics, bank+0x240, 0, 1, 2, 9, 4, 5, 0)
	}
}

func TestQueuesKeepTheirOwnRegisters(t *testing.T) {
	r := newRig(t)
	r.succeeds(r.submit(cp.Graphics, setSH(0x240, 1)))
	r.succeeds(r.submit(cp.Compute, setSH(0x241, 2)))
	r.expectRegisters(cp.Graphics, 0x2e40, 1, 0)
	r.expectRegisters(cp.Compute, 0x2e40, 0, 2)
}

func TestClearState(t *testing.T) {
	r := newRig(t)
	defaults := func() {
		t.Helper()
		r.expectRegisters(cp.Graphics, 0xa080, 0, 0x80000000, 0x40004000, 0xffff) // window offset, scissor, clip rule
		r.expectRegisters(cp.Graphics, 0xa08e, 0xffffffff, 0xffffffff)            // target and shader masks
		r.expectRegisters(cp.Graphics, 0xa0d2, 0, 0x3f800000)                     // the last viewport's depth range
		r.expectRegisters(cp.Graphics, 0xa204, 0x90000, 4)                        // clip and mode control
	}
	defaults()
	r.run(packet(0x69, 0x80, 7, 7, 7, 7), setSH(0x240, 5), packet(0x12, 3))
	defaults()
	r.run(packet(0x12, 2))
	r.expectRegisters(cp.Graphics, 0xa080, 7, 7, 7, 7)
	r.run(packet(0x12, 0))
	defaults()
	r.expectRegisters(cp.Graphics, 0x2e40, 5)
	r.expectRegisters(cp.Graphics, 0x263e, 0x444)
}

func TestReadModifyWrite(t *testing.T) {
	r := newRig(t)
	r.run(packet(0x69, 0x105, 0x1234), packet(0x51, 0x105, 0xff0, 0xfabf))
	r.expectRegisters(cp.Graphics, 0xa105, 0x1ab4)
	r.run(packet(0x79, 0x40, 0xff, 0x300), packet(0x21, 1<<30|0xc040, 0x0f, 0xc041))
	r.expectRegisters(cp.Graphics, 0xc040, 0x30f)
}

func TestLoadRangesFromAnImageOfTheBank(t *testing.T) {
	for opcode, bank := range map[uint32]uint32{0x5e: 0xc000, 0x5f: 0x2c00, 0x61: 0xa000} {
		r := newRig(t)
		r.put(data+4*0x240, words{1, 2, 3, 4, 5})
		load := packet(opcode, data, 0, 0x240, 2, 0x244, 1)
		r.run(packet(0x28, 0x80000000, 0x80000000), load)
		r.expectRegisters(cp.Graphics, bank+0x240, 0, 0)
		r.run(packet(0x28, 0x81018003, 0), load)
		r.expectRegisters(cp.Graphics, bank+0x240, 1, 2, 0, 0, 5)
	}
}

func TestLoadIndexed(t *testing.T) {
	r := newRig(t)
	r.put(data, words{1, 2, 3, 4})
	r.run(packet(0x28, 0x80000000, 0x80000000), packet(0x63, data, 0, 0x243, 3))
	r.expectRegisters(cp.Graphics, 0x2e42, 0, 1, 2, 3, 0)
	r.run(packet(0x11, 4, data, 0), packet(0x9f, 1, 8, 0x105, 2))
	r.expectRegisters(cp.Graphics, 0xa105, 3, 4, 0)
}

func TestConsoleTables(t *testing.T) {
	for header, bank := range map[uint32]uint32{0xc0039f00: 0xa000, 0xc0036300: 0x2c00, 0xc0036400: 0xc000} {
		r := newRig(t)
		r.put(data+4, words{0x242, 7, 0xffffffff, 8, 0x1000_0240, 9, 0x241, 10})
		r.run(words{header, data + 4, 0, 0x80000000, 3})
		r.expectRegisters(cp.Graphics, bank+0x240, 9, 0, 7)
	}
}

func TestConsoleMarkersAndIndexType(t *testing.T) {
	r := newRig(t)
	r.run(words{0xc0017904, 0x342, 1}, words{0xc0027904, 0x342, 2, 3}, packet(0x7a, 0x20000243, 0x401))
	r.expectRegisters(cp.Graphics, 0xc342, 2, 3)
	r.expectRegisters(cp.Graphics, 0xc243, 0x401)
}

func TestDrawStatePackets(t *testing.T) {
	r := newRig(t)
	r.run(packet(0x2a, 1), packet(0x2f, 6), packet(0x26, 0x1002, 3), packet(0x13, 99))
	r.expectRegisters(cp.Graphics, 0xc243, 1)
	r.expectRegisters(cp.Graphics, 0xc24d, 6)
	r.expectRegisters(cp.Graphics, 0xc0f8, 0x1002, 3)
	r.expectRegisters(cp.Graphics, 0xa29e, 99)
}
