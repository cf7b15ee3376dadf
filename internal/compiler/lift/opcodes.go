package lift

import (
	"slices"
	"strings"
	"sync"

	"github.com/wavelift/wavelift/isa"
)

// meaning lifts l.in.
type meaning func(l *lifter)

// opcode is what the lifter knows about an isa.Opcode.
type opcode struct {
	meaning meaning // nil if it is not supported
	way     way
	bound   bound
	traits  traits
}

// way says where execution can go from an instruction, besides the next one.
type way uint8

const (
	branches way = 1 << iota // to the target in its immediate
	stays                    // never on to the next
)

// bound says which operands of a scalar instruction have every bit set that its result has.
// Nothing checks it while lifting, so an opcode must be left unbounded if in doubt.
type bound uint8

const (
	unbounded bound = iota
	withinFirst
	withinSecond
	withinEach
	withinUnion
)

var bounds = map[string]bound{
	"mov": withinFirst, "andn2": withinFirst, "andn1": withinSecond, "and": withinEach,
	"or": withinUnion, "xor": withinUnion, "cselect": withinUnion,
}

// traits are what an opcode does with registers, beyond what its operands show.
type traits uint8

const (
	writesExec traits = 1 << iota
	savesExec         // its destination gets the old EXEC, not the new
	writesMode
	writesAnything  // by an index, or in a function that it calls
	mergesResult    // it reads its destination, or may leave a part of it
	readsEverywhere // in inactive lanes too
)

// traitsByWord returns the traits of any opcode that has a word in its mnemonic.
func traitsByWord(word string) traits {
	switch word {
	case "saveexec":
		return writesExec | savesExec
	case "wrexec", "cmpx", "subvector":
		return writesExec
	case "setreg", "mode":
		return writesMode
	case "movreld", "movrels", "movrelsd", "swap", "swaprel", "setpc", "swappc", "call":
		return writesAnything
	case "mac", "fmac", "dot2c", "dot4c", "dot8c", "d16", "mixlo", "mixhi", "writelane", "p2":
		return mergesResult
	case "permlane16", "permlanex16":
		return mergesResult | readsEverywhere
	case "readlane", "readfirstlane", "sample", "gather4", "gather4h", "lod":
		return readsEverywhere
	}
	return 0
}

var byName = make(map[string]opcode, 1500)

// define gives a meaning to each of some space-separated mnemonics.
func define(names string, m meaning) { defineFlow(names, 0, m) }

func defineFlow(names string, w way, m meaning) {
	for name := range strings.FieldsSeq(names) {
		if byName[name].meaning != nil {
			panic("lift: two meanings for " + name)
		}
		byName[name] = opcode{meaning: m, way: w}
	}
}

// opcodes returns a table that an isa.Opcode indexes.
var opcodes = sync.OnceValue(func() []opcode {
	table := make([]opcode, slices.Max(slices.Concat(isa.GFX1030.Opcodes(), isa.GFX1013.Opcodes()))+1)
	for i := 1; i < len(table); i++ {
		name, o := isa.Opcode(i).String(), &table[i]
		*o = byName[name]
		for word := range strings.SplitSeq(name, "_") {
			o.traits |= traitsByWord(word)
		}
		if rest, scalar := strings.CutPrefix(name, "s_"); scalar {
			stem, _, _ := strings.Cut(rest, "_")
			o.bound = bounds[stem]
		}
		if strings.Contains(name, "atomic") { // whose swap is with memory
			o.traits &^= writesAnything
		}
	}
	return table
})
