// Package datafile reads the files that a job puts in guest memory: raw bytes,
// hexadecimal words, assembly, and gzip of any of those.
package datafile

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavelift/wavelift/isa"
)

const (
	// MaxText bounds a file of text, which is held whole while it is parsed.
	MaxText = 256 << 20
	// MaxExpansion bounds the contents of a gzip file when nothing says how
	// long they should be.
	MaxExpansion = 1 << 30

	maxLayers = 4 // of gzip
)

// TooLongError is a file with more contents than there is room for.
type TooLongError struct {
	Limit uint64
}

func (e *TooLongError) Error() string { return fmt.Sprintf("it holds more than %d bytes", e.Limit) }

// Read returns a file's contents, which may be up to limit bytes. Errors start
// with the path.
func Read(path string, chip isa.Chip, limit uint64) ([]byte, error) {
	var data []byte
	var expanded int64
	err := withStream(path, func(s stream) (err error) {
		switch {
		case s.isText():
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
	data = make([]byte, expanded)
	n, err := ReadInto(data, path, chip)
	return data[:n], err
}

// ReadInto puts a file's contents at the start of into, with no copy on the
// way if they are raw bytes, and returns their length.
func ReadInto(into []byte, path string, chip isa.Chip) (n int, err error) {
	err = withStream(path, func(s stream) error {
		if s.isText() {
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
func Length(path string, chip isa.Chip, limit uint64) (length uint64, err error) {
	err = withStream(path, func(s stream) error {
		if s.isText() {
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
func ReadRaw(path string, limit uint64) ([]byte, error) {
	var data []byte
	err := withFile(path, func(s stream) (err error) {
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

func withFile(path string, use func(stream) error) (err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	// Opening a pipe can block, and a device may have no end.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder, not a file")
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(stream{Reader: file, size: info.Size()})
}

func withStream(path string, use func(stream) error) error {
	return withFile(path, func(s stream) error {
		name := strings.ToLower(path)
		for layers := 0; filepath.Ext(name) == ".gz"; layers++ {
			if layers == maxLayers {
				return fmt.Errorf("it has more than %d layers of gzip", maxLayers)
			}
			inner, err := gzip.NewReader(s.Reader)
			if err != nil {
				return errors.New("its name ends in .gz, but it does not start as gzip does")
			}
			s, name = stream{Reader: inner, size: -1}, strings.TrimSuffix(name, ".gz")
		}
		s.ending = filepath.Ext(name)
		err := use(s)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("it is cut off")
		}
		return err
	})
}

func (s stream) isText() bool { return s.ending == ".hex" || s.ending == ".s" }

// IsParsed reports whether a file's name makes Read take it for words or assembly.
func IsParsed(path string) bool {
	name := strings.ToLower(path)
	for filepath.Ext(name) == ".gz" {
		name = strings.TrimSuffix(name, ".gz")
	}
	return stream{ending: filepath.Ext(name)}.isText()
}

func (s stream) parse(chip isa.Chip, limit uint64) ([]byte, error) {
	raw, err := s.readAll(MaxText)
	if _, long := errors.AsType[*TooLongError](err); long {
		return nil, fmt.Errorf("it is more than %d MiB of text: use raw bytes", MaxText>>20)
	} else if err != nil {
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
		data := make([]byte, s.size)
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
	for err == nil {
		room := into[n:]
		if len(room) == 0 {
			room = beyond[:]
		}
		var got int
		got, err = s.Read(room)
		if n += got; n > len(into) {
			return 0, &TooLongError{uint64(len(into))}
		}
	}
	if err == io.EOF {
		err = nil
	}
	return n, err
}
