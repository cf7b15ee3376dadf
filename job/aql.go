package job

import (
	"context"
	"fmt"
	"math"
	"path/filepath"

	"github.com/wavelift/wavelift/internal/frontend/aql"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/memory"
)

// submitAQL runs packets from the ring of an HSA queue.
type submitAQL struct {
	queue   memory.Address
	packets memory.Range
}

func (l *loader) readAQL(t table) action {
	t.require("queue", "packets")
	s := &submitAQL{t.address("queue"), memory.Range{Start: t.address("aql"), Size: aql.PacketBytes * t.unsigned("packets", math.MaxUint32)}}
	if s.packets.Start%aql.PacketBytes != 0 {
		t.fail("aql", "%v is not a multiple of %d", s.packets.Start, aql.PacketBytes)
	}
	return s
}

func (s *submitAQL) start(ctx context.Context, r *run) error {
	return r.inner().SubmitAQL(ctx, s.queue, s.packets)
}

func (s *submitAQL) String() string {
	return fmt.Sprintf("submit AQL, %d packets", s.packets.Size/aql.PacketBytes)
}

// loaded says where a runtime has put a code object.
type loaded struct {
	file   string
	base   memory.Address
	object *codeobject.Object
}

func (l *loader) readLoaded(t table) action {
	t.require("address")
	s := &loaded{file: filepath.Base(t.string("loaded")), base: t.address("address")}
	file := l.file(t, "loaded")
	if t.err != nil {
		return s
	}
	data, err := file.Read(l.profile.Chip, min(maxObjectBytes, l.room()))
	l.total += uint64(len(data))
	if err == nil {
		s.object, err = codeobject.ParseLoaded(data)
	}
	if err != nil {
		t.fail("loaded", "%w", err)
	}
	return s
}

func (s *loaded) start(_ context.Context, r *run) error {
	r.inner().Loaded().Add(s.base, s.object)
	return nil
}

func (s *loaded) String() string { return fmt.Sprintf("loaded %s at %v", s.file, s.base) }
