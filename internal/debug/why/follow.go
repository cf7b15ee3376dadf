package why

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/amd/descriptor"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
)

// maxHops bounds how many groups a chain passes through, at two runs each.
const maxHops = 8

// lead is a value at which a search ended.
type lead struct {
	history *history
	*visit
	cause    *Cause
	indirect bool
	next     *lead // in the vertex stage, if the value was interpolated

	// With no cause yet, it depends on who wrote the bytes that were loaded.
	address memory.Address
	refine  func(*Cause) // adds what the reader knows
	writer  *writer      // a program, which the chain goes on in
}

// follow goes back from what a writer wrote.
func (in *inquiry) follow(w *writer) error {
	// copied: the chain has had only copies, so its end is still the value asked about.
	copied, indirect, as := true, false, isa.B32
	for hop := 0; ; hop++ {
		if w.fragment != nil && in.Pixel == nil && copied {
			if err := in.describePixel(w); err != nil {
				return err
			}
		}
		if w.group == nil {
			in.Cause = in.contentsCause(in.locate(w.item.Place.Step, w.address), w, explain.Place{})
			return nil
		}
		h, err := in.record(w)
		if err != nil {
			return err
		}
		start := &visit{value: h.result, as: as}
		ends := start.origins()
		if original := start.original(); original != nil {
			ends = []*visit{original}
		} else if copied {
			copied, ends = false, append(ends, start.suspects(h.filtersZero)...)
		}
		best, err := in.bestLead(h, ends)
		if err != nil {
			return err
		}
		// Most colours have some channel at zero, and that explains nothing.
		if best == nil || !copied && w.fragment != nil && best.weight() < Written.weight() && best.class() < infinity {
			in.addTree(h, start, 0, map[value]bool{})
			return in.addVertexTrees(h, start)
		}
		in.addChain(best)
		w, as, indirect = best.writer, best.end().as, indirect || best.indirect
		if w == nil || hop == maxHops {
			in.Cause, best.cause.Indirect = best.cause, indirect
			return nil
		}
	}
}

// bestLead finds the cause of each value, and returns the likeliest mistake.
func (in *inquiry) bestLead(h *history, values []*visit) (best *lead, err error) {
	var leads []*lead
	var addresses []location
	for _, v := range values {
		var l *lead
		if !interpolates(v.by) || v.by.forgotten {
			l = in.examine(h, v)
		} else if l, err = in.examineInterpolation(h, v); err != nil {
			return nil, err
		}
		l.history, l.indirect = h, v.suspected
		leads = append(leads, l)
		if l.cause == nil {
			addresses = append(addresses, in.locate(h.group.Place.Step, l.address))
		}
	}
	var found *writerSearch
	if addresses != nil {
		if found, err = in.findWriters(addresses, h.group.Moment()); err != nil {
			return nil, err
		}
	}
	refinements := 4 // each searches a whole image
	for _, l := range leads {
		if l.cause == nil {
			read := in.locate(h.group.Place.Step, l.address)
			w := found.writers[read]
			l.cause = in.contentsCause(read, w, h.place(l.visit))
			if w != nil && (w.group != nil || w.fragment != nil) {
				l.writer, l.refine = w, nil
			} else if l.refine == nil && l.word() == observe.Blank {
				l.cause.Kind, l.cause.Message = NeverWritten, read.String()+" was never written: it still has the word with which exec --check fills new memory"
			} else if l.refine != nil && refinements > 0 {
				l.refine(l.cause)
				l.refine, refinements = nil, refinements-1
			}
		}
		// A suspect must be more than an everyday zero, and yields to what surely made the value.
		if l.indirect && (l.weight() < Arithmetic.weight() && (l.next == nil || l.class() < infinity) || best != nil && !best.indirect && best.weight() >= Written.weight()) {
			continue
		}
		if best == nil || l.weight() > best.weight() {
			best = l
		}
	}
	if best != nil && best.refine != nil {
		best.refine(best.cause)
	}
	return best, nil
}

// end returns the last of the leads that follow from one.
func (l *lead) end() *lead {
	if l.next != nil {
		return l.next
	}
	return l
}

// weight is that of the cause. Arithmetic that gives zero is seldom a mistake.
func (l *lead) weight() int {
	if l.cause.Kind == Arithmetic && l.end().class() == zero {
		return Given.weight()
	}
	return l.cause.Kind.weight()
}

func (h *history) place(v *visit) explain.Place {
	if v.by == nil {
		return h.group.Where(v.wave, v.lane, nil)
	}
	return h.group.Where(v.wave, v.lane, v.by.Instruction)
}

func (h *history) blame(v *visit, kind Kind, advice, format string, args ...any) *lead {
	return &lead{visit: v, cause: &Cause{Kind: kind, Message: fmt.Sprintf(format, args...), Advice: advice, Place: h.place(v)}}
}

