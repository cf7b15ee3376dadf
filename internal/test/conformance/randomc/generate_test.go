package randomc

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Programs are compiled with -fwrapv. These helpers define the rest of what C leaves open.
// A dividend that is unsigned, or could be narrowed to that, is disguised: clang 19
// takes one whose top bits it knows to be all alike for a small number.
const preamble = `#define DIVIDE(T, a, op, b) ({ T n = (a) ^ ((T)-1 > 0 || sizeof(T) == 8 ? *(const u64 *)in : 0), d = (b); d == 0 || d == (T)-1 ? n : (T)(n op d); })
#define TRUNCATE(T, x) ({ double v = (x); v > -1 && v < 2e9 ? (T)(i64)v : (T)(i32)(v < 0 && v > -2e9 ? (float)v : 3); })
typedef struct { u32 a; i16 b[3]; u8 c; double d; } record;
static const u16 table[8] = {3, 65535, 256, 77, 32768, 9, 1, 4097};
`

const maxDepth = 3

var (
	integerTypes = []string{"u32", "u32", "i32", "i32", "u64", "i64", "u16", "i16", "u8", "i8"}
	floatTypes   = []string{"float", "float", "double"}
	signature    = "(const u32 *in, u32 *own, u32 p, i64 q, float r, record s, u32 depth)"
)

type generator struct {
	strings.Builder
	random           *rand.Rand
	integers, floats []string // variables that can be assigned
	readOnly         []string
	functions        int // how many can be called
	recursive        bool
	names, budget    int
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *generator) line(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// generate returns a program whose behaviour is defined, and that ends soon.
func generate(seed uint64) string {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0))}
	g.WriteString(preamble)
	for range g.random.IntN(4) {
		g.recursive = g.random.IntN(4) == 0
		g.line("%s u64 f%d%s {", oneOf(g, "CALLED", "CALLED", "static"), g.functions, signature)
		g.body(3+g.random.IntN(5), "return")
		g.functions++
	}
	g.recursive = false
	g.line("KERNEL void run(const u32 *in, u32 *out) {")
	g.line("u32 *own = out + global_id() * OUTPUTS, p = in[global_id()], depth = 2; i64 q = ((const i64 *)in)[group_id()];")
	g.line("float r = unit(p); record s = {global_id(), {q, 2, p}, 4, r};")
	g.body(8+g.random.IntN(16), "return (void)")
	return g.String()
}

func (g *generator) body(statements int, leave string) {
	g.integers, g.floats, g.readOnly = []string{"p", "q", "s.a", "s.c"}, []string{"r", "s.d"}, []string{"depth"}
	g.line("u32 hash = 0, array[8] = {p, 1, q};")
	for range 2 + g.random.IntN(4) {
		// A constant index makes a value that the compiler keeps in a scalar register.
		name, index := g.name("k"), oneOf(g, "s.a % 999", "s.a % 999", "0")
		g.line("%s %s = in[%s + %d];", oneOf(g, integerTypes...), name, index, g.random.IntN(3000))
		g.integers = append(g.integers, name)
	}
	for range g.random.IntN(3) {
		name := g.name("x")
		g.line("%s %s = as_float(in[s.a %% 999 + %d]);", oneOf(g, floatTypes...), name, g.random.IntN(3000))
		g.floats = append(g.floats, name)
	}
	for g.budget = statements; g.budget > 0; {
		g.statement(place{leave: leave})
	}
	for i, name := range g.integers {
		g.line("own[%d] += fold(%s);", i%7, name)
	}
	for i, name := range g.floats {
		g.line("own[%d] ^= fold(double_bits(%s));", 6-i%7, name)
	}
	g.line("%s(own[7] += hash + array[p %% 8] + s.b[1]);\n}", leave)
}

// place is what encloses a statement.
type place struct {
	depth, loops int
	leave        string
}

func (g *generator) block(at place) {
	at.depth++
	for n := 1 + g.random.IntN(3); n > 0; n-- {
		g.statement(at)
	}
}

