package ir

import (
	"fmt"
	"strings"
)

// String lists the function in the form that Parse reads. Divergent values are
// named v, uniform ones s, and constants appear in place.
func (f *Func) String() string {
	var out strings.Builder
	if f.Wave == 64 {
		out.WriteString("wave64\n")
	}
	for b := range f.Blocks {
		block := &f.Blocks[b]
		fmt.Fprintf(&out, "b%d:", b)
		for _, pred := range block.Preds {
			fmt.Fprintf(&out, " <b%d", pred)
		}
		if block.Bounded {
			out.WriteString(" bounded")
		}
		out.WriteByte('\n')
		for _, list := range [][]Value{block.Phis, block.Values} {
			for _, v := range list {
				fmt.Fprintf(&out, "  %s\n", f.Line(v))
			}
		}
		switch len(block.Succs) {
		case 0:
			out.WriteString("  end\n")
		case 1:
			fmt.Fprintf(&out, "  jump b%d\n", block.Succs[0])
		default:
			fmt.Fprintf(&out, "  branch %s b%d b%d\n", f.Name(block.Cond), block.Succs[0], block.Succs[1])
		}
	}
	return out.String()
}

// Name is how a listing refers to v.
func (f *Func) Name(v Value) string {
	switch n := &f.Nodes[v]; {
	case n.Op == Const && n.Type == Bool:
		return fmt.Sprint(n.Imm != 0)
	case n.Op == Const && n.Type == I32:
		return literal(n.Imm)
	case n.Op == Const:
		return fmt.Sprintf("%s:%v", literal(n.Imm), n.Type)
	case n.Divergent:
		return fmt.Sprintf("v%d", v)
	}
	return fmt.Sprintf("s%d", v)
}

func literal(bits uint64) string {
	if bits < 10 {
		return fmt.Sprint(bits)
	}
	return fmt.Sprintf("%#x", bits)
}

// Line is v's definition.
func (f *Func) Line(v Value) string {
	n := &f.Nodes[v]
	line := n.Op.String()
	if n.Type != Void {
		line = fmt.Sprintf("%s:%v = %s", f.Name(v), n.Type, line)
	}
	switch n.Op {
	case Load, Store:
		line += fmt.Sprintf("[%v]", n.Access())
	case Atomic:
		line += fmt.Sprintf("[%v.%v]", n.Access(), n.Access().Update)
	case Call, CallMemory, CallDevice:
		line += fmt.Sprintf("[%s]", f.Callee(v).Name)
	case Stop:
		line += fmt.Sprintf("[%s %q]", f.Problems[n.Imm].kind(), f.Problems[n.Imm].What)
	case Extract, UserData, GroupID, LaneInput, WaveInput, Export, FloatCompare, FloatToInt, Fence, Guard, Param, LastGroup, DrawParam, ImageHandle, ImageTable, Sample, SampleQuad:
		line += fmt.Sprintf("[%s]", literal(n.Imm))
	default:
		if n.Imm != 0 {
			line += fmt.Sprintf("[%s]", literal(n.Imm))
		}
	}
	for _, arg := range f.Args(v) {
		line += " " + f.Name(arg)
	}
	return line
}

func (p Problem) kind() string {
	switch {
	case p.Fault:
		return "fault"
	case p.Hang:
		return "hang"
	}
	return "refusal"
}
