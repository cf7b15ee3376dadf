package datafile

import (
	"regexp"

	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/pm4"
)

// ParseCommands is pm4.Parse, if the host has room for it.
func ParseCommands(text string, regions map[string]pm4.Region) (*pm4.Parsed, error) {
	const bytesPerByte = 64 // of a packet's statements, which are held together
	if err := hostmem.Check(bytesPerByte*uint64(len(text)), bytesPerByte*uint64(len(text))); err != nil {
		return nil, err
	}
	return pm4.Parse(text, regions)
}

// ReadCommands returns the text of a .pm4 file. The ending does not prove that it has text,
// because raw packets may have the same.
func (f File) ReadCommands() (text string, ok bool) {
	if ending, _ := splitEnding(f.Path); ending != ".pm4" {
		return "", false
	}
	raw, err := f.Read(0, MaxText) // reading it as raw bytes gives the error again
	if err != nil {
		return "", false
	}
	return asCommands(raw)
}

func asCommands(raw []byte) (text string, ok bool) {
	// A stray control character must be an error on its line, and not turn the text into packets.
	text = DecodeText(raw)
	return text, IsCommands(text) || IsText(raw)
}

var commandStart = regexp.MustCompile(`^\s*(?:[0-9a-f]{6,}  )?(?:[A-Z][A-Z0-9]*_\w|NOP\b|REWIND\b|INTERRUPT\b|unknown packet|step \d|\.long|\.pairs|[\w ]*register 0x)`)

// IsCommands tells the text form of commands from hexadecimal words, by its first statement.
func IsCommands(text string) bool {
	for _, line := range dataLines(text) {
		return commandStart.MatchString(line)
	}
	return false
}