func (g *generator) statement(at place) {
	g.budget--
	kinds := 16
	if at.depth >= maxDepth || g.budget <= 0 {
		kinds = 9
	}
	switch kind := g.random.IntN(kinds); {
	case kind < 3:
		g.line("%s %s %s;", g.integerPlace(), oneOf(g, "=", "=", "+=", "^=", "-=", "*=", "|="), g.integer(3))
	case kind == 3:
		g.line("%s %s %s;", oneOf(g, g.floats...), oneOf(g, "=", "+=", "*="), g.float(2))
	case kind == 4:
		g.line("hash = hash * 33 + %s;", g.integer(2))
	case kind == 5 && at.loops > 0:
		g.line("if (%s) %s;", g.condition(1), oneOf(g, "break", "continue"))
	case kind == 6 && g.random.IntN(3) == 0:
		g.line("if (%s %% 8 == 1) %s(own[7] += hash);", g.integer(1), at.leave)
	case kind == 6:
		g.line("ATOMIC(%s, &own[%s & 7], %s);", oneOf(g, "add", "sub", "xor", "or", "min", "max"), g.integer(0), g.integer(1))
	case kind < 9:
		g.call(at)
	case kind < 12:
		g.line("if (%s) {", g.condition(2))
		g.block(at)
		if kind == 11 {
			g.line("} else {")
			g.block(at)
		}
		g.line("}")
	case kind < 14:
		g.loop(at)
	case kind == 14:
		g.line("switch (%s & 7) {", g.integer(1))
		for _, value := range g.random.Perm(8)[:2+g.random.IntN(4)] {
			g.line("case %d:;", value)
			g.statement(place{at.depth + 1, at.loops, at.leave})
			g.line("%s;", oneOf(g, "break", "break", ""))
		}
		g.line("}")
	default:
		g.gotos(at)
	}
}

func (g *generator) loop(at place) {
	counter, limit := g.name("n"), g.name("limit")
	g.line("for (u32 %s = 0, %s = %s & 3; %[1]s <= %[2]s; %[1]s++) {", counter, limit, g.integer(1))
	g.readOnly = append(g.readOnly, counter)
	at.loops++
	g.block(at)
	g.readOnly = g.readOnly[:len(g.readOnly)-1]
	g.line("}")
}

// gotos makes a loop whose parts jump ahead, or back to its start. It has one
// entry: with several, clang 19 copies a lane mask without regard to EXEC, so
// that a lane which has left the loop loses its bit to those that go on.
func (g *generator) gotos(at place) {
	fuel, labels := g.name("fuel"), []string{g.name("a"), g.name("b"), g.name("c")}
	g.line("{ i32 %s = 3;\ndo {", fuel)
	at.loops, at.depth = 2, maxDepth
	for i, label := range labels {
		g.line("%s:;", label)
		g.statement(at)
		g.line("if (--%s > 0 && %s) goto %s;", fuel, g.condition(1), oneOf(g, append(labels[i+1:], labels[0])...))
	}
	g.line("} while (0); }")
}

func (g *generator) call(at place) {
	callee := func() string { return fmt.Sprint("f", g.random.IntN(g.functions)) }
	var target string
	switch {
	case at.loops > 1 || g.functions == 0 && !g.recursive:
		g.line("%s = %s;", g.integerPlace(), g.integer(2))
		return
	case g.recursive && at.loops == 0:
		target, g.recursive = fmt.Sprint("f", g.functions), false
	case g.functions == 0:
		return
	case g.random.IntN(3) == 0:
		target = fmt.Sprintf("(%s ? %s : %s)", g.condition(0), callee(), callee())
	default:
		target = callee()
	}
	g.line("if (depth) { u64 result = %s(in, %s, %s, %s, %s, s, depth - 1); %s ^= result; }",
		target, oneOf(g, "own", "own", "array"), g.integer(1), g.integer(1), g.float(1), g.integerPlace())
}

func (g *generator) integerPlace() string {
	name := oneOf(g, g.integers...)
	if g.random.IntN(4) != 0 {
		return name
	}
	return fmt.Sprintf(oneOf(g, "array[%s & 7]", "own[%s & 7]", "s.b[(u8)%s %% 3]", "((u8 *)own)[%s & 31]"), name)
}

