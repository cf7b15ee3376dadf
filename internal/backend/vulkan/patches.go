package vulkan

import (
	"cmp"

	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/memory"
)

// Patches are drawn as many at a time as the guest's rings hold. The hull program runs
// as compute, a kernel reads its factors, and each patch is an indirect draw of a mesh shader.

// factorBytes is what a group of the hull program takes of its ring of factors.
func (r *drawRun) factorBytes() uint32 {
	return r.Tessellation.GroupPatches * 4 * r.Tessellation.Domain.Factors()
}

// patchGroups is how many such groups go at a time.
func (r *drawRun) patchGroups() uint32 {
	t := &r.Tessellation
	return min(t.Buffers, uint32(t.Factors.Size/uint64(r.factorBytes())), maxIndirectDraws/t.GroupPatches)
}

func (r *drawRun) recordPatches() error {
	t, patches := &r.Tessellation, r.guest.draw.Items
	kernel, err := r.pipelines.Kernel("patches", r.shape.Patches, r.shape.Patches.Module)
	if err != nil {
		return err
	}
	groups := (patches + t.GroupPatches - 1) / t.GroupPatches
	for first := uint32(0); first < groups; {
		c := nextChunk(&r.hull, nil, first, min(groups, first+r.patchGroups()))
		done := first * t.GroupPatches
		count := min(patches-done, c.groups*t.GroupPatches)
		factors := memory.Range{Start: t.Factors.Start, Size: uint64(c.groups * r.factorBytes())}
		if err := cmp.Or(r.makeWay(&r.hull), r.makeWay(&r.vertex), r.acquire(factors, &r.written)); err != nil {
			return err
		}
		r.sched.EndPass() // whose draws may still need the rings
		if err := r.dispatchChunk(&r.hull, &c, count*stage.PatchRecordBytes); err != nil {
			return err
		}
		from, _ := r.buffers.Locate(factors)
		records := sched.Slice{Buffer: c.records.Buffer, Offset: c.records.Offset + uint64(c.recordBytes())}
		r.sched.Barrier()
		sched.Kernel(r.sched, kernel, &stage.PatchConstants{Factors: from.Address(), Records: records.Address(), Count: count,
			First: done, InInstance: r.guest.draw.Primitives, InGroup: t.GroupPatches, BufferBytes: t.BufferBytes,
			MinFactor: t.MinFactor, MaxFactor: t.MaxFactor}, count)
		if err := r.passRecords(records); err != nil {
			return err
		}
		r.gather(&sched.Draw{Call: sched.MeshGroups, Indirect: records, Numbers: [3]uint32{count, stage.PatchRecordBytes}})
		first += c.groups
	}
	return nil
}
