package check

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// Compilers read registers that nothing wrote all the time: they copy them,
// spill them, and mask them away. So such a read only taints its results, and
// is reported once the taint decides an address, a branch or an output.

// unwritten has the taint of a wave's registers.
type unwritten struct {
	// bad is the tainted lanes of a vector register, or bits of a scalar one.
	bad [explain.RegisterCount]uint64
	// from is none for a register that was itself never written.
	from [explain.RegisterCount]origin
	// scratch has the dwords that were stored to, with the taint of what was stored.
	scratch map[scratchDword]origin
	// spilled has the tainted bits of the scalars that were written to lanes. A lane mask seldom has all its bits written.
	spilled map[spill]uint64

	loaded, results []taint // room for one instruction
}

// A spill names no register, since that may itself go through scratch, and come back as another.
type spill struct {
	lane  int
	value uint32
}

type scratchDword struct {
	lane  uint8
	index uint64
}

// origin is a read of something that was never written or is not there, or none if it has no instruction.
type origin struct {
	rule   Rule
	in     *explain.Instruction
	where  uint64 // the register, or the address
	buffer uint64 // see bufferOf
	// padding: one load had this after something that was written, and it has only been moved since.
	padding bool
	// Since the load, an AND has had it; anything but an AND, an OR or a move has.
	masked, computed bool
}

// passThrough notes that an instruction other than a load has made a result from the value.
func (o *origin) passThrough(name string) {
	moves, masks := strings.Contains(name, "_mov_"), strings.Contains(name, "_and_")
	o.padding, o.masked = o.padding && moves, o.masked || masks
	o.computed = o.computed || !moves && !masks && !strings.Contains(name, "_or")
}

// setsBitField reports whether a store puts a word back where it was read, with some bits replaced.
func (o origin) setsBitField(e *explain.Event) bool {
	return o.masked && !o.computed && slices.ContainsFunc(e.Touches, func(t observe.Touch) bool {
		return t.Address/4 == o.where/4 && o.rule == unwrittenRule(t)
	})
}

func unwrittenRule(t observe.Touch) Rule {
	switch t.Space {
	case ir.LDS:
		return UnwrittenLDS
	case ir.Scratch:
		return UnwrittenScratch
	}
	return UnwrittenMemory
}

// isCopiedPadding reports whether a store may be copying a whole structure, with its gaps.
func (o origin) isCopiedPadding() bool {
	return o.padding && (o.rule == UnwrittenMemory || o.rule == UnwrittenLDS || o.rule == UnwrittenScratch)
}

const allBits = 1<<32 - 1

func (u *unwritten) begin(e *explain.Event) {
	clear(u.from[:])
	u.scratch, u.spilled = map[scratchDword]origin{}, map[spill]uint64{}
	for r := range u.bad {
		u.bad[r] = allBits
		if isa.Reg(r) >= isa.V0 {
			u.bad[r] = ^uint64(0) >> (64 - e.Group.State.Wave)
		}
	}
	u.bad[isa.ExecHi] = 0 // a wave32 has zeros there
	next := isa.S0
	for _, r := range e.Wave.Launched {
		u.bad[r] = 0
		if r == next {
			next++
		}
	}
	if e.Group.Dispatch != nil && e.Group.State.ScratchOffset {
		u.bad[next] = 0 // it is 0, so the launch need not set it
	}
}

// origin returns why a tainted register is so, for an instruction that reads it.
func (u *unwritten) origin(e *explain.Event, r isa.Reg) origin {
	if u.from[r].in == nil {
		return origin{rule: UnwrittenRegister, in: e.Instruction, where: uint64(r)}
	}
	return u.from[r]
}

// lanes returns the lanes in which a use is tainted.
func (u *unwritten) lanes(e *explain.Event, use *explain.Use) (lanes uint64) {
	switch bad := u.bad[use.Reg]; {
	case bad == 0:
		return 0
	case use.Reg < isa.V0 && use.Type == isa.Mask:
		return bad << (32 * use.Word)
	case use.Reg < isa.V0:
		return ^uint64(0)
	case !use.CrossLane:
		return bad
	}
	for lane := range int(e.Group.State.Wave) {
		lanes |= u.bad[use.Reg] >> e.SourceLane(use, lane) & 1 << lane
	}
	return lanes
}

