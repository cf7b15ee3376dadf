package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/isa"
)

// wordReader takes code or packets from a file, standard input, or the
// arguments themselves.
type wordReader struct {
	stdin io.Reader
	chip  isa.Chip // of a file of assembly
	parse func(text string) ([]byte, error)
}

func (r wordReader) read(args []string) ([]byte, error) {
	if len(args) == 0 || len(args) == 1 && args[0] == "-" {
		raw, err := readStdin(r.stdin)
		if err != nil {
			return nil, err
		}
		return r.textOrRaw(stdinName, raw)
	}
	pasted, err := r.parse(strings.Join(args, " "))
	path := args[0]
	_, missing := os.Stat(path)
	switch {
	case len(args) > 1 && err != nil && missing == nil:
		return nil, errors.New("give one file at a time, or only words")
	case len(args) > 1, missing != nil && (err == nil || strings.ContainsAny(path, " \n")):
		return pasted, err
	}
	return r.readFile(path)
}

func (r wordReader) readFile(path string) ([]byte, error) {
	data, err := datafile.Read(path, r.chip, datafile.MaxText)
	if err != nil || datafile.IsParsed(path) {
		return data, err
	}
	return r.textOrRaw(path, data)
}

// textOrRaw parses text, and leaves other bytes as they are.
func (r wordReader) textOrRaw(source string, raw []byte) ([]byte, error) {
	if !datafile.IsText(raw) {
		return raw, nil
	}
	data, err := r.parse(datafile.DecodeText(raw))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return data, nil
}

const stdinName = "standard input"

func readStdin(stdin io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(stdin, datafile.MaxText+1))
	if len(raw) > datafile.MaxText {
		err = &datafile.TooLongError{Limit: datafile.MaxText}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", stdinName, err)
	}
	return raw, nil
}
