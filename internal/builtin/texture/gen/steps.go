package main

import (
	"log"
	"math/bits"
)

// A move XORs one bit of a coordinate into one bit of an offset.
type move struct{ from, to int }

// A step makes several moves at once, as (coordinate & in) * factor & out.
type step struct{ in, factor, out uint32 }

const (
	maxSteps = 4
	allBits  = 0xffff
)

// stepFor returns the step that makes a set of the moves, and its cost in
// instructions, or 0 if the partial products would disturb each other.
func stepFor(moves []move, set int) (s step, cost int) {
	for i, m := range moves {
		if set>>i&1 != 0 {
			s = step{s.in | 1<<m.from, s.factor | 1<<(m.to-m.from), s.out | 1<<m.to}
		}
	}
	for coordinate := s.in; coordinate != 0; coordinate = (coordinate - 1) & s.in {
		var want uint32
		for i, m := range moves {
			want ^= uint32(set>>i) & (coordinate >> m.from) & 1 << m.to
		}
		if coordinate*s.factor&s.out != want {
			return s, 0
		}
	}
	if bits.OnesCount32(s.factor) == 1 {
		s.in = allBits
		return s, 2
	}
	return s, 3
}

// cheapestSteps finds the best way to split the moves into steps.
func cheapestSteps(moves []move) (steps [maxSteps]step) {
	sets := 1 << len(moves)
	cost, best, first := make([]int, sets), make([]int, sets), make([]int, sets)
	for set := 1; set < sets; set++ {
		_, cost[set] = stepFor(moves, set)
		for part := set; part != 0; part = (part - 1) & set {
			// Of equal costs, the fewest steps win.
			if total := 16*cost[part] + 1 + best[set^part]; cost[part] != 0 && (first[set] == 0 || total < best[set]) {
				best[set], first[set] = total, part
			}
		}
	}
	for n, set := 0, sets-1; set != 0; n, set = n+1, set^first[set] {
		if n == maxSteps {
			log.Fatalf("%v takes more than %d steps", moves, maxSteps)
		}
		steps[n], _ = stepFor(moves, first[set])
	}
	return steps
}
