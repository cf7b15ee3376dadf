package textures

import (
	"errors"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/backend/vulkan/buffers"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// maxTables bounds the tables that are kept. Beyond it all go.
const maxTables = 256

// table is the handles of an array of descriptors, from which a program picks as it runs.
type table struct {
	abi.Table
	memory      buffers.Allocation
	views       []*view
	descriptors [2]memory.Watch // the T#s and the S#s
	stale       bool
	version     uint64 // the tracker's, when it was last found to be current
}

// Table returns the handles of an array, and adds their views to u. It has no
// entries if the work writes one of their images.
func (c *Cache) Table(key abi.TableKey, u *Uses, space *memory.Space) (abi.Table, error) {
	t := c.tables[key]
	if t != nil && !c.current(t, u) {
		c.dropTable(key)
		t = nil
	}
	if t == nil {
		var err error
		if t, err = c.newTable(key, u, space); err != nil {
			return abi.Table{}, err
		}
	}
	if u.table != t { // each field of a table is asked for by itself
		if slices.ContainsFunc(t.views, func(v *view) bool { return !u.admits(v) }) {
			return abi.Table{}, nil
		}
		u.table, u.views = t, append(u.views, t.views...)
	}
	return t.Table, nil
}

func (c *Cache) current(t *table, u *Uses) bool {
	if t.version != c.tracker.Version && u.table != t {
		t.version = c.tracker.Version
		t.stale = t.stale || slices.ContainsFunc(t.views, func(v *view) bool {
			return v.handle == 0 || !c.servedWell(v) || !c.usable(v.plane.image) || !u.findsUncompressed(v) || !c.filtersRightly(v, u.Machine)
		})
	}
	return !t.stale
}

var errPending = errors.New("a fast clear is pending")

// onlyLooking is guest memory in which no fast clear can be eliminated.
type onlyLooking struct{ metadata.Machine }

func (onlyLooking) Write(memory.Address, []byte) error { return errPending }

func (onlyLooking) Record(c work.Command) error {
	if _, restates := c.(*work.Fill); restates {
		return nil
	}
	return errPending
}

// findsUncompressed never eliminates a clear: an entry that the program does not
// pick may describe memory that has long been put to another use.
func (u *Uses) findsUncompressed(v *view) bool {
	v.uncompressed = v.uncompressed || metadata.EliminateImage(onlyLooking{u.Machine}, u.GPU, v.key.Image) == nil
	return v.uncompressed
}

// fitting is how many of an array's descriptors of some size lie in the region of the first.
func fitting(space *memory.Space, first memory.Address, size uint64, key *abi.TableKey) uint32 {
	region := space.Find(first)
	if region == nil || uint64(region.End()-first) < size {
		return 0
	}
	return uint32(min((uint64(region.End()-first)-size)/uint64(key.Stride)+1, uint64(key.Count)))
}

func (c *Cache) newTable(key abi.TableKey, u *Uses, space *memory.Space) (t *table, err error) {
	const imageBytes, samplerBytes = 32, 16
	t = new(table)
	t.Count = fitting(space, key.Images, imageBytes, &key)
	if key.Samplers != 0 {
		t.Count = min(t.Count, fitting(space, key.Samplers, samplerBytes, &key))
	}
	if t.Count == 0 {
		return t, nil
	}
	var arrays [2][]byte
	for i, array := range [...]memory.Range{{Start: key.Images, Size: imageBytes}, {Start: key.Samplers, Size: samplerBytes}} {
		if array.Start == 0 {
			continue
		}
		array.Size += uint64(t.Count-1) * uint64(key.Stride)
		t.descriptors[i], arrays[i] = memory.Watch{Range: array, Changed: func() { t.stale = true }}, make([]byte, array.Size)
		space.Follow(array) // as its watch will, too late
		if err := u.Machine.Read(array.Start, arrays[i]); err != nil {
			return nil, err
		}
	}
	handles := make([]uint32, t.Count+1)
	for i := range t.Count {
		entry := abi.ImageKey{Op: key.Op, Sampler: key.Sampler}
		copy(device.BytesOf(entry.Image[:]), arrays[0][i*key.Stride:])
		if key.Samplers != 0 {
			copy(device.BytesOf(entry.Sampler[:]), arrays[1][i*key.Stride:])
		}
		if v := c.viewOf(entry, u.GPU); v != nil && u.findsUncompressed(v) && c.filtersRightly(v, u.Machine) {
			handles[i], t.views = v.handle|v.refilters, append(t.views, v)
		}
	}
	if t.memory, err = c.buffers.Constants(handles); err != nil {
		return nil, err
	}
	t.Address, t.Complete, t.version = uint64(t.memory.Start), len(t.views) == int(key.Count), c.tracker.Version
	c.tables[key] = t
	for i := range t.descriptors {
		c.tracker.Watch(&t.descriptors[i])
	}
	return t, nil
}

func (c *Cache) dropTable(key abi.TableKey) {
	t := c.tables[key]
	for i := range t.descriptors {
		c.tracker.Unwatch(&t.descriptors[i])
	}
	delete(c.tables, key)
	c.droppedTables = append(c.droppedTables, t.memory)
	c.tracker.Version++
}
