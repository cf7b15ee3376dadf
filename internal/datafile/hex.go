package datafile

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode"
)

// ParseHex reads 32-bit words in hexadecimal, and stores them little-endian.
// It also reads a dump that cannot be taken for words.
func ParseHex(text string) ([]byte, error) {
	if data, is, err := parseByteArray(text); is {
		return data, err
	}
	data, err := parseWords(text)
	switch {
	case err != nil && isDump(text), startsWithAddressedBytes(text):
		return parseDump(text)
	case err != nil:
		return nil, err
	}
	if line := cmp.Or(bareAddressColumn(text), odAddressColumn(text)); line > 0 {
		return nil, fmt.Errorf("line %d: the first column counts the bytes of each line, as addresses do: "+
			"remove it or end each address with a colon; if it is data, write it with 0x", line)
	}
	if err := checkWidth(text); err != nil {
		return nil, err
	}
	return data, nil
}

// ParseCode is ParseHex, but also reads bytes in memory order, as llvm-mc and
// xxd -i list them. No instruction is a word of two digits.
func ParseCode(text string) (code []byte, err error) {
	for _, line := range dataLines(text) {
		for word := range strings.FieldsFuncSeq(uncommented(line), func(r rune) bool { return isSeparator(r) || r == '[' || r == ']' }) {
			if code, err = hex.AppendDecode(code, []byte(digitsOf(word))); err != nil || len(digitsOf(word)) != 2 {
				return ParseHex(text)
			}
		}
	}
	return code, nil
}

func parseWords(text string) ([]byte, error) {
	var data []byte
	for number, line := range dataLines(text) {
		for word := range strings.FieldsFuncSeq(uncommented(line), isSeparator) {
			value, err := parseNumber(word, 32)
			if err != nil {
				return nil, fmt.Errorf("line %d: %.40q is not a 32-bit word in hexadecimal", number, word)
			}
			data = binary.LittleEndian.AppendUint32(data, uint32(value))
		}
	}
	return data, nil
}

// dataLines yields the lines that have more than a comment, numbered from 1.
func dataLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			line = strings.TrimSpace(line)
			if uncommented(line) != "" && !yield(number, line) {
				return
			}
		}
	}
}

func uncommented(line string) string {
	line, _, _ = strings.Cut(line, "#")
	line, _, _ = strings.Cut(line, "//")
	return line
}

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

func digitsOf(word string) string { return strings.TrimPrefix(strings.ToLower(word), "0x") }

func parseNumber(word string, bits int) (uint64, error) {
	return strconv.ParseUint(digitsOf(word), 16, bits)
}

// bareAddressColumn returns the first line of what od and hexdump print, or 0.
// Such text is valid words too, and would be misread in silence.
func bareAddressColumn(text string) (first int) {
	var previous string
	var step uint64
	lines, hexadecimal, octal := 0, true, true
	for number, line := range dataLines(text) {
		fields := columns(line)
		if strings.ContainsAny(fields[0], "xX,") || len(fields[0]) < 4 {
			return 0
		}
		lines++
		if lines == 1 {
			first = number
		} else {
			hexadecimal = hexadecimal && follows(previous, fields[0], step, 16)
			octal = octal && follows(previous, fields[0], step, 8)
		}
		previous, step = fields[0], 0
		for _, group := range fields[1:] {
			step += uint64(len(digitsOf(group))) / 2
		}
		// Only the lines of a dump that has no other can be shorter than 16 bytes.
		if !hexadecimal && !octal || lines == 1 && (step == 0 || step%16 != 0 && len(fields[0]) == len(fields[1])) {
			return 0
		}
	}
	if lines < 2 {
		return 0
	}
	return first
}

// odAddressColumn is bareAddressColumn for addresses and numbers in any base. It
// knows them by od's habit of starting with zeros and ending with the length.
func odAddressColumn(text string) (first int) {
	var width, fields int
	for number, line := range dataLines(text) {
		row := columns(line)
		if first == 0 && len(row) > 1 && (row[0] == "000000" || row[0] == "0000000") {
			first, width = number, len(row[0])
		}
		fields = len(row)
		if len(row[0]) != width {
			return 0
		}
	}
	if fields != 1 {
		return 0
	}
	return first
}

// columns returns a line's fields, or the first of them if it is longer than any dump's.
func columns(line string) []string {
	const longest = 4096
	return strings.Fields(uncommented(line[:min(len(line), longest)]))
}

func follows(previous, next string, step uint64, base int) bool {
	from, errFrom := strconv.ParseUint(previous, base, 64)
	to, errTo := strconv.ParseUint(next, base, 64)
	return errFrom == nil && errTo == nil && to == from+step
}
