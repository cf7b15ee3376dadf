package pm4

import (
	"errors"
	"fmt"
	"sort"
	"strconv"
	"strings"
)

// Parsed is what the text form stands for.
type Parsed struct {
	Words []uint32

	starts []lineStart
}

type lineStart struct{ dword, line int }

// Line returns the line, from 1, that gave the dword at an offset in bytes. It is 0 past the end.
func (p *Parsed) Line(offset uint64) int {
	if offset/4 >= uint64(len(p.Words)) {
		return 0
	}
	return p.starts[sort.Search(len(p.starts), func(i int) bool { return p.starts[i].dword > int(offset/4) })-1].line
}

const maxParsedDwords = 16 << 20

var errTooLong = fmt.Errorf("the text stands for more than %d MiB", 4*maxParsedDwords>>20)

// Parse reads the text form of packets and data, which docs/command-text.md describes. It is
// the inverse of [Print]. The text may name the regions; how many words it gives does not
// depend on their values. An error is a *SyntaxError.
func Parse(text string, regions map[string]Region) (*Parsed, error) {
	p := parser{scope: regions}
	err := eachStatement(text, p.add)
	if err == nil {
		err = p.flush()
	}
	if err != nil {
		return nil, err
	}
	return &p.Parsed, nil
}

type parser struct {
	Parsed
	scope
	open []statement // one, and those that are indented under it
}

func (p *parser) add(s statement) error {
	_, isRegister := lookupRegister(s.key())
	_, isPacket := packetOf(s)
	if len(p.open) != 0 && s.indent > p.open[0].indent && !isPacket {
		last := &p.open[len(p.open)-1]
		if !isRegister && strings.Contains(s.words[0], "=") && s.indent > last.indent { // more fields
			last.words = append(last.words, s.words...)
			return nil
		}
		if _, under := packetOf(p.open[0]); under || p.open[0].words[0] == ".pairs" {
			p.open = append(p.open, s)
			return nil
		}
	}
	err := p.flush()
	p.open = append(p.open[:0], s)
	return err
}

// packetOf returns the opcode that a statement starts with.
func packetOf(s statement) (Opcode, bool) {
	if len(s.words) >= 3 && s.words[0] == "unknown" && s.words[1] == "packet" {
		op, err := strconv.ParseUint(s.words[2], 0, 8)
		return Opcode(op), err == nil
	}
	op, ok := opcodeNames[s.words[0]]
	return op, ok
}

func (p *parser) flush() error {
	if len(p.open) == 0 {
		return nil
	}
	first := p.open[0]
	words, err := p.statementWords(first, p.open[1:])
	if err == nil && len(p.Words)+len(words) > maxParsedDwords {
		err = errTooLong
	}
	p.starts, p.Words = append(p.starts, lineStart{len(p.Words), first.line}), append(p.Words, words...)
	return first.fail(err)
}

func (s scope) statementWords(first statement, under []statement) ([]uint32, error) {
	if op, ok := packetOf(first); ok && first.words[0] == "unknown" {
		return s.packet(op, first.words[3:], under)
	} else if ok {
		return s.packet(op, first.words[1:], under)
	}
	if id, ok := lookupRegister(first.key()); ok {
		writes, err := s.writes(id, first.words)
		if err != nil {
			return nil, err
		}
		return setPackets(writes)
	}
	switch {
	case first.words[0] == ".long":
		return s.long(first.words[1:])
	case first.words[0] == ".pairs" && len(first.words) == 1:
		return s.pairs(under)
	case strings.HasPrefix(strings.Join(first.words, " "), "in the buffer"):
		return nil, errors.New("the listing goes on in another buffer: give each buffer a text of its own")
	}
	return nil, fmt.Errorf("%.40q is not a packet, a register, .long or .pairs", first.key())
}

func (s scope) long(list []string) (all []uint32, err error) {
	if len(list) != 1 {
		return nil, errors.New(".long takes values with commas between them")
	}
	for _, item := range splitList(list[0]) {
		words, err := s.dwords(item)
		if err != nil {
			return nil, err
		}
		all = append(all, words...)
	}
	return all, nil
}

// pairs returns a table for the packets that load pairs of an offset and a value.
func (s scope) pairs(lines []statement) (table []uint32, err error) {
	if len(lines) == 0 {
		return nil, errors.New(".pairs has no registers: indent them under it")
	}
	first, _ := lookupRegister(lines[0].key())
	bank, _ := first.Bank()
	for _, line := range lines {
		id, ok := lookupRegister(line.key())
		if !ok {
			return nil, line.fail(fmt.Errorf("no register is named %.40s", line.key()))
		}
		writes, err := s.writes(id, line.words)
		if err != nil {
			return nil, line.fail(err)
		}
		for _, w := range writes {
			if !bank.Holds(w.id) { // The table has only offsets, and its packet says from where.
				return nil, line.fail(fmt.Errorf("no packet loads both %v and %v from one table", first, w.id))
			}
			table = append(table, uint32(w.id-bank.Start), w.value)
		}
	}
	return table, nil
}
