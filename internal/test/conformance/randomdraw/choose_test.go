package randomdraw

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// choices are the numbers that make a case, by name. For each, 0 is the plainest.
type choices map[string]int

// telling returns the names of those that are not plain.
func (c choices) telling() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(name string) bool { return c[name] == 0 })
}

func (c choices) String() string {
	names := c.telling()
	for i, name := range names {
		names[i] = fmt.Sprintf("%s=%d", name, c[name])
	}
	return strings.Join(names, ", ")
}

// Set reads what String wrote.
func (c *choices) Set(text string) (err error) {
	*c = choices{}
	for pair := range strings.SplitSeq(text, ", ") {
		name, value, _ := strings.Cut(pair, "=")
		if (*c)[name], err = strconv.Atoi(value); err != nil {
			return err
		}
	}
	return nil
}

// chooser makes choices that follow from a seed and their names alone, so that
// shrinking one leaves the others as they were.
type chooser struct {
	seed        uint64
	scope       string
	given, made choices
	narrowed    map[string]int // these have only so many values
}

func (c chooser) in(scope string, n int) chooser {
	c.scope += fmt.Sprintf("%s %d: ", scope, n)
	return c
}

// random is for bulk data, which is not shrunk.
func (c chooser) random(name string) *rand.Rand {
	h := fnv.New64a()
	h.Write([]byte(c.scope + name))
	return rand.New(rand.NewPCG(c.seed*0x9e3779b97f4a7c15, h.Sum64()))
}

func (c chooser) choose(name string, n, value int) int {
	if fewer, narrowed := c.narrowed[name]; narrowed {
		value %= fewer
	}
	if c.given != nil {
		value = c.given[c.scope+name]
	}
	c.made[c.scope+name] = min(value, n-1)
	return min(value, n-1)
}

func (c chooser) below(name string, n int) int { return c.choose(name, n, c.random(name).IntN(n)) }

// sometimes is 0, or with some chance in a hundred any number below n.
func (c chooser) sometimes(name string, percent, n int) int {
	if r := c.random(name); r.IntN(100) < percent {
		return c.choose(name, n, 1+r.IntN(n-1))
	}
	return c.choose(name, n, 0)
}

func (c chooser) chance(name string, percent int) bool { return c.sometimes(name, percent, 2) != 0 }

func oneOf[T any](c chooser, name string, values ...T) T { return values[c.below(name, len(values))] }

// shrink makes choices plain while a case still fails, many at once if it can, since each try
// may compile a pipeline. try returns the choices that a case used, if it fails.
func shrink(failing choices, try func(choices) choices) {
	lower := func(names []string, to func(int) int) bool {
		smaller := maps.Clone(failing)
		for _, name := range names {
			smaller[name] = to(smaller[name])
		}
		if maps.Equal(smaller, failing) {
			return false
		}
		smaller = try(smaller)
		if smaller != nil {
			failing = smaller
		}
		return smaller != nil
	}
	for _, size := range []int{16, 4, 1, 1} {
		for names := range slices.Chunk(failing.telling(), size) {
			lower(names, func(int) int { return 0 })
		}
	}
	for _, name := range failing.telling() {
		for strings.HasSuffix(name, "vertices") && lower([]string{name}, func(n int) int { return max(n-1, 0) }) {
		}
	}
}
