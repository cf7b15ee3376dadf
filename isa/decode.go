package isa

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

// Decode reads the instruction at the start of code. It allocates only to
// report an error.
//
// It refuses an unknown opcode, a reserved operand, a run of registers that is
// misaligned or leaves its file, and a set bit that the opcode has no use for,
// unless that lies in a field that the hardware is known not to read. If code
// ends inside the instruction, the error wraps [io.ErrUnexpectedEOF]. With an
// error, only Size is set: it is how many bytes of code to skip.
func (t Target) Decode(code []byte) (Inst, error) {
	c := codec{Target: t}
	c.read(code)
	if c.err != nil {
		return Inst{Size: c.in.Size}, c.describeError(code[:c.in.Size])
	}
	return c.in, nil
}

func (c *codec) read(code []byte) {
	in := &c.in
	switch {
	case len(code) >= 8:
		c.bits = binary.LittleEndian.Uint64(code)
	case len(code) >= 4:
		c.bits = uint64(binary.LittleEndian.Uint32(code))
	default:
		in.Size, c.err = uint8(len(code)), io.ErrUnexpectedEOF
		return
	}
	if int(c.Chip) >= len(chipNames) {
		in.Size = 4
		c.reject("there is no %v", c.Chip)
		return
	}
	in.Encoding = encodingOf(uint32(c.bits))
	if in.Encoding == noEncoding {
		in.Size = 4
		c.reject("no encoding starts this way")
		return
	}

	f, opcodes := &encodings[in.Encoding], table()
	number := f.opcode.get(c.bits) | f.opcodeTop.get(c.bits)<<f.opcode.width
	in.Opcode = opcodes.byNumber[c.Chip][in.Encoding][number]
	c.op = &opcodes.infos[in.Opcode]
	in.Size = sizeOf(in.Encoding, c.op, c.bits)
	cutOff := int(in.Size) > len(code)
	if cutOff {
		in.Size = uint8(len(code))
	}
	switch {
	case cutOff:
		c.err = io.ErrUnexpectedEOF
		return
	case in.Opcode == 0:
		c.reject("%v has no %s opcode %d", c.Chip, f.name, number)
		return
	case in.Encoding == MIMG:
		copy(c.nsa[:], code[8:in.Size])
	case in.Encoding.isShortALU():
		in.Extension = extensionOf(c.bits)
	}
	if f.size == 4 && in.Extension == Plain {
		c.bits &= 0xffffffff
	}

	c.known = uint64(f.mask) | f.opcode.mask() | f.opcodeTop.mask()
	c.layout()
	if c.literal {
		in.Literal = binary.LittleEndian.Uint32(code[in.Size-4:])
	}
	if stray := c.bits &^ c.known; stray != 0 {
		c.reject("bits %08x %08x have no known meaning here", uint32(stray), uint32(stray>>32))
	}
}

// describeError adds the instruction's words to c.err.
func (c *codec) describeError(code []byte) error {
	var words strings.Builder
	for ; len(code) >= 4; code = code[4:] {
		fmt.Fprintf(&words, " %08x", binary.LittleEndian.Uint32(code))
	}
	for _, b := range code {
		fmt.Fprintf(&words, " %02x", b)
	}
	switch {
	case c.err == io.ErrUnexpectedEOF:
		return fmt.Errorf("cut-off instruction%s: %w", &words, c.err)
	case c.in.Opcode != 0:
		return fmt.Errorf("unknown instruction%s: %v: %w", &words, c.in.Opcode, c.err)
	}
	return fmt.Errorf("unknown instruction%s: %w", &words, c.err)
}
