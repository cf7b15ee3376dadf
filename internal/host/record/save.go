package record

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/memory"
)

// document is a job file. Its addresses are strings, so as to be hexadecimal.
type document struct {
	Format  int           `toml:"format"`
	GPU     string        `toml:"gpu"`
	Filter  string        `toml:"filter"`
	About   string        `toml:"about"`
	Memory  []regionTable `toml:"memory,omitempty"`
	Steps   []step        `toml:"step,omitempty"`
	Expects []expectation `toml:"expect,omitempty"`
}

type regionTable struct {
	Name     string `toml:"name"`
	Address  string `toml:"address,omitempty"`
	Size     uint64 `toml:"size"`
	File     string `toml:"file,omitempty"`
	Alias    string `toml:"alias,omitempty"`
	Offset   uint64 `toml:"offset,omitempty"`
	ReadOnly bool   `toml:"read_only,omitempty"`
	Sparse   bool   `toml:"sparse,omitempty"`
	Mapped   *bool  `toml:"mapped,omitempty"`
}

type step struct {
	Submit  string `toml:"submit,omitempty"`
	Resume  string `toml:"resume,omitempty"`
	Restore string `toml:"restore,omitempty"`
	Map     string `toml:"map,omitempty"`
	Unmap   string `toml:"unmap,omitempty"`
	AQL     string `toml:"aql,omitempty"`
	Packets uint64 `toml:"packets,omitempty"`
	Queue   any    `toml:"queue,omitempty"` // an index, or the address of an amd_queue_t
	Loaded  string `toml:"loaded,omitempty"`
	Address string `toml:"address,omitempty"`
	Memory  string `toml:"memory,omitempty"`
	Dwords  uint64 `toml:"dwords,omitempty"`
	Waits   bool   `toml:"waits,omitempty"`
	Label   string `toml:"label,omitempty"`
	Write   string `toml:"write,omitempty"`
	File    string `toml:"file,omitempty"`

	Timestamps []uint64 `toml:"timestamps,omitempty"`

	Samples      *uint64  `toml:"samples,omitempty"`
	StreamOut    []uint64 `toml:"stream_out,omitempty"`
	Statistics   []uint64 `toml:"statistics,omitempty"`
	AtomicReturn string   `toml:"atomic_return,omitempty"`
	Predicate    bool     `toml:"predicate,omitempty"`
	Skips        bool     `toml:"skips,omitempty"`
}

type expectation struct {
	Memory string `toml:"memory"`
	Offset uint64 `toml:"offset,omitempty"`
	File   string `toml:"file"`
}

// Save completes the job, and says in a line what it holds. If it cannot be written, it leaves no file.
func (j *Job) Save() (summary string, err error) {
	for _, r := range j.regions {
		j.saveRegion(r)
	}
	what := fmt.Sprintf("%d submissions", j.numbers.Last-max(j.numbers.First-1, 0))
	if j.numbers.First != 0 && j.numbers.First == j.numbers.Last {
		what = "1 submission"
	}
	j.document.About = "A recording of " + what + "."
	text, err := toml.Marshal(j.document)
	j.err = cmp.Or(j.err, err)
	// A part of a job file can be a job that passes, so it appears whole.
	const unfinished = "job.part"
	j.writeFile(unfinished, text)
	if j.err == nil {
		j.err = os.Rename(filepath.Join(j.dir, unfinished), filepath.Join(j.dir, "job.toml"))
	}
	if j.err != nil {
		j.discard()
		return "", j.err
	}
	if size := uint64(j.stored) + j.dataBytes; size > datafile.MaxJobMemory || len(text) > datafile.MaxJobFile {
		return "", fmt.Errorf("it has %d MiB of memory and data and a job file of %d MiB, and a job may have %d and %d: record fewer with --submissions",
			size>>20, len(text)>>20, datafile.MaxJobMemory>>20, datafile.MaxJobFile>>20)
	}
	summary = fmt.Sprintf("recorded %s in %s", what, j.dir)
	if j.cutShort != "" {
		summary += "; the replay will stop where " + j.cutShort
	}
	return summary, nil
}

func (j *Job) saveRegion(r *region) {
	t := regionTable{Name: r.name, Address: r.Start.String(), Size: r.Size, ReadOnly: r.readOnly, Sparse: r.sparse}
	if r.late {
		t.Mapped = new(false)
	}
	if r.owner != r {
		t.Alias, t.Offset = r.owner.name, uint64(r.store-r.owner.store)
	} else if !r.sparse {
		t.File = j.saveFirstContents(r.name, r.inStore())
		if !j.stopped {
			for _, result := range j.results.Within(r.inStore()) {
				j.expect(r.name, r.inStore(), result)
			}
		}
	}
	j.document.Memory = append(j.document.Memory, t)
}

func (j *Job) saveFirstContents(name string, r memory.Range) string {
	end := r.End()
	for end > r.Start && j.first[end-pageBytes] == nil {
		end -= pageBytes
	}
	if end == r.Start {
		return ""
	}
	// A large heap may have few pages that are not zeros, so they are not joined.
	var parts [][]byte
	for at := r.Start; at < end; at += pageBytes {
		parts = append(parts, j.first.at(at))
	}
	return j.save(name, parts...)
}

func (p pages) join(r memory.Range) []byte {
	data := make([]byte, 0, r.Size)
	for at := r.Start; at < r.End(); at += pageBytes {
		data = append(data, p.at(at)...)
	}
	return data
}

// expect adds the expectations for a part of a region's place in the store.
func (j *Job) expect(name string, whole, r memory.Range) {
	offset := uint64(r.Start - whole.Start)
	for part := range slices.Chunk(j.replay.join(r), datafile.MaxExpansion) {
		j.document.Expects = append(j.document.Expects, expectation{name, offset, j.saveOnce("expected", part)})
		offset += uint64(len(part))
	}
}

// folder writes data files, and keeps the first error.
type folder struct {
	dir       string
	saved     map[[sha256.Size]byte]string
	files     []string
	dataBytes uint64 // of the files that steps and expectations name
	packer    *gzip.Writer
	err       error
}

func newFolder(dir string) folder {
	packer, _ := gzip.NewWriterLevel(io.Discard, gzip.BestSpeed)
	return folder{dir: dir, saved: map[[sha256.Size]byte]string{}, packer: packer, err: os.MkdirAll(dir, 0o777)}
}

func (f *folder) writeFile(name string, data []byte) {
	if f.err == nil {
		path := filepath.Join(f.dir, name)
		f.files, f.err = append(f.files, path), os.WriteFile(path, data, 0o666)
	}
}

// discard removes the files of a job that cannot be completed, which may have filled a disk.
func (f *folder) discard() {
	for _, path := range f.files {
		os.Remove(path)
	}
}

// save returns the file's name.
func (f *folder) save(name string, parts ...[]byte) string {
	name += ".bin.gz"
	if f.err == nil {
		var packed bytes.Buffer
		f.packer.Reset(&packed)
		for _, part := range parts {
			_, _ = f.packer.Write(part) // Close returns its error too.
		}
		f.err = f.packer.Close()
		f.writeFile(name, packed.Bytes())
	}
	return name
}

// saveOnce numbers its files, and makes one for equal contents.
func (f *folder) saveOnce(kind string, data []byte) string {
	sum := sha256.Sum256(data)
	if f.saved[sum] == "" {
		f.saved[sum] = f.save(fmt.Sprint(kind, len(f.saved)+1), data)
		f.dataBytes += uint64(len(data))
	}
	return f.saved[sum]
}
