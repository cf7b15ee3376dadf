package ir

import "github.com/wavelift/wavelift/internal/compiler/arena"

// unfinishedPhi is in a loop's header, and awaits its arguments.
type unfinishedPhi struct {
	phi Value
	arg func(pred BlockID) Value
}

func (b *Builder) newMerge(block BlockID, isHeader bool, t Type, divergent bool, arg func(pred BlockID) Value) Value {
	if !isHeader {
		return b.merge(block, t, b.collect(block, arg))
	}
	phi := b.NewPhi(block, t, divergent)
	b.unfinished = arena.Append(b.Arena, b.unfinished, unfinishedPhi{phi, arg})
	return phi
}

func (b *Builder) finishMerges() {
	for i := 0; i < len(b.unfinished); i++ { // finishing one phi may start another
		u := b.unfinished[i]
		b.SetArgs(u.phi, b.collect(b.Nodes[u.phi].Block, u.arg))
	}
}

func (b *Builder) collect(block BlockID, arg func(pred BlockID) Value) []Value {
	here, preds := b.Block, b.Blocks[block].Preds
	args := arena.Room[Value](b.Arena, len(preds))
	for _, b.Block = range preds {
		args = append(args, arg(b.Block))
	}
	b.Block = here
	return args
}

func (b *Builder) merge(block BlockID, t Type, args []Value) Value {
	alike, divergent := true, false
	for _, arg := range args {
		alike, divergent = alike && arg == args[0], divergent || b.Divergent(arg)
	}
	if alike {
		return args[0]
	}
	phi := b.NewPhi(block, t, divergent)
	b.SetArgs(phi, args)
	return phi
}
