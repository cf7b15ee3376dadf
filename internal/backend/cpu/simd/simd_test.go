package simd

import (
	"flag"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

var edges = []uint32{
	0, 1, 2, 31, 32, 33, 63, 64, 0x7fffff, 0x800000, 0x800001, 0x33000000, 0x33000001, 0x33800000, 0x387fe000, 0x3f000000, 0x3f7fffff,
	0x3f800000, 0x3f800001, 0x3f801000, 0x3fc00000, 0x40200000, 0x477fefff, 0x477ff000, 0x4effffff, 0x4f000000, 0x4f7fffff, 0x4f800000, 0x4f800001,
	0x7e800000, 0x7e800001, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff, 1<<32 - 1,
	0x3ff, 0x400, 0x1000, 0x3c00, 0x3c01, 0x3e00, 0x7bff, 0x7c00, 0x7c01, 0x7e00, // halves
}

func column(r *rand.Rand, lanes int) []uint32 {
	values := make([]uint32, lanes)
	for i := range values {
		values[i] = r.Uint32()
		switch r.IntN(5) {
		case 0, 1, 2:
			values[i] = edges[r.IntN(len(edges))] ^ r.Uint32()&(1<<31) ^ r.Uint32()&r.Uint32()&(1<<15)
		case 3: // of a moderate size
			values[i] = values[i]&0x87ff_ffff | 0x4000_0000 - r.Uint32()&(1<<27)
		}
	}
	return values
}

// trial is the arguments of a kernel.
type trial struct {
	a, b, c []uint32
	mask    uint64
}

// trials yields both wave sizes, many times.
func trials(yield func(trial) bool) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 500 {
		lanes := 32 << (i % 2)
		if !yield(trial{column(r, lanes), column(r, lanes), column(r, lanes), r.Uint64() >> (64 - lanes)}) {
			return
		}
	}
}

func (x trial) run(t *testing.T, k Kernel, scalar uint64) ([]uint32, uint64) {
	const untouched = 0xdead_beef
	d := slices.Repeat([]uint32{untouched}, len(x.a)+2)
	mask := k(&d[1], &x.a[0], &x.b[0], &x.c[0], scalar, len(x.a))
	if d[0] != untouched || d[len(d)-1] != untouched || mask>>1>>(len(x.a)-1) != 0 {
		t.Fatal("a kernel went past its lanes")
	}
	return d[1 : len(d)-1], mask
}

func onEachHost(t *testing.T, test func(t *testing.T)) {
	t.Run("host", test)
	defer func(own kernels) { host = own }(host)
	host = portable
	t.Run("portable", test)
}

func TestOperationsMatchEval(t *testing.T) {
	onEachHost(t, func(t *testing.T) {
		for op, kernel := range host.operations {
			for x := range trials {
				words, mask := x.run(t, kernel, x.mask)
				for i, word := range words {
					got, first, in := uint64(word), ir.I32, []uint64{uint64(x.a[i]), uint64(x.b[i]), x.mask >> i & 1}
					switch op {
					case ir.Select:
						first, in = ir.Bool, []uint64{in[2], in[0], in[1]}
					case ir.Eq, ir.LtU, ir.LtS, ir.Carry:
						got = mask >> i & 1
					}
					if want := ir.EvalOne(op, first, 0, in); got != want {
						t.Fatalf("%v of %x is %x, not %x", op, in, got, want)
					}
				}
			}
		}
		for x := range trials {
			for i := range x.b {
				x.b[i] = (x.b[i] + x.c[i]>>8) % uint32(len(x.b))
			}
			shuffled, _ := x.run(t, Shuffle(), 0)
			for i, lane := range x.b {
				if shuffled[i] != x.a[lane] {
					t.Fatalf("lane %d got %x from lane %d of %x", i, shuffled[i], lane, x.a)
				}
			}
			if got, _ := x.run(t, Broadcast(), x.mask); !slices.Equal(got, slices.Repeat([]uint32{uint32(x.mask)}, len(got))) {
				t.Fatalf("%x broadcasts as %x", x.mask, got)
			}
		}
	})
}

