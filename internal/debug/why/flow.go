package why

import (
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/isa"
)

// class is what is remarkable about a value.
type class uint8

const (
	ordinary class = iota
	zero
	infinity
	nan
)

func (c class) String() string { return [...]string{"value", "zero", "infinity", "NaN"}[c] }

// classOf takes a double by its high word.
func classOf(word uint32, t isa.Type) class {
	magnitude, infinite := word, uint32(0)
	switch t {
	case isa.F32:
		magnitude, infinite = word&0x7fff_ffff, 0x7f80_0000
	case isa.F64:
		magnitude, infinite = word&0x7fff_ffff, 0x7ff0_0000
	case isa.F16:
		magnitude, infinite = word&0x7fff, 0x7c00
	case isa.PkF16:
		return max(classOf(word, isa.F16), classOf(word>>16, isa.F16))
	}
	switch {
	case magnitude == 0:
		return zero
	case infinite == 0 || magnitude < infinite:
		return ordinary
	case magnitude == infinite:
		return infinity
	}
	return nan
}

func isFloat(t isa.Type) bool { return t == isa.F16 || t == isa.F32 || t == isa.F64 || t == isa.PkF16 }

// visit is a value that a search has reached.
type visit struct {
	value
	as   isa.Type // as its reader took it, or its maker made it
	from *visit   // the value that it went into
	// suspected: it went into the start of the search, but need not account for that.
	suspected bool
	note      string // for its link, if it is in no register
}

func (v *visit) word() uint32 {
	if v.version != nil {
		return v.version.in(v.lane)
	} else if inputs := v.inputs(); len(inputs) > 0 {
		return inputs[0].word()
	}
	return 0
}

func (v *visit) class() class {
	if v.version != nil {
		return classOf(v.word(), v.as)
	}
	worst := ordinary
	for _, input := range v.inputs() {
		worst = max(worst, input.class())
	}
	return worst
}

func (v *visit) serial() int {
	if v.by == nil {
		return -1
	}
	return v.by.serial
}

// moves reports whether an instruction hands bits on, whatever they mean.
func moves(in *explain.Instruction) bool {
	return in.Memory || in.Selects || in.Encoding == isa.EXP || in.Encoding == isa.DS || strings.Contains(in.Name, "_mov") || strings.Contains(in.Name, "lane")
}

// reach makes the visit of an input. With no float type from its reader or its
// maker, bits are a float only if they are a usual NaN or an infinity.
func (v *visit) reach(input value, as isa.Type) *visit {
	next := &visit{value: input, as: as, from: v}
	switch s := input.by; {
	case input.version == nil:
	case s != nil && isFloat(s.ResultType(input.version.reg)):
		next.as = s.ResultType(input.version.reg)
		if next.as == isa.F64 {
			next.version = s.results[slices.IndexFunc(s.results, func(r *version) bool { return r.reg == s.Dst.Reg+1 })]
		}
	case !isFloat(as) && (s == nil || moves(s.Instruction)) && moves(v.by.Instruction) && (next.word()<<1 == 0xff00_0000 || next.word()<<1 == 0xff80_0000):
		next.as = isa.F32
	}
	return next
}

// inputs returns the values that a value was made of. Addresses are not among them.
func (v *visit) inputs() (inputs []*visit) {
	s := v.by
	if s == nil || s.forgotten {
		return nil
	}
	if v.version != nil && s.Memory {
		if touch := v.loadedBy(); touch >= 0 && s.sources[touch].by != nil && !s.touches[touch].Outside {
			return []*visit{v.reach(s.sources[touch], v.as)}
		}
		return nil
	}
	for i := range s.Uses {
		if use := &s.Uses[i]; v.takes(i) && (use.Type != isa.F64 || use.Word == 1) {
			as := use.Type
			if s.Encoding == isa.EXP && s.Flags&isa.Compressed != 0 {
				as = isa.PkF16
			} else if moves(s.Instruction) {
				as = v.as
			}
			inputs = append(inputs, v.reach(s.input(i, v.lane), as))
		}
	}
	if v.version == nil && s.Memory && v.touch != faulted && s.touches[v.touch].Op == ir.Atomic && s.sources[v.touch].by != nil {
		inputs = append(inputs, v.reach(s.sources[v.touch], v.as))
	}
	return inputs
}

