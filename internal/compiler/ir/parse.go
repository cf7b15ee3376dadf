package ir

import (
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/atomic"
)

// Parse reads a function in the text form of docs/ir.md, which String writes. It
// folds nothing, and returns the function tidy and verified. Calls may name any of
// the given built-in functions.
func Parse(text string, builtins ...*builtin.Function) (*Func, error) {
	statements, err := split(text)
	if err != nil {
		return nil, err
	}
	p := &parser{Func: NewFunc(32), builtins: builtins, values: map[string]Value{}, labels: map[string]BlockID{}}
	p.constants = NewBuilder(p.Func)
	p.NewBlock()
	// A phi or a branch may name what comes later, so all is defined before any name is looked up.
	for _, pass := range []func(*statement) error{p.define, p.link, p.resolve} {
		for _, s := range statements {
			if err := pass(s); err != nil {
				return nil, fmt.Errorf("line %d: %w", s.line, err)
			}
		}
	}
	p.Tidy()
	if err := p.Verify(); err != nil {
		return nil, err
	}
	return p.Func, nil
}

type parser struct {
	*Func
	constants *Builder
	builtins  []*builtin.Function
	values    map[string]Value
	labels    map[string]BlockID
	block     BlockID
	started   bool // the current block has a label or a value
	ended     bool // it has a terminator
}

// statement is a line: "name:type = verb[immediate] operands @offset", of which
// only the verb is required. A label's verb ends in a colon.
type statement struct {
	line                               int
	name, typ, verb, immediate, offset string
	operands                           []string

	block BlockID
	value Value
}

func (s *statement) isLabel() bool { return strings.HasSuffix(s.verb, ":") }

func split(text string) (statements []*statement, err error) {
	syntax := regexp.MustCompile(`^\s*(?:(?:(\w+):(\w+)\s*=\s*)?([\w.]+:?)(?:\[((?:[^\]"]|"(?:[^"\\]|\\.)*")*)\])?((?:\s+[\w:<-]+)*)(?:\s+@(\w+))?)?\s*(?:;.*)?$`)
	for i, line := range strings.Split(text, "\n") {
		m := syntax.FindStringSubmatch(line)
		if m == nil {
			return nil, fmt.Errorf("line %d: cannot read %q", i+1, strings.TrimSpace(line))
		}
		if m[3] != "" {
			statements = append(statements, &statement{line: i + 1, name: m[1], typ: m[2], verb: m[3], immediate: m[4], operands: strings.Fields(m[5]), offset: m[6]})
		}
	}
	return statements, nil
}

// successors has how many blocks each terminator names.
var successors = map[string]int{"end": 0, "jump": 1, "branch": 2}

// define makes the blocks and the values.
func (p *parser) define(s *statement) error {
	_, terminates := successors[s.verb]
	switch {
	case s.verb == "wave64" && !p.started:
		p.Wave = 64
		return nil
	case s.isLabel():
		return p.defineBlock(s)
	case p.ended:
		return errors.New("a new block needs a label")
	}
	s.block, p.started, p.ended = p.block, true, terminates
	if terminates {
		p.Blocks[s.block].At = Offset(s.line)
		return nil
	}
	return p.defineValue(s)
}

func (p *parser) defineBlock(s *statement) error {
	label := strings.TrimSuffix(s.verb, ":")
	if _, taken := p.labels[label]; taken {
		return fmt.Errorf("%s is defined twice", label)
	}
	if p.started && !p.ended {
		return fmt.Errorf("the block before %s needs a jump, a branch or an end", label)
	}
	if p.started {
		p.block = p.NewBlock()
	}
	s.block, p.labels[label], p.started, p.ended = p.block, p.block, true, false
	return nil
}

func (p *parser) defineValue(s *statement) error {
	op, ok := named(s.verb, Phi, opCount-1)
	if !ok {
		return fmt.Errorf("%s is not an operation", s.verb)
	}
	if arity := int(ops[op].arity); arity >= 0 && len(s.operands) != arity {
		return fmt.Errorf("%v takes %d arguments, not %d", op, arity, len(s.operands))
	}
	t, ok := named(s.typ, Bool, Tuple)
	if !ok && s.name != "" {
		return fmt.Errorf("%s is not a type", s.typ)
	}
	if p.values[s.name] != 0 {
		return fmt.Errorf("%s is defined twice", s.name)
	}
	imm, err := p.immediate(op, s.immediate)
	if err != nil {
		return err
	}
	at := int64(s.line)
	if s.offset != "" {
		if at, err = strconv.ParseInt(s.offset, 0, 32); err != nil {
			return err
		}
	}
	block := &p.Blocks[s.block]
	list := &block.Values
	if op == Phi {
		list = &block.Phis
	}
	s.value, _ = p.add(op, t, imm, s.block)
	p.Nodes[s.value].At = Offset(at)
	*list = append(*list, s.value)
	block.Weight++
	if s.name != "" {
		p.values[s.name] = s.value
	}
	return nil
}

// named finds the member of an enumeration that has a name.
func named[T interface {
	~uint8 | ~uint32
	fmt.Stringer
}](name string, first, last T) (T, bool) {
	for member := first; member <= last; member++ {
		if member.String() == name {
			return member, true
		}
	}
	return 0, false
}

