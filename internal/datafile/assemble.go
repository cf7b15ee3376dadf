package datafile

import (
	"fmt"
	"unicode"

	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/isa"
)

// CheckAssembly fails if the host has no room for the assembler's tokens, which
// are about two for each line and each mark of punctuation.
func CheckAssembly(text string) error {
	const bytesPerMark = 256
	var size uint64
	for _, r := range text {
		if r != ' ' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			size += bytesPerMark
		}
	}
	return hostmem.Check(size, size)
}

// Assemble reads assembly as wave32, or else as wave64. The two differ only in
// how lane masks are spelt, so text that both accept gives the same code.
func Assemble(text string, chip isa.Chip) ([]byte, error) {
	if err := CheckAssembly(text); err != nil {
		return nil, err
	}
	code, narrow := isa.Target{Chip: chip}.Assemble(text)
	if narrow == nil {
		return code, nil
	}
	code, wide := isa.Target{Chip: chip, Wave64: true}.Assemble(text)
	if wide == nil || wide.Error() == narrow.Error() {
		return code, wide
	}
	return nil, fmt.Errorf("as wave32, %w; as wave64, %w", narrow, wide)
}
