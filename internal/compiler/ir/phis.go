package ir

// HasRedundantPhis reports whether a rewrite would drop any.
func (f *Func) HasRedundantPhis() bool {
	_, some := f.redundantPhis()
	return some
}

// redundantPhis finds the phis that only ever pass one value around, loops of
// phis included. It gives that value for each, and for any other value itself.
// It starts by taking every phi to be redundant, with a source yet unknown.
func (f *Func) redundantPhis() (same []Value, some bool) {
	same = uninitialised[Value](f)
	for v := range same {
		same[v] = Value(v)
	}
	redundant := 0
	for b := range f.Blocks {
		for _, phi := range f.Blocks[b].Phis {
			same[phi] = 0
		}
		redundant += len(f.Blocks[b].Phis)
	}
	const patience = 32 // rounds, after which a change is for good
	for round, changed := 0, true; changed; round++ {
		changed = false
		for b := range f.Blocks {
			if len(f.Blocks[b].Phis) == 0 || round > 0 && !changed && !f.HasBackEdge(BlockID(b)) {
				continue // nothing that it reads has changed since
			}
			for _, phi := range f.Blocks[b].Phis {
				only := onlySource(phi, f.Args(phi), same)
				if round > patience && (only != same[phi] || same[phi] == phi) {
					only = phi
				}
				redundant += int(bit(same[phi] == phi)) - int(bit(only == phi))
				changed = changed || only != same[phi]
				same[phi] = only
			}
		}
	}
	return same, redundant > 0
}

// onlySource returns the one value that a phi's arguments are believed to
// have, or else the phi.
func onlySource(phi Value, args, same []Value) (only Value) {
	for _, arg := range args {
		arg = same[arg]
		switch {
		case arg == 0 || arg == only || arg == phi:
		case only != 0:
			return phi
		default:
			only = arg
		}
	}
	return only
}
