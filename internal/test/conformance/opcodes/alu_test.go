package opcodes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/work"
)

// operands are what a meaning works on. Each source is there as an integer and,
// if it is a float, as that too.
type operands struct {
	a, b, c int64
	x, y, z float64
	flag    bool   // the lane's bit of VCC, or SCC; a meaning may change it
	exec    uint64 // likewise, for a scalar instruction
	clamp   bool
	flushes bool // the mode flushes denormals
	unknown bool // set by a meaning that says nothing about these operands
}

// A meaning states one opcode. An integer result is exact: it is wrapped, or
// with clamp saturated, afterwards. A float result is rounded afterwards.
type meaning struct {
	name    string
	result  kind
	sources []kind
	traits  []string
	integer func(o *operands) int64
	float   func(o *operands) float64
}

var meanings []*meaning

// state adds meanings. A signature is "RESULT = SOURCES; TRAITS", with the traits:
//
//	carry, carryin   VCC is an operand after the result, or after the sources
//	old              the last source is the destination
//	k1, k2           that source is a literal
//	packed           the meaning holds for each half
//	halves           the result is two f16
//	saturates        clamp applies to this integer
//	flush, raw       denormals are flushed in every mode, or in none
//	ulp1, ulp2       the result may be that far off
//	order            a signalling NaN is left to testdata
//	plain            no modifiers are tried
func state[T int64 | float64](names, signature string, f func(o *operands) T) {
	types, traits, _ := strings.Cut(signature, ";")
	result, sources, _ := strings.Cut(types, "=")
	for name := range strings.FieldsSeq(names) {
		if chipOf[name] == nil {
			continue // families are stated whole, though they have gaps
		}
		m := &meaning{name: name, result: kind(strings.TrimSpace(result)), traits: strings.Fields(traits)}
		for source := range strings.FieldsSeq(sources) {
			m.sources = append(m.sources, kind(source))
		}
		m.integer, _ = any(f).(func(*operands) int64)
		m.float, _ = any(f).(func(*operands) float64)
		meanings = append(meanings, m)
	}
}

func (m *meaning) has(trait string) bool { return slices.Contains(m.traits, trait) }
func (m *meaning) scalar() bool          { return m.name[0] == 's' }

const (
	keepsDenormals   work.Mode = 0x3f0 // and is IEEE
	flushesDenormals work.Mode = 0x100
	literal                    = 0x4049_3c01
)

// variant is a meaning with modifiers.
type variant struct {
	*meaning
	setting
	neg, abs, negHigh [3]bool
	high              [4]bool // op_sel, with the destination last
	highFromLow       [3]bool // the inverse of op_sel_hi
	clamp             bool
	scale             float64
	parts             [4]part // SDWA
	unused            string
}

type part struct {
	name         string
	start, width int
	signed       bool
}

var parts = []part{{"BYTE_0", 0, 8, false}, {"BYTE_1", 8, 8, false}, {"BYTE_2", 16, 8, false}, {"BYTE_3", 24, 8, false},
	{"WORD_0", 0, 16, false}, {"WORD_1", 16, 16, false}, {"DWORD", 0, 32, false}}

func (p part) of(bits uint64) uint64 {
	k := kind(fmt.Sprint(map[bool]string{false: "u", true: "i"}[p.signed], p.width))
	return uint64(uint32(k.integer(bits >> p.start)))
}

func (m *meaning) plain() variant {
	return variant{meaning: m, setting: setting{chipOf[m.name], keepsDenormals, 32, 5 * groupSize, m.scalar()}}
}

