package job

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/hostmem"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/pm4"
)

const (
	maxRegionBytes = min(wavelift.MaxAlloc, math.MaxInt)
	maxJobMemory   = datafile.MaxJobMemory
)

// region is a [[memory]] table.
type region struct {
	memory.Range // Start means nothing unless fixed
	name         string
	fixed        bool
	file         datafile.File // with no Path if there is none
	source       *source       // or else this, or values
	values       []byte
	covered      uint64 // the bytes that they give
	fill         uint32
	blank        bool     // the job names no fill for the bytes that are not covered
	surface      *surface // or nil
	table        table

	readOnly, sparse bool
	// owner has the bytes, from an offset on. It is the region itself, unless that is an alias.
	owner   *region
	offset  uint64
	aliased bool // it is an alias, or has one
	// remaps are the steps that map it and unmap it, in turn. Step 0 maps it from the start.
	remaps []int

	// loaded is the first contents, if Load read them to check the file. The
	// first run takes them for its memory, and later runs read the file again.
	loaded atomic.Pointer[[]byte]
}

// readRegions reads no file before all sizes that are given have been checked.
func (l *loader) readRegions(tables []table) {
	each(tables, l.readRegion)
	l.checkOverlaps()
	for _, r := range l.regions {
		if r.file.Path != "" && r.table.err == nil {
			l.loadRegion(r)
		}
	}
	symbols := symbolsOf(l.regions, nil)
	for _, r := range l.regions {
		if r.source != nil && r.table.err == nil {
			l.measureSource(r, symbols)
		}
	}
	for _, r := range l.regions {
		if r.owner != r && r.table.err == nil {
			r.measureAlias()
		}
	}
	l.checkOverlaps()
}

// newRegion returns one that has its own bytes, and is mapped from the start.
func newRegion(name string, t table) *region {
	r := &region{name: name, table: t, remaps: []int{0}}
	r.owner = r
	return r
}

func (r *region) hasOwnBytes() bool { return r.owner == r && !r.sparse }

func (l *loader) readRegion(t table) {
	r, limit := newRegion(t.string("name"), t), int64(maxRegionBytes)
	t.allow("name", "address", "size", "file", assembly, commands, "values", "type", "fill", "image", "alias", "offset", "read_only", "sparse", "mapped")
	t.require("name")
	switch r.sparse = t.bool("sparse"); {
	case r.sparse:
		t.exclude("sparse", slices.Concat(contentKeys, []string{"fill", "image", "alias", "offset", "read_only"})...)
		t.require("size")
		limit = int64(memory.Limit)
	case t.has("alias"):
		t.exclude("alias", append([]string{"fill"}, contentKeys...)...)
		l.readAlias(r)
	case t.has("offset"):
		t.fail("offset", `it is the offset of an "alias", which is missing`)
	}
	r.Range, r.fixed = memory.Range{Start: t.address("address"), Size: t.unsigned("size", limit)}, t.has("address")
	r.fill, r.blank, r.readOnly = uint32(t.unsigned("fill", math.MaxUint32)), !t.has("fill"), t.bool("read_only")
	if t.has("mapped") && !t.bool("mapped") {
		r.remaps = nil
	}
	given := slices.ContainsFunc(contentKeys, t.has)
	if given {
		l.readContents(r, t.oneOf(contentKeys...))
	}
	if t.has("type") && !t.has("values") {
		t.fail("type", `it is the type of "values", which is missing`)
	}
	if t.has("image") {
		r.surface = l.readSurface(t)
		if r.surface != nil && !t.has("size") {
			r.Size = r.surface.Bytes
		}
	}
	switch {
	case r.name == "":
		t.fail("name", "it is empty")
	case l.named[r.name] != nil:
		t.fail("name", "another region is named %q too", r.name)
	case t.has("size") && r.Size == 0:
		t.fail("size", "region %q is empty", r.name)
	case !r.hasOwnBytes():
	case r.Size == 0 && !given:
		t.fail("", "region %q needs a size or a file, or another key that gives its contents", r.name)
	case r.Size > l.room():
		t.fail("size", "with region %q the job's memory passes the limit of %d GiB", r.name, maxJobMemory>>30)
	default:
		l.total += r.Size
	}
	if t.has("values") {
		l.cover(r, "values", uint64(len(r.values)))
	}
	l.regions, l.named[r.name] = append(l.regions, r), r
}

// contentKeys are those of which one may give a region its first contents.
var contentKeys = []string{"file", assembly, commands, "values"}

