package opt

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/ir"
)

// StoredPreamble is a Preamble as plain data, for the same build to read again.
type StoredPreamble struct {
	Words   uint32
	Steps   []StoredStep
	Results []uint64
}

// StoredStep is a step of a StoredPreamble.
type StoredStep struct {
	Node     ir.Node
	ArgType  ir.Type
	Args     []slot
	Result   slot
	Function string // of a Call
}

func nameOf(r *builtin.Function) string { return r.Package + "." + r.Name }

// Store returns what Restore needs.
func (p *Preamble) Store() StoredPreamble {
	stored := StoredPreamble{Words: p.Words, Results: p.results}
	for _, s := range p.steps {
		name := ""
		if s.Op == ir.Call {
			name = nameOf(p.tables.Builtins[s.Imm])
		}
		stored.Steps = append(stored.Steps, StoredStep{s.Node, s.argType, s.args, s.result, name})
	}
	return stored
}

// Restore returns the preamble of a module that was made from source, or nil if
// it calls a built-in that cannot be found.
func (stored *StoredPreamble) Restore(source *ir.Func) *Preamble {
	builtins := source.Builtins
	p := &Preamble{Words: stored.Words, results: stored.Results, tables: &ir.Tables{Builtins: builtins}}
	for _, s := range stored.Steps {
		if s.Node.Op == ir.Call {
			index := slices.IndexFunc(builtins, func(r *builtin.Function) bool { return nameOf(r) == s.Function })
			if index < 0 {
				return nil
			}
			s.Node.Imm = uint64(index)
		}
		p.add(step{Node: s.Node, argType: s.ArgType, args: s.Args, result: s.Result})
	}
	return p
}