// taint is that of one result.
type taint struct {
	bad  uint64
	from origin
}

// add prefers any origin to a register, whose taint is mostly harmless.
func (t *taint) add(bad uint64, from origin) {
	if bad != 0 && (t.bad == 0 || t.from.rule == UnwrittenRegister && from.rule != UnwrittenRegister) {
		t.from = from
	}
	t.bad |= bad
}

func (c *checker) checkWritten(e *explain.Event, u *unwritten) {
	tainted := false
	for i := range e.Uses {
		if u.bad[e.Uses[i].Reg] != 0 && !e.Indexed {
			tainted = true
			c.checkUse(e, u, &e.Uses[i])
		}
	}
	var loaded []taint
	if e.Memory && len(e.Writes) > 0 {
		loaded = c.loadedTaints(e, u)
	}
	results := u.results[:0]
	for i := range e.Writes {
		var t taint
		switch r := e.Writes[i].Reg; {
		case e.Memory:
			if n := int(r - e.Dst.Reg); n < len(loaded) {
				t = loaded[n]
			}
		case !tainted:
		case e.Encoding < isa.SMEM:
			t = u.scalarTaint(e, r)
		default:
			t = u.vectorTaint(e, r)
			u.followSpill(e, &e.Writes[i], &t)
		}
		if t.from.in != nil && !e.Memory {
			t.from.passThrough(e.Name)
		}
		results = append(results, t)
	}
	u.results = results
	u.noteScratch(e)
	for i, t := range results {
		w := &e.Writes[i]
		if isExec := w.Reg == isa.ExecLo || w.Reg == isa.ExecHi && e.Group.State.Wave == 64; isExec && t.bad != 0 {
			c.reportTaint(e, t.from, explain.NoLane, "decides which lanes are active")
			t = taint{}
		}
		t.bad &= w.Lanes
		if kept := u.bad[w.Reg] &^ w.Lanes; t.bad == 0 || u.from[w.Reg].in != nil {
			t.add(kept, u.from[w.Reg])
		} else {
			t.bad |= kept
		}
		u.bad[w.Reg], u.from[w.Reg] = t.bad, t.from
	}
}

// checkUse reports a tainted register that makes a difference outside the wave's registers.
func (c *checker) checkUse(e *explain.Event, u *unwritten, use *explain.Use) {
	var effect string
	switch {
	case isPlaceholder(e, use):
		return
	case use.Role == explain.Address && e.Memory:
		effect = "goes into an address"
	case use.Role != explain.Data && (e.Encoding == isa.SOPP || strings.HasSuffix(e.Name, "pc_b64")):
		effect = "decides a branch"
		if use.Type == isa.Mask && e.Mask(isa.VCCLo)&^(u.bad[isa.VCCLo]|u.bad[isa.VCCHi]<<32) != 0 {
			return // a sound bit is set, whatever the others are
		}
	case use.Role == explain.Data && e.Encoding == isa.EXP && isConsumed(e, u.origin(e, use.Reg)):
		effect = "is exported"
	case use.Role == explain.Data && slices.ContainsFunc(e.Touches, observe.Touch.WritesMemory): // anything is spilled to LDS and scratch
		effect = "is stored"
		if from := u.from[use.Reg]; from.isCopiedPadding() || from.setsBitField(e) || storesOutputs(e.Group) {
			return
		}
	default:
		return
	}
	if e.Encoding <= isa.SMEM {
		c.reportTaint(e, u.origin(e, use.Reg), explain.NoLane, effect)
	} else if lanes := u.lanes(e, use) & e.Exec & e.Group.Live(); lanes != 0 {
		c.reportTaint(e, u.origin(e, use.Reg), bits.TrailingZeros64(lanes), effect)
	}
}