// examine says why a value that has no input to blame is what it is.
func (in *inquiry) examine(h *history, v *visit) *lead {
	switch s := v.by; {
	case s == nil && v.version.launched:
		return h.blame(v, Given, "", "the wave is launched with it in %s", explain.RegisterName(v.version.reg))
	case s == nil:
		return h.blame(v, NeverWritten, "write the register first", "%s was never written; on hardware it holds what an earlier wave left", explain.RegisterName(v.version.reg))
	case s.forgotten:
		return h.blame(v, Forgotten, "", "it arose more than %d instructions earlier, which is as far as the history goes", remembered)
	case s.image != nil && v.version != nil:
		return in.examineImage(h, v)
	case s.Memory && v.version != nil:
		return in.examineLoad(h, v)
	}
	var operands []string
	for _, input := range v.inputs() {
		operands = append(operands, input.show())
	}
	if operands == nil && (moves(v.by.Instruction) || v.class() == zero) {
		return h.blame(v, Constant, "", "the %v is a constant of the program", v.class())
	} else if operands == nil {
		operands = []string{"constants"}
	}
	return h.blame(v, Arithmetic, "", "%s makes the first %v, from %s", v.by.Name, v.class(), strings.Join(operands, " and "))
}

// operand returns the words that a step read from a run of scalar registers.
func (s *step) operand(o isa.Operand) (words [8]uint32) {
	for i, use := range s.Uses {
		if word := use.Reg - o.Reg; word < isa.Reg(o.Dwords) {
			words[word] = s.inputs[i].in(0)
		}
	}
	return words
}

func (in *inquiry) examineLoad(h *history, v *visit) *lead {
	s, touch := v.by, v.loadedBy()
	buffer, operand := strings.Contains(s.Name, "buffer_"), s.operand(s.Base)
	words := [4]uint32(operand[:])
	described := texture.DescribeBuffer(words)
	switch {
	case buffer && descriptor.BufferRecords.Of(words) == 0 && (touch < 0 || s.touches[touch].Outside):
		return h.blame(v, NullDescriptor, "bind the buffer before the dispatch or draw", "the buffer descriptor in %v has no records, so every load gives zero: %s", s.Base.Reg, described)
	case buffer && touch < 0:
		return h.blame(v, NullDescriptor, "give the descriptor a FORMAT", "the buffer descriptor in %v has no format, so a formatted load gives zero: %s", s.Base.Reg, described)
	case touch >= 0 && s.touches[touch].Outside && buffer:
		base := descriptor.BufferBase(words)
		return h.blame(v, OutOfRange, "correct the index, or raise NUM_RECORDS", "the load at byte %#x of its buffer fails the range check, and gives zero: %s", s.touches[touch].Address-base, described)
	case touch >= 0 && s.touches[touch].Outside:
		return h.blame(v, OutOfRange, "correct the address, or allocate more LDS", "the read is beyond the %d bytes of LDS that the group has, and gives zero", h.group.State.LDSBytes)
	case touch < 0:
		return h.blame(v, Given, "", "%s gives it", s.Name)
	}
	if t := s.touches[touch]; !t.InMemory() {
		return h.blame(v, NeverWritten, "write it first, with a barrier if another wave does that", "%v at %#x was never written; on hardware it holds what an earlier wave left", t.Space, t.Address)
	}
	return &lead{visit: v, address: memory.Address(s.touches[touch].Address)}
}

func (v *visit) show() string {
	if s := v.by; v.version != nil && v.as == isa.F64 && s != nil && s.ResultType(v.version.reg) == isa.F64 {
		return s.ShowResult(v.version.reg, func(r isa.Reg) uint32 {
			return s.results[slices.IndexFunc(s.results, func(result *version) bool { return result.reg == r })].in(v.lane)
		})
	}
	return explain.Show(v.word(), v.as)
}

func (in *inquiry) link(h *history, v *visit) Link {
	l := Link{Place: h.place(v), Value: v.word(), Text: v.note}
	s, touch := v.by, v.touch
	switch {
	case v.version != nil:
		l.Register = explain.RegisterName(v.version.reg)
		l.Text, touch = l.Register+" = "+v.show(), -1
		if s != nil && s.Memory {
			touch = v.loadedBy()
		}
		if touch >= 0 && !s.touches[touch].Outside {
			l.Text += ", from " + in.nameTouch(h, s.touches[touch])
		}
	case s.Memory && touch != faulted:
		l.Text = "to " + in.nameTouch(h, s.touches[touch])
	}
	return l
}

func (in *inquiry) nameTouch(h *history, t observe.Touch) string {
	if !t.InMemory() {
		return h.NameTouch(t)
	}
	return in.locate(h.group.Place.Step, memory.Address(t.Address)).String()
}

// addChain adds the way from the start of a search to a value. A loop makes
// that long, so only its ends are kept.
func (in *inquiry) addChain(l *lead) {
	const head, tail = 6, 8
	var way []*visit
	for v := l.visit; v != nil; v = v.from {
		way = append(way, v)
	}
	slices.Reverse(way)
	skipped := max(len(way)-head-tail, 0)
	for i, v := range way {
		if i < head || i >= head+skipped {
			in.Chain = append(in.Chain, in.link(l.history, v))
			if i == head+skipped {
				in.Chain[len(in.Chain)-1].Skipped = skipped
			}
		}
	}
	if l.next != nil {
		in.addChain(l.next)
	}
}

// addTree passes over the copies between the instructions that compute.
func (in *inquiry) addTree(h *history, v *visit, depth int, seen map[value]bool) {
	l := in.link(h, v)
	l.Depth = depth
	in.Chain = append(in.Chain, l)
	if depth == in.Depth || seen[v.value] {
		return
	}
	seen[v.value] = true
	for _, input := range v.inputs() {
		in.addTree(h, input.beforeCopies(), depth+1, seen)
	}
}
