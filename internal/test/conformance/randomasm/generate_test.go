package randomasm

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/test/conformance/rig"
)

// The registers:
//
//	s[0:3]    pointers to the input and the output   v0        the work-item in its group
//	s[4:15]   descriptors: output, input, scratch    v1, v2    its place in the output and in LDS
//	s16, s17  arguments; s18 the group; s19 zero     v3        a hash of what was observed
//	s[20:27]  variables; s[28:35] mask variables     v[4:7]    temporaries
//	s[36:37]  the lanes that exist                   v[8:15]   variables
//	s[38:43]  temporaries                            v[16:21]  floats in progress, and spills
//	s[44:47]  two pointer variables
//	s48 on    eight for each level of nesting        v24 on    one for each level
const (
	firstVector, firstScalar, firstMask = 8, 20, 28
	maxDepth                            = 4
)

// kind says how much a program's result may depend on which lanes share a wave.
type kind string

const (
	laneLocal kind = "lane-local"
	nearMiss  kind = "near miss" // one rule away from that
	anything  kind = "anything"
)

var setupOrder = []string{"", "pointers", "lds", "scratch", "barrier"}

// scope is what the enclosing statements mean for one inside them.
type scope struct {
	depth             int
	divergent, ghosts bool
	counts            []string // loop counters that can be read
	masks             []string // saved masks, the outermost first
	loopMask          int      // the index in masks of the lanes that remain in the loop
	loopExit          string
}

type generator struct {
	*launch
	random                  *rand.Rand
	disabled                map[*rule]bool
	waveRules               int // how many more may be used
	statements              int // likewise
	labels                  int
	vectors, scalars, masks int // how many variables there are
	current                 *statement
}

func generate(seed uint64) *program {
	p := &program{launch: newLaunch(seed), setups: map[string]*statement{}}
	random := rand.New(rand.NewPCG(seed, 1))
	g := &generator{launch: &p.launch, random: random, disabled: map[*rule]bool{}, statements: 2 + random.IntN(*size)}
	g.vectors, g.scalars, g.masks = 2+random.IntN(1+g.statements/4)%7, 2+random.IntN(1+g.statements/8)%7, 1+random.IntN(2)
	// Programs that draw on a few rules make those meet more often.
	for _, r := range grammar()["statement"][1:] {
		g.disabled[r] = random.IntN(5) < 2
	}
	for _, need := range setupOrder {
		p.setups[need] = g.statement(strings.TrimSuffix("setup-"+need, "-"), scope{}, nil)
	}

	type variable struct{ category, name string }
	all := []variable{{"vector", "v3"}}
	for i := range g.vectors {
		all = append(all, variable{"vector", fmt.Sprint("v", firstVector+i)})
	}
	for i := range g.scalars {
		all = append(all, variable{"scalar", fmt.Sprint("s", firstScalar+i)})
	}
	for i := range g.masks {
		all = append(all, variable{"mask", g.mask(firstMask + 2*i)})
	}
	for _, v := range all[1:] {
		p.main = append(p.main, g.statement("first-"+v.category, scope{}, names{"it": v.name}))
	}
	p.kind = oneOf(random, laneLocal, nearMiss, anything)
	g.waveRules = map[kind]int{nearMiss: 1, anything: 1000}[p.kind]
	for g.statements > 0 {
		p.main = append(p.main, *g.body(scope{})...)
	}
	if p.kind == nearMiss && g.waveRules == 1 {
		p.kind = laneLocal
	}
	for i, v := range all {
		if i == 0 || v.category == "vector" || random.IntN(2) == 0 {
			p.main = append(p.main, g.statement("last-"+v.category, scope{}, names{"it": v.name, "place": fmt.Sprint(64 + 4*i)}))
		}
	}
	return p
}

// names has the values that a rule's $names have taken.
type names map[string]string

func (g *generator) body(in scope) *body {
	b := &body{}
	for n := 1 + g.random.IntN(4); n > 0 && (g.statements > 0 || len(*b) == 0); n-- {
		g.statements--
		*b = append(*b, g.statement("statement", in, nil))
	}
	return b
}

func (g *generator) statement(category string, in scope, given names) *statement {
	outer, s := g.current, &statement{}
	g.current = s
	g.expand(category, in, given)
	g.current = outer
	return s
}