// checkFaulting finds an address that has faulted because it came from something never written.
func (c *checker) checkFaulting(f *stop.Fault) {
	e := c.Faulting(f)
	if e == nil || !c.checking || e.Group.Item != c.Current || int(e.Wave.Index) >= len(c.waves) || !c.waves[e.Wave.Index].begun {
		return
	}
	for i := range e.Uses {
		if u, use := &c.waves[e.Wave.Index].unwritten, &e.Uses[i]; use.Role == explain.Address && u.bad[use.Reg] != 0 {
			c.checkUse(e, u, use)
		}
	}
}

// storesOutputs reports whether a stage hands its outputs on through memory, with those that the shader never set.
func storesOutputs(g *explain.Group) bool {
	return g.Draw != nil && (g.State.Stage == work.Hull || g.State == &g.Draw.Geometry.State)
}

// isPlaceholder recognises what ACO, RADV's compiler, gives an export or a
// memory instruction for a value that does not matter.
func isPlaceholder(e *explain.Event, use *explain.Use) bool {
	return use.Reg == isa.V0+128 && use.Words == 1 && (e.Encoding == isa.EXP || e.Memory)
}

// isConsumed reports whether each lane of an export is used. Of a flat
// parameter only a provoking vertex's is, and RADV passes just that through LDS.
func isConsumed(e *explain.Event, from origin) bool {
	d := e.Group.Draw
	return e.Imm < firstParameter || d == nil || slices.ContainsFunc(d.Attributes[:d.Pixel.State.Attributes], func(a work.Attribute) bool {
		return int32(a.Parameter) == e.Imm-firstParameter && a.Source != work.Constant && (a.Source != work.Flat || from.rule != UnwrittenLDS)
	})
}

func (c *checker) reportTaint(e *explain.Event, from origin, lane int, effect string) {
	g := e.Group
	if !c.once(from.rule, g, from.in) {
		return
	}
	const unwritten = " is read but was never written"
	t, onHardware := c.terms(g), "; on hardware it holds what earlier work left"
	var what, advice string
	switch from.rule {
	case UnwrittenRegister:
		what, advice = explain.RegisterName(isa.Reg(from.where))+unwritten, "write the register first, or enable the launch input that should be in it"
		if c.language(g) != source.Assembly {
			what, advice = "a variable, in "+explain.RegisterName(isa.Reg(from.where))+","+unwritten, "give the variable a value on every path"
		}
	case UnwrittenLDS:
		what, advice = fmt.Sprintf("byte %d of %s", from.where, t.lds)+unwritten, fmt.Sprintf("write it first, with %s if another %s does that", t.plainBarrier, t.thread)
	case UnwrittenScratch:
		what, advice = fmt.Sprintf("a variable, in scratch at %#x,", from.where)+unwritten, "give the variable a value first"
	case UnwrittenMemory:
		what, advice = "the word "+c.Describe(memory.Address(from.where))+unwritten, c.blankAdvice(g)
	case NullDescriptor:
		what, advice, onHardware = nameDescriptor(from.in)+", so the load gives zero", bindAdvice, ""
	default:
		what, advice = c.describeBreach(g, from.rule, from.where, from.buffer)
		what, onHardware = "a load reads "+what, ""
	}
	if from.in.Cite() != e.Cite() {
		effect += " at " + e.Cite()
	}
	c.report(from.rule, g.Where(e.Wave.Index, lane, from.in), advice, "%s, and its value %s%s", what, effect, onHardware)
}

// ldsOrigin returns why the bytes of a touch are tainted, if they are.
func (c *checker) ldsOrigin(e *explain.Event, t observe.Touch) origin {
	written := false
	for b := range c.lds.of(t, 0) {
		if b.tainted.in != nil {
			return b.tainted
		}
		written = written || b.write.in != nil || b.atomics[0].in != nil // the rest of a dword may be masked away
	}
	if written {
		return origin{}
	}
	return origin{rule: UnwrittenLDS, in: e.Instruction, where: t.Address}
}

func (u *unwritten) scratchOrigin(e *explain.Event, t observe.Touch) origin {
	if from, written := u.scratch[scratchDword{t.Lane, t.Address / 4}]; written {
		return from
	}
	return origin{rule: UnwrittenScratch, in: e.Instruction, where: t.Address}
}