func (l *loader) readContents(r *region, key string) {
	switch t := r.table; key {
	case "file":
		file := l.file(t, key)
		r.source = commandSource(file, t)
		if r.source == nil {
			r.file = file
		}
	case "values":
		r.values = t.encode(key, t.element())
	default:
		r.source = &source{language: key, text: t.string(key), in: t}
	}
}

// measureSource finds the errors and the length of a region's text.
func (l *loader) measureSource(r *region, symbols map[string]pm4.Region) {
	data, err := r.source.bytes(l.profile.Chip, symbols)
	if err != nil {
		r.table.err = err
	} else if r.source.file != "" {
		l.cover(r, "file", uint64(len(data)))
	} else {
		l.cover(r, r.source.language, uint64(len(data)))
	}
}

// cover notes how many bytes a key gives a region. They are its size, if it has none.
func (l *loader) cover(r *region, key string, size uint64) {
	r.covered = size
	switch {
	case r.Size != 0 && size > r.Size:
		r.table.fail(key, "it holds %d bytes, and region %q has %d", size, r.name, r.Size)
	case r.Size != 0:
	case size == 0:
		r.table.fail(key, "it is empty, and region %q has no size", r.name)
	case size > l.room():
		r.table.fail(key, "with region %q the job's memory passes the limit of %d GiB", r.name, maxJobMemory>>30)
	default:
		r.Size, l.total = size, l.total+size
	}
}

func (l *loader) room() uint64 { return maxJobMemory - l.total }

func (t table) address(key string) memory.Address {
	return memory.Cut(t.long(key, int64(memory.Limit-1)))
}

// region returns the region that a key names.
func (l *loader) region(t table, key string) *region {
	name := t.string(key)
	if r := l.named[name]; r != nil {
		return r
	}
	t.fail(key, "no region is named %q", name)
	return newRegion("", t)
}

func (l *loader) loadRegion(r *region) {
	var data []byte
	var err error
	sized := r.Size > 0
	switch {
	case sized && r.dwarfsFile():
		r.covered, err = r.file.Length(l.profile.Chip, r.Size)
	case sized:
		data, r.covered, err = r.read(l.profile.Chip)
	default:
		data, err = r.file.Read(l.profile.Chip, min(maxRegionBytes, l.room()))
		r.Size, r.covered = uint64(len(data)), uint64(len(data))
		l.total += r.Size
	}
	switch long := errors.As(err, new(*datafile.TooLongError)); {
	case long && sized:
		r.table.fail("file", "%w, the size of region %q", err, r.name)
	case long:
		r.table.fail("file", "%w, the limit for a region with no size", err)
	case err != nil:
		r.table.fail("file", "%w", err)
	case r.Size == 0:
		r.table.fail("file", "%s is empty, and region %q has no size", r.file.Path, r.name)
	}
	if data != nil {
		r.loaded.Store(&data)
	}
}

// dwarfsFile reports whether a region is so much larger than its file that it
// should get no memory until the job runs. Few gzip files expand further.
func (r *region) dwarfsFile() bool {
	const mostExpansion = 1024
	info, err := os.Stat(r.file.Path)
	return err != nil || r.Size/mostExpansion > uint64(info.Size())
}

func (r *region) String() string { return fmt.Sprintf("%q (%v..%v)", r.name, r.Start, r.End()) }

// contents returns the region's first contents, for the caller to keep.
func (r *region) contents(chip isa.Chip) ([]byte, error) {
	if data := r.loaded.Swap(nil); data != nil {
		return *data, nil
	}
	data, _, err := r.read(chip)
	return data, err
}

// written is how many bytes of the first contents are known to take memory.
func (r *region) written() uint64 {
	if r.fill != 0 {
		return r.Size
	}
	return r.covered
}

func (r *region) read(chip isa.Chip) (data []byte, covered uint64, err error) {
	if data, err = hostmem.Make(r.Size, r.written()); err != nil {
		return nil, 0, fmt.Errorf("region %q: %w", r.name, err)
	}
	covered = r.covered
	switch {
	case r.file.Path != "":
		var n int
		n, err = r.file.ReadInto(data, chip)
		covered = uint64(n)
	case r.source != nil && r.source.language == assembly: // commands wait for the addresses
		var code []byte
		code, err = r.source.bytes(chip, nil)
		copy(data, code)
	default:
		copy(data, r.values)
	}
	if err != nil {
		return nil, 0, err
	}
	// Zeros are left untouched, so that the system need not back them yet.
	if r.fill != 0 {
		rest := data[covered:]
		twice := binary.LittleEndian.AppendUint64(nil, uint64(r.fill)<<32|uint64(r.fill))
		for done := copy(rest, twice[covered%4:][:4]); done < len(rest); {
			done += copy(rest[done:], rest[:done])
		}
	}
	return data, covered, nil
}