// modified picks modifiers until the opcode takes them.
func (m *meaning) modified(random *rand.Rand) variant {
	for {
		v, coin := m.plain(), func() bool { return random.IntN(2) == 0 }
		v.wave = 32 << random.IntN(2)
		if slices.ContainsFunc(m.sources, kind.isFloat) && coin() {
			v.mode = flushesDenormals
		}
		if m.scalar() || m.has("plain") || random.IntN(30) == 0 {
			return v
		}
		sdwa, selects := random.IntN(3) == 0, coin()
		for i, k := range m.sources {
			if m.has("old") && i == len(m.sources)-1 || m.has(fmt.Sprint("k", i)) {
				continue
			}
			v.neg[i], v.abs[i] = k.isFloat() && coin(), k.isFloat() && !m.has("packed") && coin()
			v.high[i] = selects && k.width() == 16 && coin()
			v.highFromLow[i], v.negHigh[i] = m.has("packed") && coin(), m.has("packed") && k.isFloat() && coin()
			if sdwa {
				v.parts[i] = parts[random.IntN(len(parts))]
				v.parts[i].signed = !k.isFloat() && coin()
			}
		}
		v.high[3] = selects && m.result.width() == 16 && !m.has("packed") && coin()
		v.clamp = (m.result.isFloat() || m.has("saturates")) && coin()
		if m.result == "f32" && coin() {
			v.scale = []float64{2, 4, 0.5}[random.IntN(3)]
		}
		if sdwa && m.result != "" && m.integer != nil && !m.has("halves") {
			v.parts[3], v.unused = parts[random.IntN(len(parts))], []string{"PAD", "SEXT", "PRESERVE"}[random.IntN(3)]
		} else if sdwa && m.result != "" {
			v.parts[3], v.unused = parts[len(parts)-1], "PAD"
		}
		if v.assembles(v.line()) {
			return v
		}
	}
}

func (v *variant) line() string {
	file, source, destination := "v", 4, 12
	if v.meaning.scalar() {
		file, source, destination = "s", 20, 28
	}
	registers := func(first int, k kind) string { return rig.Registers(file, first, (k.width()+31)/32) }
	var list []string
	if v.result != "" {
		list = append(list, registers(destination, v.result))
	}
	if v.has("carry") {
		list = append(list, "VCC")
	}
	written := len(v.sources)
	if v.has("old") {
		written--
	}
	var modifiers string
	for i, k := range v.sources[:written] {
		text := registers(source+2*i, k)
		if v.has(fmt.Sprint("k", i)) {
			text = fmt.Sprint(literal & k.ones())
		}
		for _, wrap := range []struct {
			applies bool
			format  string
		}{{v.parts[i].signed, "sext(%s)"}, {v.abs[i], "abs(%s)"}, {v.neg[i] && !v.has("packed"), "-%s"}} {
			if wrap.applies {
				text = fmt.Sprintf(wrap.format, text)
			}
		}
		list = append(list, text)
		if v.parts[i].name != "" {
			modifiers += fmt.Sprintf(" src%d_sel:%s", i, v.parts[i].name)
		}
	}
	if v.has("carryin") {
		list = append(list, "VCC")
	}
	flags := func(name string, set []bool, invert bool) {
		if slices.Contains(set, true) {
			modifiers += " " + name + ":" + strings.NewReplacer(fmt.Sprint(invert), "0", fmt.Sprint(!invert), "1", " ", ",").Replace(fmt.Sprint(set))
		}
	}
	if v.has("packed") {
		flags("op_sel", v.high[:written], false)
		flags("op_sel_hi", v.highFromLow[:written], true)
		flags("neg_lo", v.neg[:written], false)
		flags("neg_hi", v.negHigh[:written], false)
	} else {
		flags("op_sel", append(slices.Clone(v.high[:written]), v.high[3]), false)
	}
	if v.unused != "" {
		modifiers += " dst_sel:" + v.parts[3].name + " dst_unused:UNUSED_" + v.unused
	}
	if v.clamp {
		modifiers += " clamp"
	}
	return v.name + " " + strings.Join(list, ", ") + modifiers + map[float64]string{2: " mul:2", 4: " mul:4", 0.5: " div:2"}[v.scale]
}

func (v *variant) trial() trial {
	t := trial{setting: v.setting, line: v.line(), fill: v.fill, judge: v.judge}
	if strings.Contains(v.name, "cmpx") {
		t.after = "s_mov_bWAVE VCC, EXEC\ns_mov_bWAVE EXEC, -1"
	}
	return t
}

// fill pairs every edge value of the first source with every one of the second.
// Bits that an operand does not use are random.
func (v *variant) fill(i int, random *rand.Rand) row {
	r := row{Flag: random.Uint64N(2), Src: [3]uint64{2: kind("u64").random(random)}, Dst: [2]uint64{random.Uint64()}}
	for n, k := range v.sources {
		bits := k.random(random)
		if i < edgeCount*edgeCount && (n == 0 && (len(v.sources) > 1 || i < edgeCount) || n == 1) {
			bits = k.edge([]int{i, i / edgeCount}[n] % edgeCount)
		}
		bits |= random.Uint64() &^ k.ones()
		if k.width() == 16 {
			bits = bits&0xffff | k.random(random)<<16
		}
		r.Src[n] = bits
		if v.has("old") && n == len(v.sources)-1 {
			r.Dst[0] = bits
		}
	}
	return r
}

