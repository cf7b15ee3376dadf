package vulkan

import (
	"cmp"

	"github.com/wavelift/wavelift/internal/backend/geometry"
	"github.com/wavelift/wavelift/internal/backend/vulkan/buffers"
	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/memory"
)

// With assembly on the device each triangle has vertices of its own, which is three
// times the work. So a list of indices that outlasts a fence is cut into meshlets,
// once. No draw waits for that.

// Bounds on meshlets. Beyond the last two, all go.
const (
	maxMeshletIndexBytes = 16 << 20 // of one list
	maxMeshletLists      = 1 << 13
	maxMeshletBytes      = 256 << 20
)

type meshletKey struct {
	indices memory.Range
	geometry.TriangleIndices
	size geometry.MeshletSize
}

// meshletList is what is known of a list of indices.
type meshletList struct {
	watch     memory.Watch
	changed   bool
	since     uint64 // the fences before it was first seen as it is
	requested bool   // the device has been asked for its bytes
	cut       bool
	memory    buffers.Allocation
	count     uint32
}

type meshletCache struct {
	lists map[meshletKey]*meshletList
	bytes uint64

	// A run of draws often has one list.
	lastKey meshletKey
	last    *meshletList
}

// meshletKey reports false if the draw, in groups of some lanes, can have no meshlets.
func (r *drawRun) meshletKey(lanes uint32) (key meshletKey, ok bool) {
	const mostPrimitives = 64 // see setup.MeshletLane.Users
	a := &r.Assembly
	key = meshletKey{r.indices(), geometry.TriangleIndices{Topology: a.Topology, IndexBytes: a.IndexBytes, ProvokingLast: r.Raster.ProvokingLast},
		geometry.MeshletSize{Lanes: lanes, Vertices: min(lanes, a.GroupVertices), Primitives: min(lanes, a.GroupPrimitives, mostPrimitives)}}
	if a.Restart {
		key.Restart, key.RestartIndex = true, a.RestartIndex
	}
	return key, a.Count <= a.IndexCount && key.indices.Size <= maxMeshletIndexBytes && key.size.Vertices >= 3
}

// findMeshlets gives the draw its meshlets, if it has any and they take fewer groups.
func (r *drawRun) findMeshlets() error {
	key, ok := r.meshletKey(r.shape.Lanes)
	if !ok || key.Restart || !r.isIndirect() && r.guest.draw.Primitives <= r.shape.GroupItems {
		return nil
	}
	list, err := r.meshletsOf(key)
	if err == nil && list.count != 0 && (r.isIndirect() || uint64(list.count)*uint64(r.Assembly.Instances) < uint64(r.groups())) {
		r.useMeshlets(list)
	}
	return err
}

func (r *drawRun) useMeshlets(list *meshletList) {
	numbers := &r.guest.draw
	numbers.Meshlets, numbers.Items = setup.Meshlets{Address: sched.Split(uint64(list.memory.Start)), Count: list.count}, list.count*r.Assembly.Instances
}

// No lane can find its own index behind a restart. So the CPU assembles such a draw
// until it has meshlets, and then those are all that the device goes by.

// restartedMeshlets gives the draw those that are ready, and reports whether there are any.
func (r *drawRun) restartedMeshlets(lanes uint32) bool {
	key, ok := r.meshletKey(lanes)
	list := r.meshlets.lists[key]
	if !ok || list == nil || list.changed || list.count == 0 || uint64(list.count)*uint64(r.Assembly.Instances) > setup.MaxMeshGroups-setup.GridWidth {
		return false
	}
	r.useMeshlets(list)
	return true
}

// prepareRestartedMeshlets is for later draws.
func (r *drawRun) prepareRestartedMeshlets() (err error) {
	if key, ok := r.meshletKey(r.Vertex.State.Wave); ok && r.wantsMeshlets {
		_, err = r.meshletsOf(key)
	}
	return err
}

// groups is how many a direct draw has that is assembled on the device.
func (r *drawRun) groups() uint32 {
	numbers := &r.guest.draw
	if numbers.Meshlets.Count != 0 {
		return numbers.Items
	}
	return (numbers.Items + r.shape.GroupItems - 1) / r.shape.GroupItems
}

func (r *drawRun) meshletsOf(key meshletKey) (list *meshletList, err error) {
	c := &r.meshlets
	list = c.last
	if list == nil || key != c.lastKey {
		list = c.lists[key]
		if list == nil {
			list = r.addMeshletList(key)
		}
		c.lastKey, c.last = key, list
	}
	if list.changed {
		r.releaseMeshlets(list)
		list.changed, list.requested, list.cut, list.since = false, false, false, r.fences
	}
	switch {
	case list.cut || list.since == r.fences || r.tracker.MaybeDirty.Overlaps(key.indices):
	case !r.tracker.OnDevice(key.indices):
		return list, r.buildMeshlets(key, list)
	case !list.requested && !r.textures.Hides(key.indices, nil):
		list.requested = true
		return list, r.buffers.Readback(r.tracker.StaleOnHost.Within(key.indices), nil)
	}
	return list, nil
}

func (r *drawRun) addMeshletList(key meshletKey) *meshletList {
	c := &r.meshlets
	if c.lists == nil || len(c.lists) == maxMeshletLists || c.bytes > maxMeshletBytes {
		for _, list := range c.lists {
			r.releaseMeshlets(list)
		}
		r.tracker.UnwatchAll(func(w *memory.Watch) bool { return w.Owner == c })
		c.lists = map[meshletKey]*meshletList{}
	}
	list := &meshletList{since: r.fences}
	list.watch = memory.Watch{Range: key.indices, Owner: c, Changed: func() { list.changed = true }}
	r.tracker.Watch(&list.watch)
	c.lists[key] = list
	return list
}

func (r *drawRun) buildMeshlets(key meshletKey, list *meshletList) error {
	indices := make([]byte, key.indices.Size)
	if err := r.guest.Read(key.indices.Start, indices); err != nil {
		return err
	}
	words, count := key.Meshlets(indices, key.size)
	r.sched.Counters.VertexInput += uint64(4 * len(words))
	list.cut = true
	if count == 0 {
		return nil
	}
	var err error
	if list.memory, err = r.buffers.Constants(words); err != nil {
		return cmp.Or(r.sched.Failed, r.sched.Context.Err()) // with no room for them, the draw does without
	}
	list.count, r.meshlets.bytes = count, r.meshlets.bytes+list.memory.Size
	return nil
}

func (r *drawRun) releaseMeshlets(list *meshletList) {
	if list.count != 0 {
		r.buffers.Release(list.memory)
		list.count, r.meshlets.bytes = 0, r.meshlets.bytes-list.memory.Size
	}
}
