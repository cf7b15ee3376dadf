package randomasm

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed grammar.txt
var grammarText string

type traits []string

func (t traits) has(name string) bool { return slices.Contains(t, name) }

type rule struct {
	weight int
	traits traits
	lines  []string
}

func (r *rule) nests() bool {
	return slices.ContainsFunc(r.lines, func(line string) bool { return strings.HasPrefix(line, "...") })
}

// grammar has the rules of each category.
var grammar = sync.OnceValue(func() map[string][]*rule {
	rules := map[string][]*rule{}
	var current *rule
	for line := range strings.Lines(grammarText) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || line[0] == '#':
		case words[0] == "=":
			weight, _ := strconv.Atoi(words[2])
			current = &rule{weight: weight, traits: words[3:]}
			rules[words[1]] = append(rules[words[1]], current)
		default:
			current.lines = append(current.lines, strings.TrimSpace(line))
		}
	}
	return rules
})

// choose resolves each {a|b} and {1..9} in a line, the innermost first.
func choose(random *rand.Rand, line string) string {
	for {
		end := strings.IndexByte(line, '}')
		if end < 0 {
			return line
		}
		start := strings.LastIndexByte(line[:end], '{')
		choice := oneOf(random, strings.Split(line[start+1:end], "|")...)
		var low, high int
		if n, _ := fmt.Sscanf(line[start:end], "{%d..%d", &low, &high); n == 2 {
			choice = strconv.Itoa(low + random.IntN(high-low+1))
		}
		line = line[:start] + choice + line[end+1:]
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
