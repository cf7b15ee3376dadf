// Package datafile reads the files that a job puts in guest memory: raw bytes,
// hexadecimal words, assembly, and gzip of any of those.
package datafile

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/isa"
)

const (
	// MaxText bounds a file of text, which is held whole while it is parsed.
	MaxText = 256 << 20
	// MaxExpansion bounds the contents of a gzip file when nothing says how
	// long they should be.
	MaxExpansion = 1 << 30

	// MaxJobFile bounds a job's own file, and MaxJobMemory its regions and data files together.
	MaxJobFile   = 64 << 20
	MaxJobMemory = 16 << 30

	maxLayers = 4 // of gzip
)

// TooLongError is a file with more contents than there is room for.
type TooLongError struct {
	Limit uint64
}

func (e *TooLongError) Error() string { return fmt.Sprintf("it holds more than %d bytes", e.Limit) }

// Read is File.Read for a file that the user has named.
func Read(path string, chip isa.Chip, limit uint64) ([]byte, error) {
	return File{Path: path}.Read(chip, limit)
}

// Read returns a file's contents, which may be up to limit bytes. Errors start
// with the path.
func (f File) Read(chip isa.Chip, limit uint64) ([]byte, error) {
	var data []byte
	var expanded int64
	err := f.withStream(func(s stream) (err error) {
		switch {
		case isText(s.ending):
			data, err = s.parse(chip, limit)
		case s.size >= 0:
			data, err = s.readAll(limit)
		default:
			// Measuring first costs a second pass, but no memory for a file
			// that is too long, and no copies for one that is not.
			expanded, err = s.measure(min(limit, MaxExpansion))
		}
		return err
	})
	if err != nil || expanded == 0 {
		return data, err
	}
	if data, err = hostmem.Make(uint64(expanded), uint64(expanded)); err != nil {
		return nil, about(f.Path, err)
	}
	n, err := f.ReadInto(data, chip)
	return data[:n], err
}

// ReadInto puts a file's contents at the start of into, with no copy on the
// way if they are raw bytes, and returns their length.
func (f File) ReadInto(into []byte, chip isa.Chip) (n int, err error) {
	err = f.withStream(func(s stream) error {
		if isText(s.ending) {
			data, err := s.parse(chip, uint64(len(into)))
			n = copy(into, data)
			return err
		}
		n, err = s.readInto(into)
		return err
	})
	return n, err
}

// Length checks a file as ReadInto does with room for limit bytes, and keeps nothing.
func (f File) Length(chip isa.Chip, limit uint64) (length uint64, err error) {
	err = f.withStream(func(s stream) error {
		if isText(s.ending) {
			data, err := s.parse(chip, limit)
			length = uint64(len(data))
			return err
		}
		n, err := s.measure(limit)
		length = uint64(n)
		return err
	})
	return length, err
}

// ReadRaw returns a file's bytes, whatever its ending.
func (f File) ReadRaw(limit uint64) ([]byte, error) {
	var data []byte
	err := f.withFile(func(s stream) (err error) {
		data, err = s.readAll(limit)
		return err
	})
	return data, err
}

// stream is a file, or what is inside its gzip.
type stream struct {
	io.Reader
	ending string
	size   int64 // negative if unknown
}

func (f File) withFile(use func(stream) error) error {
	file, info, err := f.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	return about(f.Path, use(stream{Reader: file, size: info.Size()}))
}

func (f File) withStream(use func(stream) error) error {
	return f.withFile(func(s stream) error {
		ending, layers := splitEnding(f.Path)
		if layers > maxLayers {
			return errLayers
		}
		for range layers {
			inner, err := gzip.NewReader(s.Reader)
			if err != nil {
				return errors.New("its name ends in .gz, but it does not start as gzip does")
			}
			s = stream{Reader: inner, size: -1}
		}
		s.ending = ending
		err := use(s)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("it is cut off")
		}
		return err
	})
}

var errLayers = fmt.Errorf("it has more than %d layers of gzip", maxLayers)

// splitEnding returns the ending that says what a file holds, and how many .gz follow it.
func splitEnding(path string) (ending string, layers int) {
	name := strings.ToLower(path)
	for ; filepath.Ext(name) == ".gz"; layers++ {
		name = strings.TrimSuffix(name, ".gz")
	}
	return filepath.Ext(name), layers
}

func isText(ending string) bool { return ending == ".hex" || ending == ".s" }

// IsParsed reports whether a file's name makes Read take it for words or assembly.
func IsParsed(path string) bool {
	ending, _ := splitEnding(path)
	return isText(ending)
}

func (s stream) parse(chip isa.Chip, limit uint64) ([]byte, error) {
	raw, err := s.readAll(MaxText)
	if _, long := errors.AsType[*TooLongError](err); long {
		return nil, fmt.Errorf("it is more than %d MiB of text: use raw bytes", MaxText>>20)
	} else if err != nil {
		return nil, err
	}
	const copies = 5 // as it is decoded, and as the data grows
	if err := hostmem.Check(copies*uint64(len(raw)), copies*uint64(len(raw))); err != nil {
		return nil, err
	}
	var data []byte
	if s.ending == ".hex" {
		data, err = ParseHex(DecodeText(raw))
	} else {
		data, err = Assemble(DecodeText(raw), chip)
	}
	if err == nil && uint64(len(data)) > limit {
		return nil, &TooLongError{limit}
	}
	return data, err
}

func (s stream) readAll(limit uint64) ([]byte, error) {
	if s.size >= 0 {
		if uint64(s.size) > limit {
			return nil, &TooLongError{limit}
		}
		data, err := hostmem.Make(uint64(s.size), uint64(s.size))
		if err != nil {
			return nil, err
		}
		n, err := s.readInto(data)
		return data[:n], err
	}
	data, err := io.ReadAll(io.LimitReader(s, int64(limit)+1))
	if uint64(len(data)) > limit {
		return nil, &TooLongError{limit}
	}
	return data, err
}

func (s stream) measure(limit uint64) (int64, error) {
	size, err := io.Copy(io.Discard, io.LimitReader(s, int64(limit)+1))
	if uint64(size) > limit {
		return 0, &TooLongError{limit}
	}
	return size, err
}

// readInto reads to the end, where gzip checks its sum. It is not io.ReadFull,
// which cannot tell a short file from a cut-off one.
func (s stream) readInto(into []byte) (n int, err error) {
	if s.size > int64(len(into)) {
		return 0, &TooLongError{uint64(len(into))}
	}
	var beyond [1]byte
	var checked int
	for err == nil {
		room := into[n:]
		if len(room) == 0 {
			room = beyond[:]
		}
		var got int
		// How much a gzip file holds shows only as it is read.
		const step = 32 << 20
		room = room[:min(len(room), step)]
		if n >= checked+step {
			if checked, err = n, hostmem.Check(0, step); err != nil {
				return 0, err
			}
		}
		got, err = s.Read(room)
		n += got
		if n > len(into) {
			return 0, &TooLongError{uint64(len(into))}
		}
	}
	if err == io.EOF {
		err = nil
	}
	return n, err
}