// noteScratch drops the taint that came from registers: compilers spill registers that hold nothing.
func (u *unwritten) noteScratch(e *explain.Event) {
	if !slices.ContainsFunc(e.Touches, func(t observe.Touch) bool { return t.Space == ir.Scratch && t.Op != ir.Load }) {
		return
	}
	var nth [64]int
	for _, t := range e.Touches {
		use := e.Stored(nth[t.Lane])
		nth[t.Lane]++
		if t.Space != ir.Scratch || t.Op == ir.Load {
			continue
		}
		var from origin
		if use >= 0 && u.bad[e.Uses[use].Reg]>>t.Lane&1 != 0 && u.from[e.Uses[use].Reg].rule != UnwrittenRegister && !u.from[e.Uses[use].Reg].setsBitField(e) {
			from = u.from[e.Uses[use].Reg]
		}
		u.scratch[scratchDword{t.Lane, t.Address / 4}] = from
	}
}

// loadedTaints returns that of each register of a load's result.
func (c *checker) loadedTaints(e *explain.Event, u *unwritten) []taint {
	u.loaded = append(u.loaded[:0], make([]taint, e.Dst.Dwords)...)
	if c.usesNullDescriptor(e) {
		for i := range u.loaded {
			u.loaded[i] = taint{^uint64(0), origin{rule: NullDescriptor, in: e.Instruction}}
		}
		return u.loaded
	}
	var words [64]uint8
	var sound uint64 // the lanes that have loaded something that was written
	for i := range e.Touches {
		t := &e.Touches[i]
		first, lanes := words[t.Lane], uint64(1)<<t.Lane
		words[t.Lane] += (t.Bytes + 3) / 4
		if e.Encoding == isa.SMEM {
			lanes = allBits
		}
		from := c.loadedOrigin(e, t, u)
		from.padding = sound>>t.Lane&1 != 0 && (from.rule != UnwrittenMemory || !t.InMemory() || c.mayBePadding(c.allocationOf(t), memory.Address(from.where)))
		if from.in == nil {
			sound |= 1 << t.Lane
		}
		for ; from.in != nil && first < min(words[t.Lane], e.Dst.Dwords); first++ {
			u.loaded[first].add(lanes, from)
		}
	}
	return u.loaded
}

// loadedOrigin returns why what a touch has read is tainted, if it is.
func (c *checker) loadedOrigin(e *explain.Event, t *observe.Touch, u *unwritten) origin {
	a, dword := c.allocationOf(t), memory.Address(t.Address&^3)
	switch rule := c.breach(e, t, a); {
	case rule != "":
		return origin{rule: rule, in: e.Instruction, where: t.Address, buffer: bufferOf(e, t)}
	case t.Space == ir.LDS:
		return c.ldsOrigin(e, *t)
	case t.Space == ir.Scratch:
		return u.scratchOrigin(e, *t)
	case t.Op == ir.Load && c.isUnwrittenNow(a, dword) && c.seeksBlanks(e) && !c.isChance(a, dword):
		return origin{rule: UnwrittenMemory, in: e.Instruction, where: uint64(dword)}
	}
	return origin{}
}

func (u *unwritten) vectorTaint(e *explain.Event, r isa.Reg) (t taint) {
	for i := range e.Uses {
		use := &e.Uses[i]
		lanes := u.lanes(e, use)
		switch {
		case e.Selects && use.Role == explain.Data && use.Operand == 0:
			lanes &^= e.Mask(e.Src[2].Reg)
		case e.Selects && use.Role == explain.Data:
			lanes &= e.Mask(e.Src[2].Reg)
		case use.Role == explain.Data && !e.Feeds(use, r), isShiftedOut(e, use):
			continue
		case masksBits(e.Name) && u.hasCleanSource(e):
			continue
		}
		if r >= isa.V0 && e.Name != "v_writelane_b32" || e.ResultType(r) == isa.Mask {
			lanes &= e.Exec
		}
		t.add(lanes, u.origin(e, use.Reg))
	}
	switch {
	case r >= isa.V0:
	case e.ResultType(r) != isa.Mask: // one lane's value
		t.bad = t.bad & 1 * allBits
	case r == isa.ExecHi || e.Group.State.Wave == 64 && r%2 == 1:
		t.bad = t.bad & e.Exec >> 32
	default:
		t.bad &= e.Exec & allBits
	}
	return t
}

