package main

import (
	"bufio"
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"sort"
	"strings"

	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/isa"
)

// disassembly prints a section of machine code in the layout of llvm-objdump -d.
type disassembly struct {
	ctx    context.Context
	out    *bufio.Writer
	target isa.Target
	text   codeobject.Text
	// kernelWaves: each kernel's wave size holds from its label on.
	kernelWaves bool

	debug   *source.File // or nil
	sources sourceHeadings
}

func (l *disassembly) print() {
	labels, end := l.text.Labels, l.text.Address+uint64(len(l.text.Bytes))
	if len(labels) == 0 {
		l.printCode(l.text.Address, l.text.Bytes)
	}
	for i, label := range labels {
		if l.kernelWaves && label.Wave != 0 {
			l.target.Wave64 = label.Wave == 64
		}
		next := end
		if i+1 < len(labels) {
			next = labels[i+1].Address
		}
		if next == label.Address {
			continue // of several names for a place, the last is shown
		}
		fmt.Fprintf(l.out, "\n%016x <%s>:\n", label.Address, label.Name)
		if title := source.Demangle(label.Name); title != label.Name {
			fmt.Fprintf(l.out, "; %s\n", title)
		}
		contents := l.text.Bytes[label.Address-l.text.Address : next-l.text.Address]
		if label.Type == elf.STT_OBJECT {
			l.printData(label.Address, contents)
		} else {
			l.printCode(label.Address, contents)
		}
	}
}

func (l *disassembly) printCode(at uint64, code []byte) {
	for len(code) > 0 && l.ctx.Err() == nil {
		size := (len(code) - len(bytes.TrimLeft(code, "\x00"))) &^ 3
		if size >= 8 {
			l.out.WriteString("\t\t...\n")
		} else {
			if l.debug != nil {
				l.sources.print(l.out, "", l.debug.Stack(at))
			}
			size = l.printInstruction(at, code)
		}
		at, code = at+uint64(size), code[size:]
	}
}

// printInstruction returns how many bytes it showed.
func (l *disassembly) printInstruction(at uint64, code []byte) int {
	const line = "\t%-59s// %012X:%s\n"
	if len(code) < 4 {
		fmt.Fprintf(l.out, line, ".byte "+strings.ReplaceAll(fmt.Sprintf("% #x", code), " ", ", "), at, fmt.Sprintf(" % X", code))
		return len(code)
	}
	in, err := l.target.Decode(code)
	if err != nil {
		word := binary.LittleEndian.Uint32(code)
		fmt.Fprintf(l.out, line, fmt.Sprintf(".long 0x%08x", word), at, fmt.Sprintf(" %08X", word))
		return 4
	}
	text, comment := l.target.Format(&in), ""
	for i := 0; i < int(in.Size); i += 4 {
		comment += fmt.Sprintf(" %08X", binary.LittleEndian.Uint32(code[i:]))
	}
	if isBranch(text) {
		text, comment = l.nameBranch(text, comment, at+4+4*uint64(int16(in.Imm)))
	}
	fmt.Fprintf(l.out, line, text, at, comment)
	return int(in.Size)
}

func isBranch(text string) bool {
	for _, prefix := range []string{"s_branch", "s_cbranch_", "s_call_b64", "s_subvector_loop_"} {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// nameBranch puts a plain label in place of a branch's offset, or else says in
// the comment how far from a symbol the branch lands.
func (l *disassembly) nameBranch(text, comment string, to uint64) (string, string) {
	labels := l.text.Labels
	i := sort.Search(len(labels), func(i int) bool { return labels[i].Address > to }) - 1
	if i < 0 {
		return text, comment
	}
	switch label := labels[i]; {
	case label.Address != to:
		return text, fmt.Sprintf("%s <%s+%#x>", comment, label.Name, to-label.Address)
	case label.Type == elf.STT_NOTYPE:
		return text[:strings.LastIndexByte(text, ' ')+1] + label.Name, comment
	default:
		return text, fmt.Sprintf("%s <%s>", comment, label.Name)
	}
}

func (l *disassembly) printData(at uint64, data []byte) {
	const perLine = 8
	for ; len(data) > 0 && l.ctx.Err() == nil; at += perLine {
		row := data[:min(perLine, len(data))]
		shown := bytes.Clone(row)
		for i, b := range shown {
			if b < ' ' || b > '~' {
				shown[i] = '.'
			}
		}
		fmt.Fprintf(l.out, "%8x: %-32s%s\n", at, fmt.Sprintf("% x", row), shown)
		data = data[len(row):]
	}
}