func TestFloatOperations(t *testing.T) {
	if host.compare == nil {
		t.Skip("this host has no kernels for them")
	}
	for x := range trials {
		relation, mode, signed := x.mask&15, x.mask&0xf0, x.mask>>8&1
		_, holds := x.run(t, FloatCompare(mode), relation)
		integers, _ := x.run(t, FloatToInt(signed != 0), 0)
		differences, _ := x.run(t, Difference(), 0)
		for i := range x.a {
			in := []uint64{uint64(x.a[i]), uint64(x.b[i]), mode}
			if want := ir.EvalOne(ir.FloatCompare, ir.I32, relation, in); holds>>i&1 != want {
				t.Fatalf("relation %d of %x is not %d", relation, in, want)
			}
			if want := ir.EvalOne(ir.FloatToInt, ir.I32, signed, in); uint64(integers[i]) != want {
				t.Fatalf("%x converts to %x, not %x", in[0], integers[i], want)
			}
			if want := texture.Gradients(texture.Dim2D, [3]uint32{x.b[i]}, [2][3]uint32{{x.a[i]}})[0][0]; differences[i] != want {
				t.Fatalf("the gradient of %x is %x, not %x", in[:2], differences[i], want)
			}
		}
	}
}

// check compares a kernel with its built-in, and returns how many lanes it took.
func (x trial) check(t *testing.T, r *builtin.Function, k Kernel, mode uint64) (taken int) {
	got, left := x.run(t, k, 0)
	in, want := make([][]uint64, 3), make([]uint64, len(got))
	for i, words := range [][]uint32{x.a, x.b, x.c}[:len(r.Params)-1] {
		for _, word := range words {
			in[i] = append(in[i], uint64(word))
		}
	}
	in = append(in[:len(r.Params)-1], slices.Repeat([]uint64{mode}, len(got)))
	r.Run(nil, ^uint64(0)>>(64-len(got)), in, [][]uint64{want})
	for i := range got {
		if left>>i&1 != 0 {
			continue
		}
		taken++
		if uint64(got[i]) != want[i] {
			t.Fatalf("%s of %x, %x, %x in mode %x is %x, not %x", r.Name, x.a[i], x.b[i], x.c[i], mode, got[i], want[i])
		}
	}
	return taken
}

func TestBuiltinsMatchInTheLanesThatTheyTake(t *testing.T) {
	onEachHost(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(3, 4))
		for r, variants := range host.builtins {
			for _, v := range variants {
				taken, all := 0, 0
				for x := range trials {
					mode := uint64(random.Uint32())&^v.mask | v.want
					taken, all = taken+x.check(t, r, KernelOf(r, mode), mode), all+len(x.a)
				}
				if taken < all/10 {
					t.Errorf("%s took only %d lanes of %d", r.Name, taken, all)
				}
			}
		}
	})
}

