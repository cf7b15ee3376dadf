package job

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/wavelift/wavelift/internal/memory"
)

// step is a [[step]] table.
type step struct {
	label      string
	timestamps []uint64
	action
}

type action interface {
	// start sets the step going. It need not wait for the end.
	start(ctx context.Context, r *run) error
	String() string
}

type stepKind struct {
	key    string
	others []string
	read   func(*loader, table) action
}

var stepKinds = []stepKind{
	{"submit", []string{"address", "memory", "dwords", commands, "file", "queue", "waits", "timestamps"}, (*loader).readSubmit},
	{"resume", []string{"queue", "waits", "timestamps"}, (*loader).readResume},
	{"kernel", []string{"object", "grid", "group", "lds", "args"}, (*loader).readLaunch},
	{"write", []string{"file", "values", "type"}, (*loader).readWrite},
	{"aql", []string{"packets", "queue", "timestamps"}, (*loader).readAQL},
	{"loaded", []string{"address"}, (*loader).readLoaded},
	{"map", nil, (*loader).readMap},
	{"unmap", nil, (*loader).readUnmap},
	{"restore", slices.Concat(sharedStateKeys, queueStateKeys), (*loader).readRestore},
}

func (l *loader) readStep(t table) {
	var kinds, others []string
	for _, kind := range stepKinds {
		kinds, others = append(kinds, kind.key), append(others, kind.others...)
	}
	if !slices.ContainsFunc(kinds, t.has) {
		// The likely cause is a misspelling, and that is the better message.
		t.allow(slices.Concat(kinds, others, []string{"label"})...)
	}
	if i := slices.Index(kinds, t.oneOf(kinds...)); i >= 0 {
		kind := stepKinds[i]
		t.allow(slices.Concat([]string{kind.key}, kind.others, []string{"label"})...)
		l.steps = append(l.steps, step{t.string("label"), t.counts("timestamps"), kind.read(l, t)})
	}
}

// clock gives the step's timestamps in turn, and then the time.
func (s step) clock() func(now uint64) uint64 {
	left := s.timestamps
	return func(now uint64) uint64 {
		if len(left) > 0 {
			now, left = left[0], left[1:]
		}
		return now
	}
}

// write stores a file in guest memory.
type write struct {
	at   memory.Address
	file string
	data []byte
}

func (l *loader) readWrite(t table) action {
	w := &write{at: t.address("write"), file: "values"}
	if t.oneOf("file", "values") == "file" {
		t.allow("write", "file", "label")
		w.file, w.data = filepath.Base(t.string("file")), l.readFile(t)
	} else {
		w.data = t.encode("values", t.element())
	}
	if at, found := l.firstUnmapped(memory.Range{Start: w.at, Size: uint64(len(w.data))}); found {
		t.fail("write", "%d bytes at %v do not fit: no region holds the address %v at this step", len(w.data), w.at, at)
	}
	return w
}

func (w *write) start(_ context.Context, r *run) error { return r.gpu.Write(w.at, w.data) }
func (w *write) String() string                        { return fmt.Sprintf("write %s at %v", w.file, w.at) }
