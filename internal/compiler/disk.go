package compiler

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/compiler/opt"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const (
	diskBytes = 32 << 20
	// A program of fewer IR values, and no image routine, is translated
	// in about the time that a file takes.
	leastStoredValues = 256
)

// OpenDisk returns the user's folder of modules, for Cache.Disk.
func OpenDisk() *diskcache.Cache { return diskcache.Open("modules", diskBytes) }

// build tells this translator from any other, or is nil. It is taken at the
// start, before the file can be replaced.
var build = identifyBuild()

func identifyBuild() []byte {
	path, _ := os.Executable()
	file, err := os.Stat(path)
	info, ok := debug.ReadBuildInfo()
	if err != nil || !ok {
		return nil
	}
	return fmt.Append(nil, path, file.Size(), file.ModTime().UnixNano(), info)
}

// StorableVariant is a Variant whose modules may be kept on disk.
type StorableVariant interface {
	Variant
	// Shape returns all that sets the variant apart, as data with no pointers.
	Shape() any
}

// finder is a Module.Made that may find fault while the module is written.
// Restoring a module writes nothing, so one with findings is not stored.
type finder interface{ HasFindings() bool }

// storedModule is an entry on disk.
//
// It serves only a dispatch whose memory gives the same answers, although it
// may be right for others. Otherwise a module that was made for awkward data
// would slow all later runs.
type storedModule struct {
	Facts         []fact
	Module        *spirv.Module
	Preamble      opt.StoredPreamble
	Stats         backend.ProgramStats
	ImageRoutines bool
}

// fact is a question that a translation asked of memory, and its answer.
type fact struct {
	At     memory.Address
	Bytes  []byte       // that were read; none for a question about a span
	Span   memory.Range // without its device address, which differs from run to run
	Mapped bool
}

func (f *fact) holdsIn(m abi.Memory) bool {
	if len(f.Bytes) == 0 {
		span, mapped := m.Span(f.At)
		return mapped == f.Mapped && span.Range == f.Span
	}
	now := make([]byte, len(f.Bytes))
	mapped := m.Read(f.At, now) == nil
	return mapped == f.Mapped && (!mapped || bytes.Equal(now, f.Bytes))
}

// witness notes what is asked of memory.
type witness struct {
	memory abi.Memory
	facts  []fact
}

func (w *witness) Read(at memory.Address, into []byte) error {
	err := w.memory.Read(at, into)
	w.facts = append(w.facts, fact{At: at, Bytes: slices.Clone(into), Mapped: err == nil})
	return err
}

func (w *witness) Span(at memory.Address) (abi.Span, bool) {
	span, mapped := w.memory.Span(at)
	w.facts = append(w.facts, fact{At: at, Span: span.Range, Mapped: mapped})
	return span, mapped
}

// translate is Translate for c.launch, by way of the disk.
func (c *Cache) translate(lifted *lift.Program, d *work.Dispatch, target Target) (*Module, error) {
	key, storable := c.diskKey(lifted, d, target)
	if !storable {
		return Translate(lifted, d, target, &c.launch)
	}
	if m := c.restore(c.Disk.Get(key), lifted, d, target); m != nil {
		if fits, err := c.bind(m); fits || err != nil {
			return m, err
		}
	}

	w := &witness{memory: c.launch.Memory}
	c.launch.Memory = w
	m, err := Translate(lifted, d, target, &c.launch)
	if c.launch.Memory = w.memory; err != nil {
		return nil, err
	}
	if made, ok := m.Made.(finder); ok && made.HasFindings() {
		return m, nil
	}
	var entry bytes.Buffer
	if gob.NewEncoder(&entry).Encode(storedModule{w.facts, m.Module, m.Preamble.Store(), m.Stats, m.ImageRoutines}) == nil {
		c.Disk.Put(key, entry.Bytes())
	}
	return m, nil
}

// diskKey covers all that shapes a module but memory.
func (c *Cache) diskKey(lifted *lift.Program, d *work.Dispatch, target Target) (key diskcache.Key, storable bool) {
	trivial := len(lifted.Func.Nodes) < leastStoredValues && !lifted.Func.Has(ir.CallMemory)
	if c.Disk == nil || build == nil || inspector(d) != nil || trivial {
		return key, false
	}
	var shape any
	if variant, ok := target.Variant.(StorableVariant); ok {
		shape = variant.Shape()
	} else if target.Variant != nil {
		return key, false
	}
	code, state := lifted.Identity(), d.State
	state.GPU = nil
	dispatch := fmt.Appendf(nil, "%#v", []any{d.State.GPU.Name, state, d.Program.Entry, d.Program.Functions, d.Program.Pointed,
		d.UserData, d.Groups, target.Host, target.HostFloat, shape, target.DirtyBits, target.Aliased, os.Getenv("WAVELIFT_LOWERING")})
	return diskcache.KeyOf(build, code, dispatch), code != nil
}

// restore returns nil unless the entry is what a translation would give now.
func (c *Cache) restore(entry []byte, lifted *lift.Program, d *work.Dispatch, target Target) *Module {
	var stored storedModule
	if entry == nil || gob.NewDecoder(bytes.NewReader(entry)).Decode(&stored) != nil ||
		slices.ContainsFunc(stored.Facts, func(f fact) bool { return !f.holdsIn(c.launch.Memory) }) {
		return nil
	}
	m, adapted, _ := newModule(lifted, d, target)
	if m.Preamble = stored.Preamble.Restore(adapted); m.Preamble == nil {
		return nil
	}
	m.Module, m.Stats, m.ImageRoutines, m.Restored = stored.Module, stored.Stats, stored.ImageRoutines, true
	m.Stats.Name = d.Program.Label()
	return m
}
