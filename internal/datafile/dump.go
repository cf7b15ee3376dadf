package datafile

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A dump is what xxd, hexdump -C, od or a debugger prints: on each line an
// address, groups of digits, and perhaps the same bytes as text. A line with
// only a star repeats the one before.

var (
	addressColumn = regexp.MustCompile(`^((?:0[xX])?[[:xdigit:]]+)(?:\s*<[^>]*>)?(\s*:|\s|$)`)
	digitGroup    = regexp.MustCompile(`^[\s,]*(?:0[xX])?((?:[[:xdigit:]]{2}){1,8})(?:[\s,]|$)`)
	dumpSigns     = regexp.MustCompile(`(?m)^\s*(?:0[xX])?[[:xdigit:]]+(?:\s*<[^>\n]*>)?[ \t]*:|^[ \t]*(?:[[:xdigit:]]+ [[:xdigit:] ]+ [|>].*[|<]|\*)[ \t]*$`)
)

func isDump(text string) bool { return dumpSigns.MatchString(text) }

// row is a line of a dump.
type row struct {
	address uint64
	printed []byte // in the order of the digits
	width   int    // bytes in a group
	text    string // the text column, if there is one
}

// swapped is the row's bytes if its groups are little-endian numbers.
func (r *row) swapped() []byte {
	data := slices.Clone(r.printed)
	for group := range slices.Chunk(data, max(r.width, 1)) {
		slices.Reverse(group)
	}
	return data
}

// shows reports whether the text column is that of some bytes.
func (r *row) shows(data []byte) bool {
	shown := make([]byte, len(data))
	for i, b := range data {
		shown[i] = b
		if b < ' ' || b > '~' {
			shown[i] = '.'
		}
	}
	text := string(shown)
	return r.text == strings.TrimSpace(text) || r.text == "|"+text+"|" || r.text == ">"+text+"<"
}

func parseRow(line string, base int) (r row, err error) {
	column := addressColumn.FindStringSubmatch(line)
	if column == nil {
		return r, errors.New("it has no address, though other lines do")
	}
	if r.address, err = strconv.ParseUint(digitsOf(column[1]), base, 64); err != nil {
		return r, fmt.Errorf("the address %.40q has more than 64 bits", column[1])
	}
	const widestWithText = 64
	for rest := line[len(column[0]):]; ; {
		// Text can look like digits, so it is known by what it shows, and by a wider gap.
		group := digitGroup.FindStringSubmatch(rest)
		apart := group == nil || rest[0] == ' ' || rest[0] == '\t'
		r.text = strings.TrimSpace(rest)
		if apart && len(r.printed) <= widestWithText && (r.shows(r.printed) || r.shows(r.swapped())) {
			return r, nil
		}
		if group == nil {
			r.text = ""
			if strings.TrimFunc(uncommented(rest), isSeparator) != "" {
				return r, fmt.Errorf("%.40q is neither whole bytes in hexadecimal nor their text", strings.TrimSpace(rest))
			}
			return r, nil
		}
		if r.width != 0 && (len(group[1]) > 2*r.width || len(r.printed)%r.width != 0) {
			return r, errors.New("its groups of digits differ in length")
		}
		r.width, rest = max(r.width, len(group[1])/2), rest[len(group[0]):]
		r.printed, _ = hex.AppendDecode(r.printed, []byte(group[1]))
	}
}

// dump gathers the bytes in both orders, until the text column tells which is meant.
type dump struct {
	base             int // of the addresses
	last             row
	repeat           bool
	printed, swapped []byte
	width            int
	printedFits      bool
	swappedFits      bool
	hasText          bool
}

// parseDump tries each base that the addresses may be in. od prints seven digits,
// in octal or decimal, and hexdump as many in hexadecimal.
func parseDump(text string) (data []byte, err error) {
	var first []string
	for _, line := range dataLines(text) {
		first = columns(line)
		break
	}
	if len(first) == 0 {
		return nil, errors.New("the dump has no bytes")
	} else if !strings.ContainsAny(text, ":|>") && len(first) > 1 && len(first[0]) == len(first[1]) {
		return nil, errors.New("the dump has a star and no addresses, so its length is not known: dump it with -v")
	}
	data, err = parseDumpIn(16, text)
	if len(first[0]) != 7 || strings.Contains(first[0], ":") {
		return data, err
	}
	for _, base := range []int{8, 10} {
		if other, otherErr := parseDumpIn(base, text); otherErr != nil {
			continue
		} else if err == nil && !bytes.Equal(other, data) {
			return nil, errors.New("the base of the dump's addresses is not known, and so neither is how often a star repeats: dump it with -v, or with od -Ax")
		} else {
			data, err = other, nil
		}
	}
	return data, err
}

func parseDumpIn(base int, text string) ([]byte, error) {
	d := dump{base: base, printedFits: true, swappedFits: true}
	for number, line := range dataLines(text) {
		if err := d.add(line); err != nil {
			return nil, fmt.Errorf("line %d of the dump: %w", number, err)
		}
	}
	switch {
	case d.repeat:
		return nil, errors.New("the dump ends with a star, so its length is not known")
	case !d.printedFits && !d.swappedFits:
		return nil, errors.New("the dump's text column fits no single byte order")
	case d.width == 2 && !d.hasText:
		return nil, errors.New("the dump has 16-bit groups and no text column, so its byte order is not known: dump bytes or 32-bit words")
	case !d.swappedFits, d.width == 2 && d.printedFits:
		return d.printed, nil
	}
	return d.swapped, nil
}

func (d *dump) add(line string) error {
	if line == "*" && len(d.last.printed) > 0 {
		d.repeat = true
		return nil
	}
	r, err := parseRow(line, d.base)
	if err != nil {
		return err
	}
	size, step := uint64(len(d.last.printed)), r.address-d.last.address
	switch {
	case d.repeat && step > MaxText:
		return &TooLongError{MaxText}
	case d.repeat && step%size == 0 && step > 0:
		d.printed = append(d.printed, bytes.Repeat(d.last.printed, int(step/size-1))...)
		d.swapped = append(d.swapped, bytes.Repeat(d.last.swapped(), int(step/size-1))...)
	case len(d.printed) > 0 && step != size && (d.last.width != 4 || 4*step != size): // some count dwords
		return fmt.Errorf("the address %#x does not follow %d bytes at %#x", r.address, size, d.last.address)
	}
	if len(d.printed) > MaxText {
		return &TooLongError{MaxText}
	}
	if r.text != "" {
		d.hasText = true
		d.printedFits, d.swappedFits = d.printedFits && r.shows(r.printed), d.swappedFits && r.shows(r.swapped())
	}
	d.printed, d.swapped = append(d.printed, r.printed...), append(d.swapped, r.swapped()...)
	d.last, d.repeat, d.width = r, false, max(d.width, r.width)
	return nil
}
