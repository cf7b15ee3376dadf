package datafile

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// DecodeText returns text as UTF-8 with \n line ends, however an editor saved
// it: with a byte order mark, as UTF-16, or with CRLF or CR.
func DecodeText(raw []byte) string {
	unmarked := xunicode.UTF8
	// Our formats start with ASCII, so a zero byte there gives UTF-16 away.
	switch bytes.IndexByte(raw[:min(len(raw), 2)], 0) {
	case 0:
		unmarked = xunicode.UTF16(xunicode.BigEndian, xunicode.IgnoreBOM)
	case 1:
		unmarked = xunicode.UTF16(xunicode.LittleEndian, xunicode.IgnoreBOM)
	}
	// The decoders replace what they cannot read, and do not fail.
	text, _, _ := transform.Bytes(xunicode.BOMOverride(unmarked.NewDecoder()), raw)
	return lineEnds.Replace(string(text))
}

// IsText tells text from machine code and packets, where no name says which.
func IsText(raw []byte) bool {
	isControl := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	const glance = 256 // which is enough for most files that are not text, however large
	if strings.ContainsFunc(DecodeText(raw[:min(len(raw), glance)]), isControl) {
		return false
	}
	text := DecodeText(raw)
	if strings.ContainsFunc(text, isControl) {
		return false
	}
	marked := bytes.HasPrefix(raw, []byte{0xff, 0xfe}) || bytes.HasPrefix(raw, []byte{0xfe, 0xff})
	if marked && !strings.ContainsRune(text, unicode.ReplacementChar) || utf8.Valid(raw) && !bytes.ContainsRune(raw, 0) {
		return true
	}
	// A few words of code can pass for UTF-16, and a comment may be in any encoding.
	hasData := false
	for _, line := range dataLines(text) {
		hasData = true
		if strings.ContainsFunc(uncommented(line), func(r rune) bool { return r > unicode.MaxASCII }) {
			return false
		}
	}
	return hasData
}
