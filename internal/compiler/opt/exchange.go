package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// A long program with a reduction or a scan need not be folded for its sake. Where
// the whole group comes to a cross-lane operation together, lanes that otherwise
// branch by themselves can exchange their values through LDS.

// valuesPerExchange is how many divergent values make up for the barrier that one costs.
const valuesPerExchange = 24

// isExchange reports whether an operation reads other lanes, other than for a branch.
func isExchange(op ir.Op) bool { return op == ir.Ballot || op == ir.Shuffle || op == ir.FirstLane }

func (o *optimiser) exchangeStart() uint32 { return (o.GuestLDS + 15) &^ 15 }

// exchangeBytes are two buffers, with a dword for each lane of the group.
func (o *optimiser) exchangeBytes() uint32 { return 2 * 4 * o.Waves * o.Wave }

// mayExchange reports whether the program's exchanges can go through LDS, and are
// few enough. The lane-local proof sees to it that no lane of a wave skips one.
func (o *optimiser) mayExchange() bool {
	if o.exchangeStart()+o.exchangeBytes() > o.ExchangesBelow || !o.EvenBarriers {
		return false
	}
	var blocks []ir.BlockID
	values := 0
	for v := range o.All {
		if isExchange(o.Op(v)) {
			blocks = append(blocks, o.Nodes[v].Block)
		} else if o.Divergent(v) {
			values++
		}
	}
	if len(blocks) == 0 || values < valuesPerExchange*len(blocks) {
		return false
	}
	uneven := o.unevenBlocks()
	return !slices.ContainsFunc(blocks, func(b ir.BlockID) bool { return uneven[b] })
}

// exchanger writes exchanges. Those of a block take the two buffers in turn, so that
// one barrier for each also ends the reading of the one before.
type exchanger struct {
	*ir.Rewriter
	start, lanes uint32 // of the first buffer, and in each

	block  ir.BlockID // of the last exchange
	buffer uint32
	held   ir.Value // by that buffer
}

var exchangedDword = ir.Access{Space: ir.LDS, Bytes: 4, Align: 4}

func (x *exchanger) exchange(v ir.Value, args []ir.Value) ir.Value {
	if x.block != x.Block {
		x.block, x.held = x.Block, 0
		x.sync()
	}
	switch x.Old.Op(v) {
	case ir.Shuffle:
		return x.shuffle(args[0], args[1])
	case ir.FirstLane:
		mask, first := x.ballot(args[1]), x.Word(0)
		for half := len(mask) - 1; half >= 0; half-- {
			trailingZeros := x.Unary(ir.PopCount, x.AndNot(x.Plus(mask[half], -1), mask[half]))
			first = x.Select(x.NonZero(mask[half]), x.Plus(trailingZeros, int64(32*half)), first)
		}
		return x.shuffle(args[0], first)
	}
	mask := x.ballot(args[0])
	if len(mask) == 1 {
		return mask[0]
	}
	return x.Pack(mask[0], mask[1])
}

func (x *exchanger) sync() { x.Value(ir.WaveSync, ir.Void, 0) }

// place is the address of a lane of this wave, in the current buffer.
func (x *exchanger) place(lane ir.Value) []ir.Value {
	if x.lanes > x.Wave {
		lane = x.Add(x.Mul(x.Value(ir.WaveIndex, ir.I32, 0), x.Word(x.Wave)), lane)
	}
	return []ir.Value{x.Plus(x.Up(lane, 2), int64(x.start+4*x.lanes*x.buffer))}
}

func (x *exchanger) publish(v ir.Value) {
	x.buffer, x.held = 1-x.buffer, v
	x.Access(ir.Store, exchangedDword, x.Truth(true), x.place(x.Lane()), v)
	x.sync()
}

func (x *exchanger) shuffle(v, lane ir.Value) ir.Value {
	if x.held != v {
		x.publish(v)
	}
	return x.Access(ir.Load, exchangedDword, x.Truth(true), x.place(lane))
}

// ballot gathers each half of the mask in the place of its first lane.
func (x *exchanger) ballot(cond ir.Value) (halves []ir.Value) {
	x.publish(x.Word(0))
	x.held = 0
	gather := exchangedDword
	gather.Update = atomic.Or
	x.Access(ir.Atomic, gather, cond, x.place(x.Masked(x.Lane(), 32)), x.Shl(x.Word(1), x.Lane()), x.Word(0), x.Word(0))
	x.sync()
	for lane := uint32(0); lane < x.Wave; lane += 32 {
		halves = append(halves, x.Access(ir.Load, exchangedDword, x.Truth(true), x.place(x.Word(lane))))
	}
	return halves
}
