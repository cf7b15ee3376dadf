package spirv

import (
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/builtin"
	sf "github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// A host picks the sign and the payload of the NaNs that its arithmetic gives. That
// does no harm while a NaN stays a NaN. It is exposed if those bits can reach an
// ordinary number, an address or a branch, as through copysign. This file finds the
// exposed values by a backward dataflow analysis, in the manner of demanded bits.

// nanPlaces is a set of the ways in which a value may hold a NaN.
type nanPlaces uint8

const (
	lowF16 nanPlaces = 1 << iota
	highF16
	wholeF32
	lowOfF64
	highOfF64
	wholeF64

	allPlaces = 2*wholeF64 - 1
)

var placesOfType = [...]nanPlaces{sf.F16: lowF16, sf.PackedF16: lowF16 | highF16, sf.F32: wholeF32, sf.F64: wholeF64}

// nanLayouts have the sign of each place and its other bits. A host may choose the
// sign and the payload.
var nanLayouts = []struct {
	place                   nanPlaces
	sign, exponent, payload uint64
}{
	{lowF16, 0x8000, 0x7c00, 0x3ff},
	{highF16, 0x8000 << 16, 0x7c00 << 16, 0x3ff << 16},
	{wholeF32, 1 << 31, 0xff << 23, 1<<23 - 1},
	{lowOfF64, 0, 0, 1<<32 - 1},
	{highOfF64, 1 << 31, 0x7ff << 20, 1<<20 - 1},
	{wholeF64, 1 << 63, 0x7ff << 52, 1<<52 - 1},
}

// exposure has, by value, the places in which a NaN would be exposed.
type exposure struct {
	*ir.Func
	places     []nanPlaces
	signatures []*sf.Signature          // by built-in; nil for those of other packages
	reloaded   [ir.Device + 1]nanPlaces // of what is loaded from where the program may have stored it
	rereads    func(load ir.Value) bool
	outputs    nanPlaces   // of what leaves the program
	carries    ir.ValueSet // the values that may hold a NaN of the host's; no others matter
	uses       []int32     // but for those in compares with a constant
	again      bool        // a sweep has passed a value that has gained places since
}

var (
	nanSources  = ir.Ops(ir.Call, ir.Load, ir.Atomic, ir.CallMemory, ir.CallDevice)
	memoryCalls = ir.Ops(ir.CallMemory, ir.CallDevice)
	// passesNaNs must have each operation that passBack sees through. Any other takes all
	// NaNs alike or exposes them, so that its result has none of the host's.
	passesNaNs = ir.Ops(ir.Phi, ir.Select, ir.Known, ir.Extract, ir.FirstLane, ir.Shuffle,
		ir.Pack, ir.Low, ir.High, ir.Shl, ir.ShrU, ir.And, ir.Or, ir.Xor, ir.Add)
)

// findExposure follows a dispatch's NaNs through LDS and memory. Those of a draw's stage
// are followed only through scratch, since LDS there holds what one stage passes to the next.
func findExposure(f *ir.Func, outputs nanPlaces, dispatch bool) *exposure {
	x := &exposure{Func: f, outputs: outputs, places: ir.ByValue[nanPlaces](f), signatures: make([]*sf.Signature, len(f.Builtins))}
	for i, r := range f.Builtins {
		if r.Source == sf.Add32Builtin.Source {
			x.signatures[i], x.again = signatureOf(r), true
		}
	}
	if !x.again {
		return x
	}
	x.carries, x.rereads = ir.ByValue[bool](f), findRereads(f, dispatch)
	for _, v := range f.Find(nanSources) {
		x.carries[v] = f.Op(v) == ir.Call || x.rereads(v)
	}
	f.Propagate(x.carries, passesNaNs)
	users := arena.Room[ir.Value](f.Arena, len(f.Nodes))
	for v := range f.All {
		if x.carries[v] || f.HasMarkedArg(v, x.carries) {
			users = append(users, v)
		}
	}
	passed := ir.ByValue[nanPlaces](f) // the places that each had when a sweep last passed it
	for first := true; x.again; first = false {
		x.again = false
		for _, v := range slices.Backward(users) {
			if first || passed[v] != x.places[v] || f.Nodes[v].IsAccess() || memoryCalls[f.Op(v)] {
				passed[v] = x.places[v]
				x.passBack(v)
			}
		}
	}
	return x
}

var signatures sync.Map // *builtin.Function → *sf.Signature

func signatureOf(r *builtin.Function) *sf.Signature {
	signature, ok := signatures.Load(r)
	if !ok {
		signature, _ = signatures.LoadOrStore(r, new(sf.SignatureOf(r)))
	}
	return signature.(*sf.Signature)
}

// isOnlyCompared reports whether all that uses v compares it with a constant.
func (x *exposure) isOnlyCompared(v ir.Value) bool {
	if x.uses == nil {
		x.uses = x.UseCounts()
		for _, compare := range x.Find(compares) {
			if side, ok := x.comparesConstant(compare); ok {
				x.uses[x.Arg(compare, side)]--
			}
		}
	}
	return x.uses[v] == 0
}

var compares = ir.Ops(ir.Eq, ir.LtU, ir.LtS)

// isExposed reports whether a float built-in's call must give the guest's NaN.
func (x *exposure) isExposed(call ir.Value) bool {
	return x.places[call]&placesOfType[x.signatures[x.Nodes[call].Imm].Result] != 0
}

func (x *exposure) expose(places nanPlaces, values ...ir.Value) {
	for _, v := range values {
		x.places[v] |= places
	}
}

// passBack exposes what v makes of its arguments.
func (x *exposure) passBack(v ir.Value) {
	n, args, own := &x.Nodes[v], x.Args(v), x.places[v]
	// moved is for an operation that takes a NaN from one place to another, and breaks the rest.
	moved := func(from, to, dropped nanPlaces) nanPlaces {
		if own&to == 0 {
			dropped |= from
		}
		return allPlaces &^ dropped
	}
	constant, withConstant := uint64(0), false
	if len(args) > 1 {
		constant, withConstant = x.Constant(args[1])
	}
	switch op := n.Op; {
	case op == ir.Extract && n.Type == ir.Bool:
	case op == ir.Phi:
		for _, arg := range args {
			x.again = x.again || x.Nodes[arg].Block >= n.Block && own&^x.places[arg] != 0
		}
		x.expose(own, args...)
	case op == ir.Select, op == ir.Known, op == ir.Extract, op == ir.FirstLane:
		x.expose(own, args...)
	case op == ir.Shuffle:
		x.expose(own, args[0])
		x.expose(allPlaces, args[1])
	case op == ir.Call && x.signatures[n.Imm] != nil:
		for i, t := range x.signatures[n.Imm].Params {
			x.expose(allPlaces&^placesOfType[t]&^ignoredBeside(t), args[i])
			if x.isExposed(v) && !x.dropsNaN(v) {
				x.expose(placesOfType[t], args[i])
			}
		}
	case op == ir.FloatCompare, op == ir.FloatToInt:
		x.expose(allPlaces&^(wholeF32|wholeF64), args...)
	case n.IsAccess():
		x.passBackAccess(v)
	case memoryCalls[op] && writesGuestMemory(x.Func, v):
		x.throughMemory(v, ir.Global, args)
		x.expose(x.outputs, args...)
	case memoryCalls[op]:
		x.throughMemory(v, ir.Global, nil)
		x.expose(x.outputs, args...)
	case !op.Evaluable() && op != ir.LaneBit: // textures and the fixed functions take any NaN alike
		x.expose(x.outputs, args...)
	case op == ir.Pack:
		x.expose(moved(lowOfF64, wholeF64, 0), args[0])
		x.expose(moved(highOfF64, wholeF64, 0), args[1])
	case op == ir.Low:
		x.expose(moved(wholeF64, lowOfF64, 0), args[0])
	case op == ir.High:
		x.expose(moved(wholeF64, highOfF64, 0), args[0])
	case op == ir.Shl && withConstant && constant == 16:
		x.expose(moved(lowF16, highF16, highF16), args[0])
	case op == ir.ShrU && withConstant && constant == 16:
		x.expose(moved(highF16, lowF16, lowF16), args[0])
	case op == ir.And && withConstant:
		x.expose(x.throughMask(own, ^constant, true), args[0])
	case op == ir.Or || op == ir.Xor:
		for i, arg := range args {
			x.expose(x.throughMask(own, x.PossibleBits(args[1-i]), false), arg)
		}
	case op == ir.LtU || op == ir.LtS || op == ir.Eq:
		x.passBackCompare(v)
	case op == ir.Add && withConstant && x.isOnlyCompared(v): // the compares have looked through it
	default:
		x.expose(allPlaces, args...)
	}
}

// dropsNaN matches a minimum or a maximum with a number, in a mode in which that wins.
func (x *exposure) dropsNaN(call ir.Value) bool {
	args, infinity := x.Args(call), uint64(0)
	switch x.Callee(call) {
	case sf.Min16Builtin, sf.Max16Builtin:
		infinity = 0x7c00
	case sf.Min32Builtin, sf.Max32Builtin:
		infinity = ir.I32.Infinity()
	default:
		return false
	}
	mode, known := x.Constant(args[2])
	return known && mode&ieeeMode == 0 && slices.ContainsFunc(args[:2], func(arg ir.Value) bool {
		bits, ok := x.Constant(arg)
		return ok && bits&(infinity|(infinity-1)) <= infinity
	})
}

func ignoredBeside(t sf.Type) nanPlaces {
	if t == sf.F16 {
		return highF16
	}
	return 0
}

// throughMask is for a bitwise operation that may change some bits, perhaps by clearing them.
func (x *exposure) throughMask(own nanPlaces, changed uint64, clears bool) (places nanPlaces) {
	for _, l := range nanLayouts {
		switch {
		case clears && (l.sign|l.payload)&^changed == 0:
		case changed&(l.exponent|l.payload) == 0:
			places |= own & l.place
		default:
			places |= l.place
		}
	}
	return places
}

func (x *exposure) passBackAccess(v ir.Value) {
	a := x.Nodes[v].Access()
	_, address, data := a.Split(x.Args(v))
	x.expose(allPlaces, address...)
	x.expose(x.outputs, data...)
	switch op := x.Op(v); {
	case op == ir.Atomic:
		x.expose(allPlaces, data...)
	case op == ir.Store && a.Bytes < 4:
		x.expose(allPlaces&^(lowF16*nanPlaces(a.Bytes/2)|highF16), data...)
	}
	space := a.Space
	if space != ir.Scratch && space != ir.LDS {
		space = ir.Global // however it is addressed
	}
	x.throughMemory(v, space, data)
}

// throughMemory exposes, in what is stored to a space, whatever is exposed in what is read back from it.
func (x *exposure) throughMemory(v ir.Value, space ir.Space, data []ir.Value) {
	if x.places[v]&^x.reloaded[space] != 0 && x.rereads(v) {
		x.reloaded[space] |= x.places[v]
		x.again = true
	}
	x.expose(x.reloaded[space], data...)
}

func writesGuestMemory(f *ir.Func, v ir.Value) bool {
	if memoryCalls[f.Op(v)] {
		return f.Callee(v).Effect == builtin.Writes
	}
	return f.Op(v) == ir.Store && f.Nodes[v].Access().Space != ir.Scratch && f.Nodes[v].Access().Space != ir.LDS
}

// findRereads returns a test of whether a load may see a store of the same program. In
// guest memory, that is one which can run after a store, or can see another wave's.
func findRereads(f *ir.Func, dispatch bool) func(load ir.Value) bool {
	afterStore, stored := ir.ByValue[bool](f), ir.ByBlock[bool](f)
	for again := dispatch; again; {
		again = false
		for b := range f.Blocks {
			some := stored[b]
			for _, v := range f.Blocks[b].Values {
				afterStore[v] = some
				some = some || writesGuestMemory(f, v) || f.Op(v) == ir.Barrier && f.Nodes[v].Imm == ir.OrdersGuestMemory
			}
			for _, succ := range f.Blocks[b].Succs {
				again = again || some && !stored[succ] && int(succ) <= b
				stored[succ] = stored[succ] || some
			}
		}
	}
	return func(load ir.Value) bool {
		if memoryCalls[f.Op(load)] {
			return afterStore[load]
		}
		a := f.Nodes[load].Access()
		return a.Space == ir.Scratch || dispatch && (a.Space == ir.LDS || afterStore[load] || a.Flags&ir.Coherent != 0)
	}
}

// comparesConstant matches an integer compare of one side with a constant.
func (x *exposure) comparesConstant(v ir.Value) (side int, ok bool) {
	if op := x.Op(v); op != ir.LtU && op != ir.LtS && op != ir.Eq {
		return 0, false
	} else if x.Op(x.Arg(v, 0)) == ir.Const {
		return 1, true
	}
	return 0, x.Op(x.Arg(v, 1)) == ir.Const
}

// passBackCompare sees through a test of a range that has all NaNs or none, as in v_cmp_class.
func (x *exposure) passBackCompare(v ir.Value) {
	args := x.Args(v)
	side, ok := x.comparesConstant(v)
	if !ok {
		x.expose(allPlaces, args...)
		return
	}
	limit := x.Nodes[args[1-side]].Imm
	tested, t := args[side], x.Type(args[side])
	// The outcome changes only between a value and the one below it at these edges.
	edges := []uint64{limit + uint64(side), 0}
	if x.Op(v) == ir.LtS {
		edges[1] = t.SignBit()
	} else if x.Op(v) == ir.Eq {
		edges = []uint64{limit, limit + 1}
	}
	var added uint64
	if inner, constant, ok := x.WithConstant(tested, ir.Add); ok {
		tested, added = inner, constant
	}
	outcome := func(bits uint64) uint64 {
		in := []uint64{limit, limit}
		in[side] = (bits + added) & t.Ones()
		return ir.EvalOne(x.Op(v), t, 0, in)
	}
	possible, places := x.PossibleBits(tested), allPlaces
	for _, l := range nanLayouts {
		whole := l.sign | l.exponent | l.payload
		alike := l.sign != 0 && possible&^whole == 0
		for _, sign := range []uint64{0, l.sign & possible} {
			least, most := sign|l.exponent+1, sign|l.exponent|l.payload
			if l.place == highOfF64 { // its payload may be in the other half
				least--
			}
			for _, edge := range edges {
				edge = (edge - added) & t.Ones()
				alike = alike && (edge <= least || edge > most) && outcome(least) == outcome(l.exponent+1)
			}
		}
		if alike {
			places &^= l.place
		}
	}
	x.expose(places, tested)
}
