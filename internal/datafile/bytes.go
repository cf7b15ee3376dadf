package datafile

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
)

// Lists of bytes are valid words too. Those that say what they are, by a C type or
// by od's addresses, are read as bytes, and the rest are errors.

var (
	byteArray = regexp.MustCompile(`\A\s*(?:(?:static|const)\s+)*(?:unsigned char|uint8_t)\s+(?:const\s+)?\w+\[\d*\]\s*=\s*\{([^}]*)\};` +
		`\s*(?:(?:(?:static|const)\s+)*(?:unsigned int|size_t)\s+\w+\s*=\s*\d+;\s*)?\z`)
	addressedBytes = regexp.MustCompile(`^(?:0[[:xdigit:]]{5,6}(?: +[[:xdigit:]]{2})+|0{8}(?: +[[:xdigit:]]{2}){8,})$`)
)

// parseByteArray reads what xxd -i prints for a file.
func parseByteArray(text string) (data []byte, is bool, err error) {
	array := byteArray.FindStringSubmatch(text)
	if array == nil {
		return nil, false, nil
	}
	for _, line := range dataLines(array[1]) {
		for word := range strings.FieldsFuncSeq(uncommented(line), isSeparator) {
			if data, err = hex.AppendDecode(data, []byte(digitsOf(word))); err != nil || len(word) != 4 || len(digitsOf(word)) != 2 {
				return nil, true, fmt.Errorf("%.40q in the array is not a byte such as 0x1f", word)
			}
		}
	}
	return data, true, nil
}

// startsWithAddressedBytes reports whether the first line is one of od -tx1.
func startsWithAddressedBytes(text string) bool {
	for _, line := range dataLines(text) {
		return addressedBytes.MatchString(line)
	}
	return false
}

// checkWidth fails for a list whose numbers all have the width of another size than 32 bits.
func checkWidth(text string) error {
	first, count, digits := 0, 0, 0
	for number, line := range dataLines(text) {
		for word := range strings.FieldsFuncSeq(uncommented(line), isSeparator) {
			count++
			if count == 1 {
				first, digits = number, len(digitsOf(word))
			} else if len(digitsOf(word)) != digits {
				return nil
			}
		}
	}
	byOd := strings.HasPrefix(text, " ") && !strings.HasPrefix(text, "  ") && !strings.ContainsAny(text, "xX,#/")
	byXxd := strings.HasPrefix(text, "  0x") || strings.HasPrefix(text, "  0X")
	switch {
	case digits == 2 && (count >= 4 || byOd || byXxd):
		return widthError(first, digits, "bytes")
	case digits == 4 && byOd, digits == 16 && byOd:
		return widthError(first, digits, fmt.Sprintf("%d-bit numbers", 4*digits))
	}
	return nil
}

func widthError(line, digits int, what string) error {
	return fmt.Errorf("line %d: every number has %d digits, as in a dump of %s, and each would become a 32-bit word: "+
		"if that is meant, write the first with 8 digits; if not, use the raw bytes, or what xxd or od -tx1 prints with addresses", line, digits, what)
}