// takes reports whether one of its instruction's uses went into a value.
func (v *visit) takes(i int) bool {
	s, use := v.by, &v.by.Uses[i]
	switch {
	case v.touch == faulted:
		return use.Role == explain.Address
	case use.Role != explain.Data || s.Indexed:
		return false
	case interpolates(s) && use.Operand == 0: // the weight, which seldom matters
		weight := s.input(i, v.lane)
		return classOf(weight.version.in(weight.lane), isa.F32) >= infinity
	case v.version == nil && s.Memory:
		stored := s.Stored(s.piece(v.touch))
		return stored < 0 || stored == i
	case v.version == nil:
		return v.channel == 0 || int(use.Operand) == v.channel-1
	case s.Selects && (use.Operand == 0) != (s.first>>v.lane&1 != 0):
		return false
	}
	return s.Feeds(use, v.version.reg)
}

// beforeCopies returns the value that moves, selects and spills handed on as this one.
func (v *visit) beforeCopies() *visit {
	for v.by != nil && moves(v.by.Instruction) {
		inputs := v.inputs()
		if len(inputs) != 1 {
			break
		}
		v = inputs[0]
	}
	return v
}

// original returns the load whose data a store or an export only copies, or nil.
func (v *visit) original() (load *visit) {
	for _, input := range v.inputs() {
		input = input.beforeCopies()
		if input.by == nil || !input.by.Memory || input.version == nil || load != nil && input.by != load.by {
			return nil
		} else if load == nil || input.class() > zero {
			load = input
		}
	}
	return load
}

// culprits returns the inputs that can account for a NaN, an infinity or a zero.
func (v *visit) culprits() []*visit {
	inputs := v.inputs()
	of := func(c class) []*visit {
		return slices.DeleteFunc(slices.Clone(inputs), func(input *visit) bool { return input.class() != c })
	}
	if len(inputs) == 0 {
		return nil
	}
	name := v.by.Name
	if strings.HasPrefix(name, "v_div_fixup") && v.by.Uses[0].Operand == 0 {
		// It overrides the quotient if the operands are special.
		if slices.ContainsFunc(inputs[1:], func(input *visit) bool { return input.class() != ordinary }) {
			inputs = inputs[1:]
		}
	}
	inverts := slices.ContainsFunc([]string{"v_rcp", "v_rsq", "v_log", "v_div_fixup"}, func(stem string) bool { return strings.HasPrefix(name, stem) })
	var order []class
	switch c := v.class(); {
	case c == ordinary:
	case inverts:
		order = []class{c, infinity, zero}
	case c == nan:
		order = []class{nan, infinity}
	case c == zero && !moves(v.by.Instruction):
		order = []class{nan, zero} // conversions and clamps turn NaN into zero
	default:
		order = []class{c}
	}
	for _, c := range order {
		if found := of(c); len(found) > 0 {
			return found
		}
	}
	return nil
}

// search visits each value that next leads to, nearest first, and returns those that keep says.
func search(start *visit, next func(*visit) []*visit, keep func(v *visit, last bool) bool) (kept []*visit) {
	seen := map[value]bool{start.value: true}
	for queue := []*visit{start}; len(queue) > 0; queue = queue[1:] {
		inputs := next(queue[0])
		if keep(queue[0], len(inputs) == 0) {
			kept = append(kept, queue[0])
		}
		for _, input := range inputs {
			if !seen[input.value] {
				seen[input.value], queue = true, append(queue, input)
			}
		}
	}
	slices.SortStableFunc(kept, func(a, b *visit) int { return a.serial() - b.serial() })
	const enough = 256
	return kept[:min(len(kept), enough)]
}

// origins returns where a NaN, an infinity or a zero first arose, earliest first.
func (v *visit) origins() []*visit {
	if v.class() == ordinary {
		return nil
	}
	return search(v, (*visit).culprits, func(_ *visit, last bool) bool { return last })
}

// suspects returns the NaNs, the infinities, the loaded zeros and the doubtful
// samples that went into any value.
func (v *visit) suspects(doubtful func(*visit) bool) []*visit {
	return search(new(*v), (*visit).inputs, func(v *visit, last bool) bool {
		v.suspected = true
		if v.version == nil || v.by == nil {
			return false
		} else if v.by.Memory {
			return last && (v.class() != ordinary || doubtful(v))
		}
		return v.class() >= infinity && len(v.culprits()) == 0
	})
}
