package compiler

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/compiler/lift"
	"github.com/wavelift/wavelift/internal/compiler/opt"
	"github.com/wavelift/wavelift/internal/compiler/spirv"
	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

const (
	diskBytes = 256 << 20
	// diskSlots is how many modules with different guards are kept for one key.
	diskSlots = 16
)

// OpenDisk returns the user's folder of modules, for Cache.Disk.
func OpenDisk() *diskcache.Cache { return diskcache.Open("modules", diskBytes) }

// Build tells this translator from any other, or is nil. It is taken at the
// start, before the file can be replaced.
var Build = readBuildID()

// readBuildID finds the hash of its contents that the Go linker puts near the start of a program.
func readBuildID() []byte {
	path, _ := os.Executable()
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start := make([]byte, 32<<10)
	n, _ := io.ReadFull(file, start)
	return regexp.MustCompile(`([\w-]{20}/){3}[\w-]{20}`).Find(start[:n])
}

// StorableVariant is a Variant whose modules may be kept on disk.
type StorableVariant interface {
	Variant
	// Shape returns all that sets the variant apart, as data with no pointers.
	Shape() any
}

// finder is a Module.Shader that may find fault while the module is written.
// Restoring a module writes nothing, so one with findings is not stored.
type finder interface{ HasFindings() bool }

// storedModule is an entry on disk. It serves any launch that passes the guards of its preamble.
type storedModule struct {
	Module        *spirv.Module
	Preamble      opt.StoredPreamble
	Stats         backend.ProgramStats
	ImageBuiltins bool
}

// translate is Translate for c.launch, by way of the disk.
func (c *Cache) translate(lifted *lift.Program, d *work.Dispatch, target Target) (*Module, error) {
	program := c.diskKey(lifted, d, target)
	if program == nil {
		return Translate(lifted, d, target, &c.launch)
	}
	slot := func(i int) diskcache.Key { return diskcache.KeyOf(program[:], []byte{byte(i)}) }
	free := -1
	for i := range diskSlots {
		if m := restore(c.Disk.Get(slot(i)), lifted, d, target); m != nil {
			if fits, err := c.bind(m); fits || err != nil {
				return m, err
			}
		} else if free < 0 {
			free = i
		}
	}

	m, err := Translate(lifted, d, target, &c.launch)
	if err != nil {
		return nil, err
	}
	if shader, ok := m.Shader.(finder); ok && shader.HasFindings() {
		return m, nil
	}
	var entry bytes.Buffer
	if gob.NewEncoder(&entry).Encode(storedModule{m.Module, m.Preamble.Store(), m.Stats, m.ImageBuiltins}) == nil {
		if free < 0 {
			free = int(diskcache.KeyOf(entry.Bytes())[0]) % diskSlots
		}
		c.Disk.Put(slot(free), entry.Bytes())
	}
	return m, nil
}

// diskKey covers all that shapes a module but its guards. It is nil for one that cannot be kept.
func (c *Cache) diskKey(lifted *lift.Program, d *work.Dispatch, target Target) *diskcache.Key {
	variant, storable := target.Variant.(StorableVariant)
	if c.Disk == nil || Build == nil || inspector(d) != nil || target.Variant != nil && !storable {
		return nil
	}
	code, state := lifted.Identity(), d.State
	if code == nil {
		return nil
	}
	var shape any
	if storable {
		shape = variant.Shape()
	}
	fromEntry := func(functions []memory.Address) (offsets []memory.Address) {
		for _, at := range functions {
			offsets = append(offsets, at-d.Program.Entry)
		}
		return offsets
	}
	state.GPU, target.Variant = nil, nil
	return new(diskcache.KeyOf(Build, code, fmt.Appendf(nil, "%#v", []any{d.State.GPU.Name, state, fromEntry(d.Program.Functions),
		fromEntry(d.Program.Pointed), target, shape, os.Getenv("WAVELIFT_LOWERING")})))
}

// restore returns nil for an entry that is missing or cannot be read.
func restore(entry []byte, lifted *lift.Program, d *work.Dispatch, target Target) *Module {
	var stored storedModule
	if entry == nil || gob.NewDecoder(bytes.NewReader(entry)).Decode(&stored) != nil {
		return nil
	}
	m, adapted, err := newModule(lifted, d, target)
	if err != nil {
		return nil
	}
	m.Preamble = stored.Preamble.Restore(adapted.Func)
	if m.Preamble == nil {
		return nil
	}
	m.Module, m.Stats, m.ImageBuiltins, m.Restored = stored.Module, stored.Stats, stored.ImageBuiltins, true
	m.Stats.Name = d.Program.Label()
	return m
}
