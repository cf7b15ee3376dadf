package ir

import (
	"math/bits"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// meanings states the binary operations in Go's own terms.
var meanings = map[Op]func(x, y uint32) uint32{
	Add: func(x, y uint32) uint32 { return x + y }, Sub: func(x, y uint32) uint32 { return x - y },
	Mul: func(x, y uint32) uint32 { return x * y }, And: func(x, y uint32) uint32 { return x & y },
	Or: func(x, y uint32) uint32 { return x | y }, Xor: func(x, y uint32) uint32 { return x ^ y },
	Shl: func(x, y uint32) uint32 { return x << (y % 32) }, ShrU: func(x, y uint32) uint32 { return x >> (y % 32) },
	ShrS:     func(x, y uint32) uint32 { return uint32(int32(x) >> (y % 32)) },
	MinU:     func(x, y uint32) uint32 { return min(x, y) },
	MaxS:     func(x, y uint32) uint32 { return uint32(max(int32(x), int32(y))) },
	MulHighU: func(x, y uint32) uint32 { high, _ := bits.Mul32(x, y); return high },
}

func TestBuilderKeepsMeaning(t *testing.T) {
	var binary []Op
	for op := range opCount {
		if meanings[op] != nil {
			binary = append(binary, op)
		}
	}
	edges := rapid.OneOf(rapid.SampledFrom([]uint32{0, 1, 2, 16, 31, 32, 0xff, 0xffff, 1 << 31, 1<<32 - 1}), rapid.Uint32())
	rapid.Check(t, func(t *rapid.T) {
		b := NewBuilder(NewFunc(32))
		b.NewBlock()
		inputs := rapid.SliceOfN(edges, 3, 3).Draw(t, "inputs")
		var values []Value
		var wanted []uint32
		add := func(v Value, want uint32) { values, wanted = append(values, v), append(wanted, want) }
		for i, input := range inputs {
			constant := edges.Draw(t, "constant")
			add(b.Value(UserData, I32, uint64(i)), input)
			add(b.Word(constant), constant)
		}
		for range 40 {
			pick := func() (Value, uint32) {
				i := rapid.IntRange(0, len(values)-1).Draw(t, "operand")
				return values[i], wanted[i]
			}
			x, xBits := pick()
			y, yBits := pick()
			z, zBits := pick()
			switch op := rapid.SampledFrom(append(binary, Select, AddCarry)).Draw(t, "op"); op {
			case Select:
				add(b.Select(b.LtU(x, y), z, x), map[bool]uint32{true: zBits, false: xBits}[xBits < yBits])
			case AddCarry: // a 64-bit sum in halves, put together again
				sum := b.Pack(b.Add(x, y), b.Value(AddCarry, I32, 0, z, x, b.Value(Carry, Bool, 0, x, y)))
				add(b.High(sum), uint32((uint64(zBits)<<32|uint64(xBits)+(uint64(xBits)<<32|uint64(yBits)))>>32))
			default:
				add(b.Binary(op, x, y), meanings[op](xBits, yBits))
			}
		}

		got := make([]uint64, len(b.Nodes))
		for v, n := range b.Nodes {
			var in [3][]uint64
			for i, arg := range b.Args(Value(v)) {
				in[i] = got[arg : arg+1]
			}
			switch {
			case n.Op == Const:
				got[v] = n.Imm
			case n.Op == UserData:
				got[v] = uint64(inputs[n.Imm])
			case n.Op.Evaluable():
				Eval(n.Op, b.Type(b.Arg(Value(v), 0)), n.Imm, got[v:v+1], in[0], in[1], in[2])
			}
		}
		for i, v := range values {
			if got[v] != uint64(wanted[i]) {
				t.Fatalf("%s is %#x, not %#x, in\n%v", b.Name(v), got[v], wanted[i], b.Func)
			}
		}
	})
}

// randomGraph may have endless loops and irreducible ones.
func randomGraph(t *rapid.T) *Func {
	f, n := NewFunc(32), rapid.IntRange(2, 12).Draw(t, "blocks")
	f.Blocks = make([]Block, n)
	for from := range n {
		for _, to := range rapid.SliceOfNDistinct(rapid.IntRange(1, n-1), 0, min(2, n-1), rapid.ID).Draw(t, "successors") {
			f.Link(BlockID(from), BlockID(to))
		}
	}
	f.Tidy()
	return f
}

func TestDominatorsAgreeWithTheirDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := randomGraph(t)
		tree := f.Dominators()
		for a := range BlockID(len(f.Blocks)) {
			avoiding := make([]bool, len(f.Blocks))
			avoiding[a] = true
			var reached []BlockID
			if a != 0 {
				reached = f.postorder(nil, 0, avoiding, forwards)
			}
			for b := range BlockID(len(f.Blocks)) {
				if want := !slices.Contains(reached, b); tree.Dominates(a, b) != want {
					t.Fatalf("b%d dominates b%d: want %v in\n%v", a, b, want, f)
				}
			}
		}
	})
}

func TestPostDominatorsAgreeWithTheirDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := randomGraph(t)
		var ends []BlockID
		leadToAnEnd := func(avoided BlockID) (reached []BlockID) {
			seen := make([]bool, len(f.Blocks))
			if avoided != NoBlock {
				seen[avoided] = true
			}
			for _, end := range ends {
				if !seen[end] {
					reached = f.postorder(reached, end, seen, backwards)
				}
			}
			return reached
		}
		for b := range BlockID(len(f.Blocks)) {
			if len(f.Blocks[b].Succs) == 0 {
				ends = append(ends, b)
			}
		}
		for b := BlockID(len(f.Blocks) - 1); b >= 0; b-- {
			if !slices.Contains(leadToAnEnd(NoBlock), b) { // the last of an endless loop
				ends = append(ends, b)
			}
		}
		tree := f.PostDominators()
		for a := range BlockID(len(f.Blocks)) {
			reached := leadToAnEnd(a)
			for b := range BlockID(len(f.Blocks)) {
				if want := !slices.Contains(reached, b); tree.Dominates(a, b) != want {
					t.Fatalf("b%d post-dominates b%d: want %v in\n%v", a, b, want, f)
				}
			}
		}
	})
}

func TestVerifyNoticesAValueThatSearchesWouldMiss(t *testing.T) {
	b, _ := countdown()
	if err := b.Verify(); err != nil {
		t.Fatal(err)
	}
	b.made[Add] = false
	if b.Verify() == nil {
		t.Errorf("an add that is not in the census passed, and Find gives %v", b.Find(Ops(Add)))
	}
}

// countdown builds a loop in which one phi counts and another never changes.
func countdown() (b *Builder, counter Value) {
	b = NewBuilder(NewFunc(32))
	entry, loop, exit := b.NewBlock(), b.NewBlock(), b.NewBlock()
	b.Link(entry, loop)
	b.Link(loop, exit)
	b.Link(loop, loop)
	start := b.Value(UserData, I32, 0)
	b.Block = loop
	counter, step := b.NewPhi(loop, I32, false), b.NewPhi(loop, I32, false)
	next := b.Add(counter, step)
	b.SetArgs(counter, []Value{start, next})
	b.SetArgs(step, []Value{b.Word(1<<32 - 1), step})
	b.Blocks[loop].Cond = b.Is(next, 0)
	b.Tidy()
	return b, counter
}

func TestSimplifyDropsAPhiThatNeverChanges(t *testing.T) {
	b, _ := countdown()
	const want = `b0:
  s1:i32 = userdata[0]
  jump b1
b1: <b0 <b1
  s2:i32 = phi s1 s4
  s4:i32 = add s2 0xffffffff
  s6:bool = eq s4 0
  branch s6 b2 b1
b2: <b1
  end
`
	if got := Simplify(b.Func).String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestVerifyNamesWhatIsWrong(t *testing.T) {
	for want, spoil := range map[string]func(b *Builder, counter Value){
		"is not available":    func(b *Builder, counter Value) { b.Args(counter)[0] = b.Arg(counter, 1) },
		"wrong types":         func(b *Builder, counter Value) { b.Args(counter)[0] = b.Long(1) },
		"not a phi of this":   func(b *Builder, counter Value) { b.SetArgs(counter, b.Args(counter)[:1]) },
		"should be divergent": func(b *Builder, counter Value) { b.Nodes[counter].Divergent = true },
		"takes a condition":   func(b *Builder, _ Value) { b.Blocks[1].Cond = 0 },
	} {
		b, counter := countdown()
		if err := b.Verify(); err != nil {
			t.Fatal(err)
		}
		spoil(b, counter)
		if err := b.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
