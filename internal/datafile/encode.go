package datafile

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

// maxEncodedText is the most data that Encode writes as text, so that Read takes it back.
const maxEncodedText = 32 << 20

// CheckEncoding fails if a file of this name cannot hold size bytes.
func CheckEncoding(name string, size uint64) error {
	switch ending, layers := splitEnding(name); {
	case layers > maxLayers:
		return about(name, errLayers)
	case isText(ending) && size > maxEncodedText:
		return about(name, fmt.Errorf("%d bytes are too many to write as text, which takes %d MiB: write raw bytes", size, maxEncodedText>>20))
	}
	return nil
}

// Encode returns what a file of this name must hold for Read to give data.
func Encode(name string, data []byte) ([]byte, error) {
	if err := CheckEncoding(name, uint64(len(data))); err != nil {
		return nil, err
	}
	ending, layers := splitEnding(name)
	switch {
	case ending == ".hex" && len(data)%4 != 0:
		data = []byte(hex.Dump(data))
	case ending == ".hex":
		data = HexWords(data)
	case ending == ".s":
		data = directives(data)
	case ending == ".pm4" && len(data) <= MaxText:
		if _, text := asCommands(data); text {
			return nil, about(name, errors.New("these bytes would be read back as commands in text: use another ending, such as .bin"))
		}
	}
	for range layers {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(data)
		if err := errors.Join(err, w.Close()); err != nil {
			return nil, err
		}
		data = packed.Bytes()
	}
	return data, nil
}

// HexWords prints whole 32-bit words, eight to a line.
func HexWords(data []byte) []byte { return appendWords(nil, data, "", "%08x", " ") }

func directives(data []byte) []byte {
	whole := len(data) &^ 3
	text := appendWords(nil, data[:whole], ".long ", "0x%08x", ", ")
	for _, b := range data[whole:] {
		text = fmt.Appendf(text, ".byte 0x%02x\n", b)
	}
	return text
}

func appendWords(text, data []byte, start, format, between string) []byte {
	const wordsPerLine = 8
	for line := range slices.Chunk(data, 4*wordsPerLine) {
		before := start
		for word := range slices.Chunk(line, 4) {
			text, before = fmt.Appendf(append(text, before...), format, binary.LittleEndian.Uint32(word)), between
		}
		text = append(text, '\n')
	}
	return text
}