func (u *unwritten) followSpill(e *explain.Event, w *explain.Write, t *taint) {
	switch {
	case t.bad == 0:
	case e.Name == "v_writelane_b32" && e.Src[0].Reg <= isa.ExecHi:
		lane := bits.TrailingZeros64(w.Lanes)
		u.spilled[spill{lane, w.Values[lane]}] = u.bad[e.Src[0].Reg]
	case e.Name == "v_readlane_b32":
		if bad, known := u.spilled[spill{e.SourceLane(&e.Uses[0], 0), w.Values[0]}]; known {
			t.bad = bad
		}
	}
}

// isShiftedOut reports whether a 64-bit shift drops a whole word, which compilers then leave undefined.
func isShiftedOut(e *explain.Event, use *explain.Use) bool {
	if use.Words != 2 {
		return false
	}
	switch e.Name {
	case "v_lshlrev_b64", "v_lshrrev_b64", "v_ashrrev_i64", "s_lshl_b64", "s_lshr_b64", "s_ashr_i64":
		count := e.Src[1-use.Operand]
		return count.Reg < isa.V0 && e.Scalar(count)&32 != 0 && (use.Word == 1) == strings.Contains(e.Name, "_lshl")
	}
	return false
}

// masksBits reports whether an instruction may use just a part of a source.
// Taint is kept for whole lanes, so these get the benefit of the doubt.
func masksBits(name string) bool {
	return name == "v_perm_b32" || name == "v_bfi_b32" || strings.HasPrefix(name, "v_pack_") || strings.HasPrefix(name, "v_cvt_pk") || strings.HasPrefix(name, "v_align")
}

func (u *unwritten) hasCleanSource(e *explain.Event) bool {
	return len(e.Uses) < 2 || slices.ContainsFunc(e.Uses, func(use explain.Use) bool { return u.lanes(e, &use)&e.Exec == 0 })
}

// scalarTaint follows single bits through logic, because lane masks are merged
// into registers that start with anything.
func (u *unwritten) scalarTaint(e *explain.Event, r isa.Reg) (t taint) {
	if r == isa.SCC && e.Wordwise { // it says whether the result has a bit set
		for i := range e.Writes {
			if w := &e.Writes[i]; w.Reg != isa.SCC {
				word := u.scalarTaint(e, w.Reg)
				if uint64(w.Values[0])&^word.bad != 0 {
					return taint{}
				}
				t.add(min(word.bad, 1)*allBits, word.from)
			}
		}
		return t
	}
	for i := range e.Uses {
		switch use := &e.Uses[i]; {
		case u.bad[use.Reg] == 0, use.Role == explain.Data && !e.Feeds(use, r), e.Selects && use.Role == explain.Data && !e.Chooses(use, 0), isShiftedOut(e, use):
		case e.Wordwise && use.Role == explain.Data:
			t.add(u.bad[use.Reg]&^u.decidedByOther(e, use), u.origin(e, use.Reg))
		default:
			t.add(allBits, u.origin(e, use.Reg))
		}
	}
	return t
}

// decidedByOther returns the bits of an AND or an OR that the other source decides alone.
func (u *unwritten) decidedByOther(e *explain.Event, use *explain.Use) uint64 {
	operation := strings.Split(e.Name, "_")[1]
	if use.Operand > 1 || !strings.Contains(operation, "and") && !strings.HasPrefix(strings.TrimPrefix(operation, "n"), "or") {
		return 0
	}
	other := e.Src[1-use.Operand]
	if other.Dwords == 0 {
		other.Reg = isa.ExecLo
	}
	value, constant := e.Constant(other)
	known := uint64(allBits)
	value >>= 32 * use.Word
	if !constant {
		r := other.Reg + isa.Reg(use.Word)
		value, known = uint64(e.Wave.Registers[r][0]), known&^u.bad[r]
	}
	if inverted := use.Operand == 0 && strings.HasSuffix(operation, "n2"); inverted != strings.Contains(operation, "and") {
		value = ^value
	}
	return value & known
}