func (g *generator) integer(depth int) string {
	if depth == 0 {
		constant := oneOf(g, uint64(g.random.IntN(40)), uint64(g.random.Uint32()), 1<<g.random.IntN(64)-uint64(g.random.IntN(2)))
		return oneOf(g, g.integerPlace(), g.integerPlace(), g.integerPlace(), oneOf(g, g.readOnly...), fmt.Sprintf("(%s)%#x", oneOf(g, integerTypes...), constant))
	}
	t, x, y := oneOf(g, integerTypes...), g.integer(g.random.IntN(depth)), g.integer(g.random.IntN(depth))
	switch g.random.IntN(14) {
	case 0:
		return fmt.Sprintf("((%s)%s %s (%s & %d))", t, x, oneOf(g, "<<", ">>"), y, map[bool]int{false: 31, true: 63}[t[1:] == "64"])
	case 1:
		return fmt.Sprintf("DIVIDE(%s, %s, %s, %s)", t, x, oneOf(g, "/", "%"), oneOf(g, y, "7", "1000"))
	case 2:
		return fmt.Sprintf("(%s ? %s : %s)", g.condition(depth-1), x, y)
	case 3:
		return fmt.Sprintf(oneOf(g, "__builtin_popcountl(%s)", "__builtin_clz(%s | 1)", "__builtin_ctzl(%s | 1l << 40)", "__builtin_bswap32(%s)",
			"__builtin_bitreverse32(%s)", "__builtin_ffs(%s)", "(~%s)", "table[%s & 7]", "in[%s & 4095]", "((const i8 *)in)[%s & 8191]"), x)
	case 4:
		return fmt.Sprintf("__builtin_elementwise_%s((%s)%s, (%[2]s)%[4]s)", oneOf(g, "min", "max", "add_sat", "sub_sat"), t, x, y)
	case 5:
		return fmt.Sprintf(oneOf(g, "__builtin_rotateright32(%s, %s)", "(u32)((u64)(u32)%s * (u32)%s >> 32)", "((%s & 0xffffff) * (u16)%s)", "(%s >> 8 & 255 | %s << 8)"), x, y)
	case 6:
		return fmt.Sprintf(oneOf(g, "TRUNCATE("+t+", %s)", "float_bits(%s)"), g.float(depth-1))
	case 7:
		return g.condition(depth - 1)
	case 8:
		return fmt.Sprintf("(%s)%s", t, x)
	}
	return fmt.Sprintf("(%s %s %s)", x, oneOf(g, "+", "+", "-", "*", "&", "|", "^"), y)
}

func (g *generator) float(depth int) string {
	if depth == 0 {
		return oneOf(g, oneOf(g, g.floats...), oneOf(g, g.floats...), fmt.Sprintf("(%s)%s", oneOf(g, floatTypes...), g.integer(0)),
			oneOf(g, "0.5f", "-3.0f", "0.1", "0x1p-130f", "1e30f", "-0.0f"))
	}
	x, y, f := g.float(g.random.IntN(depth)), g.float(g.random.IntN(depth)), oneOf(g, "f", "f", "")
	switch g.random.IntN(7) {
	case 0:
		return fmt.Sprintf("__builtin_%s%s(%s)", oneOf(g, "floor", "ceil", "trunc", "rint", "round", "sqrt", "fabs"), f, x)
	case 1:
		return fmt.Sprintf("__builtin_fma%s(%s, %s, %s)", f, x, y, g.float(0))
	case 2:
		return fmt.Sprintf("(%s ? %s : -(%s))", g.condition(depth-1), x, y)
	}
	return fmt.Sprintf("(%s %s %s)", x, oneOf(g, "+", "-", "*", "*", "/"), y)
}

func (g *generator) condition(depth int) string {
	relation := oneOf(g, "<", "<=", ">", ">=", "==", "!=")
	switch kind := g.random.IntN(6); {
	case kind == 0 && depth > 0:
		return fmt.Sprintf("(%s %s %s%s)", g.condition(depth-1), oneOf(g, "&&", "||"), oneOf(g, "", "!"), g.condition(depth-1))
	case kind == 1:
		return fmt.Sprintf("(%s %s %s)", g.float(depth), relation, g.float(0))
	case kind < 4:
		return fmt.Sprintf("((%s & %d) != 0)", g.integer(depth), 1+g.random.IntN(6))
	}
	return fmt.Sprintf("(%s %s %s)", g.integer(depth), relation, g.integer(0))
}