func TestDoublesMatchInTheLanesThatTheyTake(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	highs := []uint32{0, 1, 0xf_ffff, 0x10_0000, 0x1ff0_0000, 0x2000_0000, 0x3ca0_0000, 0x3fef_ffff, 0x3ff0_0000, 0x5fe0_0000, 0x7fef_ffff, 0x7ff0_0000, 0x7ff8_0000}
	for r := range doubleKernels {
		taken, all := 0, 0
		for x := range trials {
			lanes, mode := len(x.a), uint64(random.Uint32())&^halfRounding|keepsHalves
			var operands [3]Doubles
			in := make([][]uint64, len(operands))
			for i, low := range [][]uint32{x.a, x.b, x.c} {
				operands[i] = Doubles{low, make([]uint32, lanes)}
				for lane := range low {
					low[lane] &= -(random.Uint32() & 1)
					operands[i].High[lane] = highs[random.IntN(len(highs))] | random.Uint32()&(1<<31)
					in[i] = append(in[i], operands[i].bits(lane))
				}
			}
			got, want := Doubles{make([]uint32, lanes), make([]uint32, lanes)}, make([]uint64, lanes)
			left := DoubleKernelOf(r, mode)(got, operands[0], operands[1], operands[2])
			in = append(in[:len(r.Params)-1], slices.Repeat([]uint64{mode}, lanes))
			r.Run(nil, ^uint64(0)>>(64-lanes), in, [][]uint64{want})
			for lane := range want {
				if left>>lane&1 == 0 && got.bits(lane) != want[lane] {
					t.Fatalf("%s of %x, %x, %x is %x, not %x", r.Name, operands[0].bits(lane), operands[1].bits(lane), operands[2].bits(lane), got.bits(lane), want[lane])
				}
			}
			taken, all = taken+lanes-bits.OnesCount64(left), all+lanes
		}
		if taken < all/2 {
			t.Errorf("%s took only %d lanes of %d", r.Name, taken, all)
		}
		for _, mode := range []uint64{0, 0x40, 0x80, keepsHalves | 4, keepsHalves | 8} {
			if DoubleKernelOf(r, mode) != nil {
				t.Errorf("%s has a kernel for mode %#x, which flushes or does not round to nearest", r.Name, mode)
			}
		}
	}
}

var exhaustive = flag.Bool("exhaustive", false, "try every significand in TestApproximationsMatch")

// These kernels take many steps, or other steps than their built-ins.
func TestApproximationsMatch(t *testing.T) {
	stride := uint32(61)
	if *exhaustive {
		stride = 1
	}
	words := make([]uint32, 64)
	for _, r := range []*builtin.Function{softfloat.Rcp32Builtin, softfloat.Sqrt32Builtin, softfloat.Rsq32Builtin, softfloat.Exp232Builtin, softfloat.Log232Builtin} {
		k := KernelOf(r, 0)
		for next := uint32(0x3f80_0000); k != nil && next < 0x4080_0000; { // from 1 to 4
			for i := range words {
				words[i], next = next, next+stride
			}
			if taken := (trial{a: words, b: words, c: words}).check(t, r, k, 0); taken != len(words) {
				t.Fatalf("%s left ordinary numbers", r.Name)
			}
		}
	}
}

func TestWindow(t *testing.T) {
	bytes := make([]byte, 68)
	for i := range bytes {
		bytes[i] = byte(i + 1)
	}
	onEachHost(t, func(t *testing.T) {
		for x := range trials {
			w, got := Window{Offset: x.b[0] & x.b[1], Limit: []uint32{0, 1, 33, 65, 66, 1 << 31, 1<<32 - 1}[x.mask%7]}, x.c
			w.Read(got, x.a, x.mask, bytes)
			for i, address := range x.a {
				var want uint32
				if at := address + w.Offset; at <= 64 && at < w.Limit && x.mask>>i&1 == 1 {
					want = at*0x01010101 + 0x04030201
				}
				if got[i] != want {
					t.Fatalf("lane %d of %d read %#x at %#x + %#x, not %#x", i, len(got), got[i], address, w.Offset, want)
				}
			}
		}
	})
}

func TestInsertUnormMatchesEncodeByte(t *testing.T) {
	onEachHost(t, func(t *testing.T) {
		for x := range trials {
			for i := 0; i < len(x.a); i += 2 { // beside a tie
				x.a[i] = math.Float32bits((float32(x.c[i]%255)+0.5)/255) + x.b[i]%3 - 1
			}
			shift := x.mask % 4 * 8
			words, _ := x.run(t, InsertUnorm(), shift)
			for i, word := range words {
				if want := texture.EncodeByte(x.a[i])<<shift | x.b[i]; word != want {
					t.Fatalf("%x in %x gives %x, not %x", x.a[i], x.b[i], word, want)
				}
			}
		}
	})
}
