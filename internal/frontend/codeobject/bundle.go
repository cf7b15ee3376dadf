package codeobject

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"debug/elf"
	"debug/pe"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/isa"
)

// A clang offload bundle has a code object for each of several targets. A HIP
// program has a bundle for each of its source files, one after another in a section.
const (
	bundleMagic     = "__CLANG_OFFLOAD_BUNDLE__"
	compressedMagic = "CCOB"
	windowsMagic    = "MZ"

	maxTargets     = 1024
	maxTargetBytes = 1024
	maxUnpacked    = 1<<31 - 1 // for one bundle, and for all the objects that are kept
)

// Unbundle returns the code objects for a chip that are in an offload bundle,
// or in a HIP program or library. It returns none, and no error, for any other
// file, a plain code object included.
func Unbundle(file io.ReaderAt, size int64, chip isa.Chip) ([][]byte, error) {
	bundles, err := findBundles(io.NewSectionReader(file, 0, size))
	if bundles == nil {
		return nil, err
	}
	u := unbundler{chip: chip}
	for at := int64(0); at < bundles.Size(); at = skipZeros(bundles, at) {
		length, err := u.read(tail(bundles, at))
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("it is cut off")
		}
		if err != nil {
			return nil, fmt.Errorf("the offload bundle at offset %#x: %w", at, err)
		}
		at += length
	}
	if u.objects == nil {
		slices.Sort(u.others)
		return nil, stop.Refuse(stop.Place{}, "no code object for %v: the file has %s", chip, cmp.Or(strings.Join(slices.Compact(u.others), ", "), "none for any GPU"))
	}
	return u.objects, nil
}

// UnbundleFile is Unbundle for a path. It reads only the parts that it needs,
// and leaves it to the caller's own reading to report a file that will not open.
func UnbundleFile(path string, chip isa.Chip) ([][]byte, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	defer file.Close()
	return Unbundle(file, info.Size(), chip)
}

// FindKernel returns the first of some code objects that has a kernel, or else
// the error of one of them.
func FindKernel(objects [][]byte, name string) (*Kernel, []byte, error) {
	var first error
	qualified, _, _ := strings.Cut(name, "<")
	identifier := qualified[strings.LastIndex(qualified, ":")+1:] // A mangled name has that as it is.
	for _, data := range objects {
		if len(objects) > 1 && !bytes.Contains(data, []byte(identifier)) {
			continue // far cheaper than parsing
		}
		o, err := Parse(data)
		if err == nil {
			var k *Kernel
			if k, err = o.Kernel(name); err == nil {
				return k, data, nil
			}
		}
		first = cmp.Or(first, err)
	}
	return nil, nil, cmp.Or(first, fmt.Errorf("no kernel is named %q in any of the %d code objects", name, len(objects)))
}

func tail(r *io.SectionReader, at int64) *io.SectionReader {
	return io.NewSectionReader(r, at, r.Size()-at)
}

// IsCompiled reports whether data starts as a code object, a bundle or a host's program does.
func IsCompiled(data []byte) bool {
	return slices.ContainsFunc([]string{elf.ELFMAG, bundleMagic, compressedMagic, windowsMagic}, func(magic string) bool {
		return bytes.HasPrefix(data, []byte(magic))
	})
}

func startsWith(r io.ReaderAt, magic string) bool {
	start := make([]byte, len(magic))
	n, _ := r.ReadAt(start, 0)
	return string(start[:n]) == magic
}

func skipZeros(r *io.SectionReader, at int64) int64 {
	for padding := bufio.NewReader(tail(r, at)); ; at++ {
		if b, err := padding.ReadByte(); b != 0 || err != nil {
			return at
		}
	}
}

// findBundles returns the part of a file that is bundles, or nil.
func findBundles(file *io.SectionReader) (*io.SectionReader, error) {
	section := func(offset, size uint64) (*io.SectionReader, error) {
		if offset > uint64(file.Size()) || size > uint64(file.Size())-offset {
			return nil, fmt.Errorf("the file is cut off: its HIP section passes the end of its %d bytes", file.Size())
		}
		return io.NewSectionReader(file, int64(offset), int64(size)), nil
	}
	switch {
	case startsWith(file, bundleMagic) || startsWith(file, compressedMagic):
		return file, nil
	case startsWith(file, elf.ELFMAG):
		if host, err := elf.NewFile(file); err == nil && host.Machine != elf.EM_AMDGPU {
			if s := host.Section(".hip_fatbin"); s != nil {
				return section(s.Offset, s.FileSize)
			}
		}
	case startsWith(file, windowsMagic):
		if host, err := pe.NewFile(file); err == nil {
			if s := host.Section(".hip_fat"); s != nil {
				return section(uint64(s.Offset), uint64(min(s.Size, s.VirtualSize)))
			}
		}
	}
	return nil, nil
}

type unbundler struct {
	chip    isa.Chip
	objects [][]byte
	kept    uint64   // their bytes
	others  []string // the targets that were passed over
}