func (v *variant) operands(r row, upperHalf bool) *operands {
	o := &operands{flag: r.Flag != 0, exec: r.Src[2], clamp: v.clamp, flushes: v.mode == flushesDenormals}
	for i, k := range v.sources {
		bits, high, neg := r.Src[i], v.high[i], v.neg[i]
		if upperHalf {
			high, neg = !v.highFromLow[i], v.negHigh[i]
		}
		switch {
		case v.has(fmt.Sprint("k", i)):
			bits = literal
		case v.parts[i].name != "":
			bits = v.parts[i].of(bits)
		case high:
			bits >>= 16
		}
		if v.abs[i] {
			bits &^= k.sign()
		}
		if neg {
			bits ^= k.sign()
		}
		*[]*int64{&o.a, &o.b, &o.c}[i] = k.integer(bits)
		if k.isFloat() {
			*[]*float64{&o.x, &o.y, &o.z}[i] = v.denormal(k, k.float(bits))
			// A signalling NaN wins a minimum in IEEE mode, which testdata checks.
			o.unknown = o.unknown || k.signals(bits) && v.has("order")
		}
	}
	return o
}

func (v *variant) denormal(k kind, x float64) float64 {
	if v.has("flush") || v.mode == flushesDenormals && !v.has("raw") {
		return k.flushed(x)
	}
	return x
}

func (v *variant) evaluate(o *operands) uint64 {
	k := v.result
	if v.integer != nil {
		n := v.integer(o)
		if v.clamp && k.width() <= 32 {
			n = k.saturate(n)
		}
		return uint64(n)
	}
	exact := v.float(o)
	x := k.float(k.nearest(exact))
	// Hosts differ on whether what rounds up to the smallest normal is flushed.
	o.unknown = o.unknown || math.Abs(x) == k.minNormal() && (x != exact || k == "f64") && v.denormal(k, x/2) == 0
	x = v.denormal(k, x)
	if v.scale != 0 && v.mode == flushesDenormals {
		if k.flushed(x) == 0 {
			x = 0 // and so never -0
		}
		x = k.flushed(x * v.scale)
	}
	if v.clamp && !(x > 0) {
		x = 0
	} else if v.clamp {
		x = min(x, 1)
	}
	return k.nearest(x)
}

func (v *variant) judge(before, got row) (want row, ok bool) {
	o := v.operands(before, false)
	bits, width, start := v.evaluate(o), v.result.width(), 0
	want = before
	want.Flag, want.Src[2] = uint64(truth(o.flag)), o.exec
	if v.has("packed") {
		upper := v.operands(before, true)
		bits, width = bits&0xffff|v.evaluate(upper)<<16, 32
		o.unknown = o.unknown || upper.unknown
	}
	switch p := v.parts[3]; {
	case v.unused == "PRESERVE":
		bits, start, width = bits&v.result.ones(), p.start, p.width
	case v.unused != "":
		bits, width = part{width: p.width, signed: v.unused == "SEXT"}.of(bits&v.result.ones())<<p.start, 32
	case v.high[3]:
		start = 16
	}
	mask := (uint64(1)<<width - 1) << start
	want.Dst[0] = before.Dst[0]&^mask | bits<<start&mask

	if k := v.result; k.isFloat() || v.has("halves") {
		if v.has("halves") {
			k = "f16"
		}
		for at := start; at < start+width; at += k.width() {
			if field := k.ones() << at; v.close(k, got.Dst[0]&field>>at, want.Dst[0]&field>>at) {
				got.Dst[0] = got.Dst[0]&^field | want.Dst[0]&field
			}
		}
	}
	return want, o.unknown || got == want
}

// close lets any NaN stand for another, and an approximation for a finite number.
func (v *variant) close(k kind, got, want uint64) bool {
	if k.isNaN(got) || k.isNaN(want) {
		return k.isNaN(got) && k.isNaN(want)
	}
	distance := max(got, want) - min(got, want)
	return v.has("ulp1") && distance <= 1 || v.has("ulp2") && distance <= 2
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
