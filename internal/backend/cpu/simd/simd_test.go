package simd

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/compiler/ir"
)

var edges = []uint64{
	0, 1, 2, 31, 32, 33, 63, 64, 0x7fffff, 0x800000, 0x800001, 0x33800000, 0x3f000000, 0x3f7fffff, 0x3f800000, 0x3f800001,
	0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff, 1<<32 - 1, 1 << 32, 1<<63 - 1, 1 << 63, 1<<64 - 1,
}

func column(r *rand.Rand, t ir.Type, lanes int) []uint64 {
	values := make([]uint64, lanes)
	for i := range values {
		if values[i] = r.Uint64(); r.IntN(3) > 0 {
			values[i] = edges[r.IntN(len(edges))] ^ r.Uint64()&(1<<31)
		}
		values[i] &= t.Ones()
	}
	return values
}

// rounds yields both wave sizes, many times.
func rounds(yield func(lanes int) bool) {
	for i := 0; i < 2000 && yield(32<<(i%2)); i++ {
	}
}

func TestOperationsMatchEval(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for s, kernel := range operations {
		second, third := s.Type, s.Type
		switch s.Op {
		case ir.Select:
			second, third = ir.I64, ir.I64
		case ir.AddCarry:
			third = ir.Bool
		case ir.Shl, ir.ShrU:
			second = ir.I32
		}
		for lanes := range rounds {
			a, b, c := column(r, s.Type, lanes), column(r, second, lanes), column(r, third, lanes)
			want := column(r, ir.I64, lanes+2) // the ends must stay
			got := slices.Clone(want)
			ir.Eval(s.Op, s.Type, 0, want[1:lanes+1], a, b, c)
			if kernel(&got[1], &a[0], &b[0], &c[0], lanes); !slices.Equal(got, want) {
				t.Fatalf("%v.%v of\n%x\n%x\n%x is\n%x, not\n%x", s.Op, s.Type, a, b, c, got, want)
			}
		}
	}
}

func TestRoutinesMatchInTheLanesThatTheyTake(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for routine := range routines {
		taken, all := 0, 0
		for lanes := range rounds {
			in := [][]uint64{column(r, ir.I32, lanes), column(r, ir.I32, lanes), column(r, ir.I32, lanes)}
			got, want := make([]uint64, lanes), make([]uint64, lanes)
			mode := slices.Repeat([]uint64{r.Uint64() & 0x3f0}, lanes) // any denormal, clamp and IEEE bits
			left := Routine(routine, mode[0])(&got[0], &in[0][0], &in[1][0], &in[2][0], lanes)
			routine.Run(nil, ^uint64(0)>>(64-lanes), append(in[:len(routine.Params)-1], mode), [][]uint64{want})
			for i := range lanes {
				if all++; left>>i&1 != 0 {
					continue
				}
				if taken++; got[i] != want[i] {
					t.Fatalf("%s of %x, %x, %x in mode %x is %x, not %x", routine.Name, in[0][i], in[1][i], in[2][i], mode[0], got[i], want[i])
				}
			}
		}
		if taken < all/10 {
			t.Errorf("%s took only %d lanes of %d", routine.Name, taken, all)
		}
	}
}

func TestBallot(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, lanes := range slices.Repeat([]int{1, 32, 64}, 20) {
		want, conds := r.Uint64()>>(64-lanes), make([]uint64, lanes)
		for i := range conds {
			conds[i] = want >> i & 1
		}
		if got := Ballot(conds); got != want {
			t.Errorf("the ballot of %v is %#x", conds, got)
		}
	}
}

func TestWindow(t *testing.T) {
	r, bytes := rand.New(rand.NewPCG(7, 8)), make([]byte, 68)
	for i := range bytes {
		bytes[i] = byte(i + 1)
	}
	for _, lanes := range slices.Repeat([]int{1, 32, 64}, 100) {
		w := Window{Offset: uint32(edges[r.IntN(len(edges))]), Limit: []uint32{1, 33, 65, 66, 1 << 31}[r.IntN(5)]}
		addresses, conds, got := column(r, ir.I32, lanes), column(r, ir.Bool, lanes), column(r, ir.I64, lanes)
		w.Read(got, addresses, conds, bytes)
		for i, address := range addresses {
			var want uint64
			if at := (address + uint64(w.Offset)) % (1 << 32); at <= 64 && at < uint64(w.Limit) && conds[i] == 1 {
				want = at*0x01010101 + 0x04030201
			}
			if got[i] != want {
				t.Fatalf("lane %d of %d read %#x at %#x + %#x, not %#x", i, lanes, got[i], address, w.Offset, want)
			}
		}
	}
}