// read takes the bundle at the start of r, and returns its length.
func (u *unbundler) read(r *io.SectionReader) (length int64, err error) {
	if startsWith(r, compressedMagic) {
		plain, length, err := decompress(r)
		if err != nil {
			return 0, err
		}
		_, err = u.readPlain(io.NewSectionReader(bytes.NewReader(plain), 0, int64(len(plain))))
		return length, err
	}
	return u.readPlain(r)
}

func (u *unbundler) readPlain(r *io.SectionReader) (length int64, err error) {
	var header struct {
		Magic   [len(bundleMagic)]byte
		Targets uint64
	}
	switch err := binary.Read(r, le, &header); {
	case err != nil:
		return 0, err
	case string(header.Magic[:]) != bundleMagic:
		return 0, errors.New("it does not start as a bundle does")
	case header.Targets > maxTargets:
		return 0, fmt.Errorf("it claims %d targets", header.Targets)
	}
	var chosen *io.SectionReader
	for range header.Targets {
		var entry struct{ Offset, Size, TargetBytes uint64 }
		if err := binary.Read(r, le, &entry); err != nil {
			return 0, err
		}
		if entry.TargetBytes > maxTargetBytes || entry.Offset > uint64(r.Size()) || entry.Size > uint64(r.Size())-entry.Offset {
			return 0, io.ErrUnexpectedEOF
		}
		target := make([]byte, entry.TargetBytes)
		if _, err := io.ReadFull(r, target); err != nil {
			return 0, err
		}
		length = max(length, int64(entry.Offset+entry.Size))
		// A target reads hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+.
		_, processor, isGPU := strings.Cut(string(target), "-amdhsa-")
		processor, _, _ = strings.Cut(strings.TrimPrefix(processor, "-"), ":")
		if !isGPU || entry.Size == 0 {
			continue
		}
		if processor == u.chip.String() || chosen == nil && hasChip(processor, u.chip) {
			chosen = io.NewSectionReader(r, int64(entry.Offset), int64(entry.Size))
		} else if !slices.Contains(u.others, processor) && len(u.others) < maxTargets {
			u.others = append(u.others, processor)
		}
	}
	if chosen != nil {
		u.kept += uint64(chosen.Size())
		if u.kept > maxUnpacked {
			return 0, fmt.Errorf("the code objects for %v take more than 2 GiB", u.chip)
		}
		object := make([]byte, chosen.Size())
		if _, err := io.ReadFull(chosen, object); err != nil {
			return 0, err
		}
		u.objects = append(u.objects, object)
	}
	headerEnd, err := r.Seek(0, io.SeekCurrent)
	return max(length, headerEnd), err
}

func hasChip(name string, chip isa.Chip) bool {
	for _, p := range processors {
		if p.name == name {
			return p.chip == chip
		}
	}
	return false
}

// decompress unpacks the compressed bundle at the start of r, and returns its length there.
func decompress(r *io.SectionReader) (plain []byte, length int64, err error) {
	const zlibMethod, zstdMethod, hashBytes = 0, 1, 8
	var h [32]byte
	if _, err := io.ReadFull(r, h[:]); err != nil {
		return nil, 0, err
	}
	var total, unpacked, start uint64
	switch version := le.Uint16(h[4:]); version {
	case 1:
		total, unpacked, start = uint64(r.Size()), uint64(le.Uint32(h[8:])), 12+hashBytes
	case 2:
		total, unpacked, start = uint64(le.Uint32(h[8:])), uint64(le.Uint32(h[12:])), 16+hashBytes
	case 3:
		total, unpacked, start = le.Uint64(h[8:]), le.Uint64(h[16:]), 24+hashBytes
	default:
		return nil, 0, stop.Refuse(stop.Place{}, "version %d of the compressed bundle format", version)
	}
	if total < start || total > uint64(r.Size()) {
		return nil, 0, io.ErrUnexpectedEOF
	}
	if unpacked > maxUnpacked {
		return nil, 0, fmt.Errorf("it unpacks to %d bytes, and the limit is 2 GiB", unpacked)
	}
	var stream io.ReadCloser
	switch method, packed := le.Uint16(h[6:]), io.NewSectionReader(r, int64(start), int64(total-start)); method {
	case zlibMethod:
		stream, err = zlib.NewReader(packed)
	case zstdMethod:
		stream, err = newZstdReader(packed, unpacked)
	default:
		err = stop.Refuse(stop.Place{}, "compression method %d: unpack the bundle with clang-offload-bundler", method)
	}
	if err != nil {
		return nil, 0, err
	}
	defer stream.Close()
	plain, err = io.ReadAll(io.LimitReader(stream, int64(unpacked)+1))
	if err == nil && uint64(len(plain)) != unpacked {
		err = fmt.Errorf("it does not unpack to the %d bytes that it claims", unpacked)
	}
	return plain, int64(total), err
}

// newZstdReader allows a window no larger than contents of a size could need.
func newZstdReader(packed io.Reader, size uint64) (io.ReadCloser, error) {
	d, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(max(2*size, 8<<20)))
	if err != nil {
		return nil, err
	}
	return d.IOReadCloser(), nil
}
