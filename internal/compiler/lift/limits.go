package lift

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/internal/stop"
)

// These keep lifting within about a gigabyte. Real programs stay far below
// them; one that runs on into a large region of data does not.
const (
	maxInstructions = 1 << 20
	maxBlocks       = 1 << 17
	maxIRValues     = 1 << 22
)

// exceeds reports whether count is past a limit, and then makes that the error of lifting.
func (c *Code) exceeds(count, limit int, what string) bool {
	if count > limit && c.err == nil {
		c.err = stop.Refuse(stop.Place{Program: c.label()}, "the program is too large: it has more than %d %s", limit, what)
	}
	return count > limit
}

// checkRoom makes it an error if the host could not hold what a back end makes of a large program.
func (c *Code) checkRoom(f *ir.Func) {
	const large, bytesPerValue = 1 << 16, 1280
	if size := bytesPerValue * uint64(len(f.Nodes)); len(f.Nodes) > large && c.err == nil {
		if err := hostmem.Check(size, size); err != nil {
			c.err = fmt.Errorf("program %s: %w", c.label(), err)
		}
	}
}

// givesUp ends the block if there is no use in going on.
func (l *lifter) givesUp() bool {
	l.code.exceeds(len(l.Blocks), maxBlocks, "basic blocks")
	l.code.exceeds(len(l.Nodes), maxIRValues, "IR values")
	l.ended = l.ended || l.code.err != nil
	return l.code.err != nil
}
