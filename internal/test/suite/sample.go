//go:build linux

package suite

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// Sample takes a test of each group before it takes a second of any, so that the few groups with
// thousands do not crowd out the rest. A larger sample holds a smaller one, and a negative count takes all.
func Sample[T any](tests []T, seed uint64, count int, describe func(T) (name, group string)) (chosen []T) {
	type ranked struct {
		test        T
		name, group string
		round       int
	}
	all := make([]ranked, len(tests))
	for i, t := range tests {
		all[i].test = t
		all[i].name, all[i].group = describe(t)
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return cmp.Compare(a.name, b.name) })
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	taken := map[string]int{}
	for i, r := range all {
		all[i].round = taken[r.group]
		taken[r.group]++
	}
	slices.SortStableFunc(all, func(a, b ranked) int { return a.round - b.round })
	for _, r := range all {
		if len(chosen) == count {
			break
		}
		chosen = append(chosen, r.test)
	}
	return chosen
}