func (p *parser) immediate(op Op, text string) (uint64, error) {
	switch op {
	case Load, Store, Atomic:
		a, ok := parseAccess(text, op == Atomic)
		if !ok {
			return 0, fmt.Errorf("%q does not describe the access of a %v", text, op)
		}
		return a.Imm(), nil
	case Call, CallMemory, CallDevice:
		i := slices.IndexFunc(p.builtins, func(r *builtin.Function) bool { return r.Name == text })
		if i < 0 {
			return 0, fmt.Errorf("there is no built-in function %q", text)
		}
		return intern(&p.Builtins, p.builtins[i]), nil
	case Stop:
		kind, quoted, _ := strings.Cut(text, " ")
		what, err := strconv.Unquote(quoted)
		problem := Problem{Fault: kind == "fault", Hang: kind == "hang", What: what}
		if err != nil || problem.kind() != kind {
			return 0, errors.New("a stop takes fault, hang or refusal, and a quoted message")
		}
		return intern(&p.Problems, problem), nil
	}
	if text == "" {
		return 0, nil
	}
	return strconv.ParseUint(text, 0, 64)
}

// parseAccess undoes Access.String, and reads the update that follows that of an atomic.
func parseAccess(text string, isAtomic bool) (a Access, ok bool) {
	space, rest, _ := strings.Cut(text, ".")
	size, rest, _ := strings.Cut(rest, ".")
	bytes, _ := strconv.Atoi(size)
	a.Space, ok = named(space, Global, Device)
	if !ok || !slices.Contains([]int{1, 2, 4, 8, 12, 16}, bytes) {
		return a, false
	}
	a.Bytes = uint8(bytes)
	for rest != "" {
		word, after, _ := strings.Cut(rest, ".")
		align, _ := strconv.ParseUint(strings.TrimPrefix(word, "align"), 10, 8)
		switch flag := slices.Index(accessFlagNames, word); {
		case flag >= 0:
			a.Flags |= 1 << flag
		case strings.HasPrefix(word, "align") && bits.OnesCount64(align) == 1:
			a.Align = uint8(align)
		default:
			a.Update, ok = named(rest, atomic.Swap, atomic.FloatCompareSwap)
			return a, ok && isAtomic
		}
		rest = after
	}
	return a, !isAtomic
}

// link adds the edges.
func (p *parser) link(s *statement) error {
	count, terminates := successors[s.verb]
	if !terminates {
		return nil
	}
	conditions := count / 2
	if len(s.operands) != conditions+count {
		return fmt.Errorf("%s takes %d arguments, not %d", s.verb, conditions+count, len(s.operands))
	}
	for _, label := range s.operands[conditions:] {
		to, ok := p.labels[label]
		if !ok {
			return fmt.Errorf("there is no block %s", label)
		}
		p.Link(s.block, to)
	}
	return nil
}

// resolve gives values their arguments, and branches their conditions.
func (p *parser) resolve(s *statement) (err error) {
	switch {
	case s.isLabel():
		return p.annotate(&p.Blocks[s.block], s.operands)
	case s.verb == "branch":
		p.Blocks[s.block].Cond, err = p.operand(s.operands[0])
		return err
	case s.value == 0:
		return nil
	}
	if preds := len(p.Blocks[s.block].Preds); p.Op(s.value) == Phi && len(s.operands) != preds {
		return fmt.Errorf("a phi here takes %d arguments, not %d", preds, len(s.operands))
	}
	args := make([]Value, len(s.operands))
	for i, text := range s.operands {
		if args[i], err = p.operand(text); err != nil {
			return err
		}
	}
	p.SetArgs(s.value, args)
	return nil
}

// annotate reads what follows a label: the order of its predecessors, and "bounded".
func (p *parser) annotate(block *Block, words []string) error {
	var preds []BlockID
	for _, word := range words {
		label, isPred := strings.CutPrefix(word, "<")
		switch pred, known := p.labels[label]; {
		case word == "bounded":
			block.Bounded = true
		case isPred && known && slices.Contains(block.Preds, pred) && !slices.Contains(preds, pred):
			preds = append(preds, pred)
		default:
			return fmt.Errorf("%s is not another predecessor", word)
		}
	}
	if preds != nil && len(preds) != len(block.Preds) {
		return fmt.Errorf("the block has %d predecessors, not %d", len(block.Preds), len(preds))
	}
	copy(block.Preds, preds)
	return nil
}

func (p *parser) operand(text string) (Value, error) {
	if v := p.values[text]; v != 0 {
		return v, nil
	}
	if text == "true" || text == "false" {
		return p.constants.Truth(text == "true"), nil
	}
	digits, suffix, typed := strings.Cut(text, ":")
	t, ok := named(suffix, I32, Tuple)
	if !typed {
		t, ok = I32, true
	}
	if ok {
		digits, negative := strings.CutPrefix(digits, "-")
		n, err := strconv.ParseUint(digits, 0, int(t.Bits()))
		if negative {
			n = -n
		}
		if err == nil {
			return p.constants.Const(t, n), nil
		}
	}
	return 0, fmt.Errorf("%s is neither a value nor a constant", text)
}
