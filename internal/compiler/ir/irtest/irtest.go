// Package irtest compares functions with IR that a test gives as text.
package irtest

import (
	"cmp"
	"fmt"
	"hash/crc64"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// Parse is ir.Parse for text that must be right.
func Parse(t testing.TB, text string, builtins ...*builtin.Function) *ir.Func {
	t.Helper()
	f, err := ir.Parse(text, builtins...)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return f
}

// Expect fails the test unless f is valid and is the function in the text. Names do
// not count, nor the order of pure values in a block or of commutative arguments.
func Expect(t testing.TB, f *ir.Func, text string, builtins ...*builtin.Function) {
	t.Helper()
	if err := f.Verify(); err != nil {
		t.Fatalf("%v in\n%v", err, f)
	}
	got, want := Canonical(f), Canonical(Parse(t, text, slices.Concat(builtins, f.Builtins)...))
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

var valueName = regexp.MustCompile(`\b[sv]\d+\b`)

// Canonical lists a function with its values numbered in the order in which they are needed.
func Canonical(f *ir.Func) string {
	c := &canonical{Func: f, shape: map[ir.Value]uint64{}, number: map[ir.Value]int{}}
	c.findShapes()
	c.numberValues()

	sorted, names := *f, map[string]string{}
	sorted.Blocks = slices.Clone(f.Blocks)
	for i := range sorted.Blocks {
		block := &sorted.Blocks[i]
		block.Phis, block.Values = c.inOrder(block.Phis), c.inOrder(block.Values)
	}
	text := sorted.String()
	for v, n := range c.number {
		names[f.Name(v)] = fmt.Sprint(f.Name(v)[:1], n)
		if args := c.args(v); !slices.Equal(args, f.Args(v)) {
			head := strings.TrimSuffix(f.Line(v), f.Name(args[1])+" "+f.Name(args[0]))
			text = strings.Replace(text, f.Line(v), head+f.Name(args[0])+" "+f.Name(args[1]), 1)
		}
	}
	return valueName.ReplaceAllStringFunc(text, func(name string) string { return cmp.Or(names[name], name) })
}

type canonical struct {
	*ir.Func
	shape  map[ir.Value]uint64 // a hash of what each value computes
	number map[ir.Value]int
}

// isPinned reports whether v's place in its block matters.
func (c *canonical) isPinned(v ir.Value) bool { return c.Op(v).Predicated() || c.Type(v) == ir.Void }

func (c *canonical) findShapes() {
	table, pinned := crc64.MakeTable(crc64.ECMA), 0
	for v := range c.All {
		head, _, _ := strings.Cut(valueName.ReplaceAllString(c.Line(v), ""), "]")
		if c.Op(v).Commutative() || c.Op(v) == ir.Phi {
			head = c.Op(v).String()
		}
		if c.isPinned(v) {
			pinned++
			head = fmt.Sprint(pinned)
		}
		for _, arg := range c.args(v) {
			bits, isConstant := c.Constant(arg)
			if !isConstant {
				bits = c.shape[arg]
			}
			if c.Op(v) != ir.Phi || c.Nodes[arg].Block < c.Nodes[v].Block {
				head += fmt.Sprint(" ", bits)
			}
		}
		c.shape[v] = crc64.Checksum([]byte(head), table)
	}
}

// args orders those of a commutative operation by their shapes, with a constant last.
func (c *canonical) args(v ir.Value) []ir.Value {
	args := c.Args(v)
	if c.Op(v).Commutative() && c.shape[args[0]] < c.shape[args[1]] {
		return []ir.Value{args[1], args[0]}
	}
	return args
}

func (c *canonical) numberValues() {
	var phis []ir.Value
	var need func(v ir.Value)
	need = func(v ir.Value) {
		if v == 0 || c.Op(v) == ir.Const || c.number[v] != 0 {
			return
		}
		if c.Op(v) == ir.Phi {
			phis = append(phis, v)
		} else {
			for _, arg := range c.args(v) {
				need(arg)
			}
		}
		c.number[v] = len(c.number) + 1
	}
	for _, block := range c.Blocks {
		for _, v := range block.Values {
			if c.isPinned(v) {
				need(v)
			}
		}
		need(block.Cond)
	}
	for i := 0; i < len(phis); i++ {
		for _, arg := range c.Args(phis[i]) {
			need(arg)
		}
	}
}

// inOrder sorts values by their numbers, and leaves out the dead ones.
func (c *canonical) inOrder(values []ir.Value) []ir.Value {
	values = slices.DeleteFunc(slices.Clone(values), func(v ir.Value) bool { return c.number[v] == 0 })
	slices.SortFunc(values, func(a, b ir.Value) int { return c.number[a] - c.number[b] })
	return values
}