func (g *generator) emit(format string, args ...any) {
	g.current.parts = append(g.current.parts, part{line: strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")})
}

// pick chooses a rule that may stand in a scope.
func (g *generator) pick(category string, in scope) *rule {
	ofWave := func(r *rule) bool { return r.traits.has("wave") || r.traits.has("uniform") && in.divergent }
	// The one rule of a near miss is kept for later, and more so outside divergence.
	waveAllowed := g.waveRules > 1 || g.waveRules == 1 && (in.divergent || g.random.IntN(4) == 0)
	var allowed []*rule
	for _, r := range grammar()[category] {
		switch {
		case g.disabled[r], ofWave(r) && !waveAllowed, r.traits.has("memory") && in.ghosts:
		case r.traits.has("inloop") && in.loopExit == "", r.nests() && (in.depth == maxDepth || g.statements <= 0):
		default:
			allowed = append(allowed, slices.Repeat([]*rule{r}, r.weight)...)
		}
	}
	r := oneOf(g.random, allowed...)
	if ofWave(r) {
		g.waveRules--
	}
	return r
}

func (g *generator) expand(category string, in scope, given names) {
	switch category {
	case "vector", "scalar":
		g.anyInstruction(category[:1], in)
		return
	case "break", "continue", "return":
		g.leave(category, in)
		return
	}
	r, known := g.pick(category, in), names{}
	g.current.needs = append(g.current.needs, r.traits...)
	value := func(name string) string {
		if given[name] != "" {
			return given[name]
		}
		if known[name] == "" {
			known[name] = g.newValue(name, in)
		}
		return known[name]
	}
	for _, template := range r.lines {
		if size, rest, found := strings.Cut(template, ":\t"); found {
			template = rest
			if size != fmt.Sprint(g.State.Wave) && size != map[bool]string{true: "one", false: "many"}[g.State.Group[0] <= g.State.Wave] {
				continue
			}
		}
		for line := range strings.SplitSeq(os.Expand(choose(g.random, template), value), ";") {
			switch words := strings.Fields(line); {
			case len(words) == 0:
			case words[0] == "...":
				nested := g.body(in.enter(words[1:], value))
				g.current.parts = append(g.current.parts, part{body: nested})
			case words[0][0] == '@':
				g.expand(words[0][1:], in, names{"it": strings.Join(words[1:], " ")})
			default:
				g.emit("%s", line)
			}
		}
	}
}

func (in scope) enter(t traits, value func(name string) string) scope {
	in.depth++
	in.divergent, in.ghosts = in.divergent || t.has("divergent"), in.ghosts || t.has("ghosts")
	for _, mask := range []string{"saved", "looping"} {
		if t.has(mask) {
			in.masks = append(slices.Clip(in.masks), value(mask))
		}
	}
	if t.has("count") {
		in.counts = append(slices.Clip(in.counts), value("count"))
	}
	if t.has("sealed") {
		in.loopExit = ""
	}
	if t.has("loop") {
		in.loopMask, in.loopExit = len(in.masks)-1, value("Lexit")
	}
	return in
}

// leave takes the lanes of $t out of EXEC, and out of each mask that would
// bring them back too early.
func (g *generator) leave(how string, in scope) {
	first := map[string]int{"break": in.loopMask, "continue": in.loopMask + 1}[how]
	for i := first; i < len(in.masks); i++ {
		g.emit("s_andn2_b%d %s, %[2]s, %s", g.State.Wave, in.masks[i], g.newValue("t", in))
		if how == "break" && i == first && g.random.IntN(2) == 0 {
			g.emit("s_cbranch_scc0 %s", in.loopExit)
		}
	}
	g.emit("s_andn2_b%d %s, %[2]s, %s", g.State.Wave, g.newValue("exec", in), g.newValue("t", in))
}

func (g *generator) mask(first int) string { return rig.Registers("s", first, int(g.State.Wave/32)) }

func (g *generator) newValue(name string, in scope) string {
	wave, level := int(g.State.Wave), 48+8*in.depth
	low := map[int]string{32: "_lo"}[wave]
	if fixed, ok := map[string]any{
		"b": fmt.Sprint("b", wave), "u": fmt.Sprint("u", wave), "exec": "exec" + low, "vcc": "vcc" + low,
		"size": g.State.Group[0], "lanes": wave - 1, "initial": g.State.Mode & 0xff, "exchange": g.exchangeAt(),
		"pointers": pointersAt, "spare": uint64(spare - output), "areas": uint64(spare + areasAt - output), "shift": bits.Len(uint(wave - 1)),
		"live": g.mask(36), "t": g.mask(38), "level": in.depth, "trips": fmt.Sprint("v", 24+in.depth),
		"saved": g.mask(level), "looping": g.mask(level + 2), "link": rig.Registers("s", level+4, 2), "count": fmt.Sprint("s", level+6),
	}[name]; ok {
		return fmt.Sprint(fixed)
	}
	switch n := g.random.IntN; name[0] {
	case 'v':
		return rig.Registers("v", firstVector+n(g.vectors), 1)
	case 'w':
		return rig.Registers("v", firstVector+n(g.vectors-1), 2)
	case 'd':
		return rig.Registers("s", firstScalar+n(g.scalars), 1)
	case 'q':
		return rig.Registers("s", firstScalar+2*n(g.scalars/2), 2)
	case 's':
		return oneOf(g.random, slices.Concat(in.counts, in.counts, []string{g.newValue("d", in), g.newValue("d", in), fmt.Sprint("s", 16+n(3))})...)
	case 'x':
		return oneOf(g.random, g.newValue("v", in), g.newValue("v", in), g.newValue("s", in), choose(g.random, "{{0..33}|-1|0.5|-4.0}"))
	case 'p':
		return oneOf(g.random, "s[44:45]", "s[46:47]", "s[46:47]", "s[2:3]")
	case 'm':
		return g.mask(firstMask + 2*n(g.masks))
	case 'h':
		return fmt.Sprint("s", firstMask+2*n(g.masks)+n(wave/32))
	case 'k':
		return fmt.Sprintf("%#x", randomWord(g.random))
	case 'n':
		return fmt.Sprint(n(4))
	case 'L':
		g.labels++
		return fmt.Sprint(name[1:], "_", g.labels)
	}
	panic("grammar.txt: unknown name " + name)
}
