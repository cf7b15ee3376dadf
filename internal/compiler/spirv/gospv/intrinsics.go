package gospv

import (
	"errors"
	"go/types"

	"github.com/wavelift/wavelift/internal/builtin/portable"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// intrinsic is a function that is declared with no body.
type intrinsic func(b *builder, args, results []value)

func unaryIntrinsic(op spv.Op, to kind) intrinsic {
	return func(b *builder, args, results []value) { results[0] = b.unary(op, to, args[0]) }
}

func binaryIntrinsic(op spv.Op) intrinsic {
	return func(b *builder, args, results []value) { results[0] = b.binary(op, args[0], args[1]) }
}

func storeIntrinsic(op spv.Op) intrinsic {
	return func(b *builder, args, _ []value) { b.append(operation{op, void, [3]value(args)}, bitRange{}, nil) }
}

// load gives zeros for the results past the count.
func (b *builder) load(payload, address, count value, results []value) {
	words, known := b.known(count)
	if !known {
		panic(failure{errors.New("the count of a builtin.LoadWords is not a constant")})
	}
	access := b.append(operation{opLoad, void, [3]value{payload, address, count}}, bitRange{}, nil)
	for i := range results {
		results[i] = b.constant(word, 0)
		if uint64(i) < words {
			results[i] = b.pure(opResult, word, unknown(word), value(i), access)
		}
	}
}

var intrinsics = map[string]intrinsic{
	"math.Float32bits":     unaryIntrinsic(spv.OpBitcast, word),
	"math.Float32frombits": unaryIntrinsic(spv.OpBitcast, single),
	"math.Float64bits":     unaryIntrinsic(spv.OpBitcast, long),
	"math.Float64frombits": unaryIntrinsic(spv.OpBitcast, double),
	"bits.OnesCount32":     unaryIntrinsic(spv.OpBitCount, word),
	"bits.Reverse32":       unaryIntrinsic(spv.OpBitReverse, word),
	"bits.TrailingZeros32": func(b *builder, args, results []value) {
		results[0] = b.with(opUMin, b.unary(opLSB, word, args[0]), 32)
	},
	"bits.Len32": func(b *builder, args, results []value) {
		if top := b.unary(opMSB, word, args[0]); b.at(top).known() {
			results[0] = b.with(spv.OpIAdd, top, 1)
		} else {
			results[0] = b.pure(spv.OpIAdd, word, atMost(32), top, b.constant(word, 1))
		}
	},
	"builtin.Folded":    func(b *builder, args, results []value) { results[0] = b.truth(b.at(args[0]).known()) },
	"builtin.Floor":     unaryIntrinsic(opFloor, single),
	"builtin.RoundEven": unaryIntrinsic(opRoundEven, single),
	"builtin.Abs":       unaryIntrinsic(opFAbs, single),
	"builtin.Min":       binaryIntrinsic(opNMin),
	"builtin.Max":       binaryIntrinsic(opNMax),
	"builtin.MulAdd":    func(b *builder, args, results []value) { results[0] = b.pure(opFma, single, unknown(single), args...) },
	"builtin.Load32":    func(b *builder, args, results []value) { b.load(args[0], args[1], b.constant(word, 1), results) },
	"builtin.LoadWords": func(b *builder, args, results []value) { b.load(args[0], args[1], args[2], results) },
	"builtin.Unbound": func(b *builder, args, results []value) {
		results[0] = b.append(operation{opUnbound, boolean, [3]value{args[0], args[1]}}, unknown(boolean), nil)
	},
	"builtin.Store8":  storeIntrinsic(opStore8),
	"builtin.Store16": storeIntrinsic(opStore16),
	"builtin.Store32": storeIntrinsic(opStore32),
}

// intrinsicFor returns nil for an ordinary function.
func intrinsicFor(fn *types.Func) intrinsic {
	if !portable.IsStandard(fn.Pkg().Path()) {
		return nil
	}
	return intrinsics[fn.Pkg().Name()+"."+fn.Name()]
}
