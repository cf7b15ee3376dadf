package job

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/memory"
)

// step is a [[step]] table.
type step struct {
	label string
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
	{"submit", []string{"address", "memory", "dwords", commands, "file"}, (*loader).readSubmit},
	{"kernel", []string{"object", "grid", "group", "lds", "args"}, (*loader).readLaunch},
	{"write", []string{"file", "values", "type"}, (*loader).readWrite},
	{"aql", []string{"packets", "queue"}, (*loader).readAQL},
	{"loaded", []string{"address"}, (*loader).readLoaded},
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
		l.steps = append(l.steps, step{t.string("label"), kind.read(l, t)})
	}
}

// submit runs a command buffer.
type submit struct {
	queue  wavelift.Queue
	region *region // or else at
	at     memory.Address
	dwords uint32
}

func (l *loader) readSubmit(t table) action {
	s := &submit{
		queue:  wavelift.Queue(t.choice("submit", string(wavelift.Graphics), string(wavelift.Compute), string(wavelift.DMA))),
		dwords: uint32(t.unsigned("dwords", math.MaxUint32)),
	}
	switch key := t.oneOf("address", "memory", commands, "file"); key {
	case "memory":
		s.region = l.region(t)
	case commands, "file":
		s.region = l.stepRegion(t, key)
	default:
		t.require("dwords")
		s.at = t.address("address")
		return s
	}
	switch size := s.region.Size; {
	case t.has("dwords") && uint64(s.dwords) > size/4:
		t.fail("dwords", "%d is more than the %d of region %q", s.dwords, size/4, s.region.name)
	case !t.has("dwords") && size%4 != 0:
		t.fail("memory", "region %q has %d bytes, which is not a whole number of dwords", s.region.name, size)
	case !t.has("dwords"):
		s.dwords = uint32(size / 4)
	}
	return s
}

// stepRegion makes a region for the commands that a step has itself.
func (l *loader) stepRegion(t table, key string) *region {
	r := &region{name: fmt.Sprint("step ", len(l.steps)+1), table: t}
	if l.named[r.name] != nil {
		t.fail(key, "its region is to be named %q, as another is", r.name)
	}
	l.readContents(r, key)
	if t.err == nil && r.source != nil {
		l.measureSource(r, l.symbols)
	} else if t.err == nil {
		l.loadRegion(r)
	}
	l.regions = append(l.regions, r)
	return r
}

func (s *submit) start(ctx context.Context, r *run) error {
	return r.gpu.Submit(ctx, s.queue, s.address(r), s.dwords)
}

func (s *submit) address(r *run) memory.Address {
	if s.region != nil {
		return r.mapped[s.region].at
	}
	return s.at
}

func (s *submit) String() string { return fmt.Sprintf("submit %s, %d dwords", s.queue, s.dwords) }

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
		t.fail("write", "%d bytes at %v do not fit: no region holds the address %v", len(w.data), w.at, at)
	}
	return w
}

func (w *write) start(_ context.Context, r *run) error { return r.gpu.Write(w.at, w.data) }
func (w *write) String() string                        { return fmt.Sprintf("write %s at %v", w.file, w.at) }
