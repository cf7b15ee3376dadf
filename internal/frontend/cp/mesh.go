package cp

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// fastLaunch checks the launch of mesh shaders. As drivers set it up, it is that of an NGG geometry
// program with one point in each group, whose vertex id is the group's number.
func (d *decoder) fastLaunch(stages setting) {
	if !stages.has("GS_FAST_LAUNCH") {
		d.refuseSet(stages, "NGG_WAVE_ID_EN")
		return
	}
	a, s, sizes := &d.Assembly, &d.Vertex.State, d.open(register.VGT_GS_ONCHIP_CNTL)
	d.refuseUnless(stages, "GS_FAST_LAUNCH", 1)
	d.refuseUnless(sizes, "ES_VERTS_PER_SUBGRP", 1)
	d.refuseUnless(sizes, "GS_PRIMS_PER_SUBGRP", 1)
	if s.Stage != work.Primitive || !a.Geometry || a.Topology != work.PointList || a.IndexBytes != 0 || a.Invocations != 1 {
		d.unsupported("GS_FAST_LAUNCH of anything but an NGG geometry program that runs once for each counted point")
	}
	if threads := d.open(register.GE_NGG_SUBGRP_CNTL); threads.get("THDS_PER_SUBGRP") > a.Amplification {
		d.refuseValue(threads, "THDS_PER_SUBGRP")
	}
	s.Numbered = stages.has("NGG_WAVE_ID_EN")
}

// grid is a number of groups along each axis.
type grid [3]uint32

// size saturates.
func (g grid) size() uint64 { return min(uint64(g[0])*uint64(g[1]), math.MaxUint32+1) * uint64(g[2]) }

// grids are those in memory that a packet names.
type grids struct {
	first         location
	count, stride uint32
}

// gridsOf reads the count of one of the two packets that have several grids.
func (q *queue) gridsOf(p pm4.Packet, first location) (grids, error) {
	get := func(name string) uint64 { return field(p.Opcode(), name).Of(p) }
	g := grids{first, uint32(get("COUNT")), uint32(get("STRIDE"))}
	if get("COUNT_INDIRECT_ENABLE") != 0 {
		limit, err := q.loadValue(inMemory(get("COUNT_ADDRESS")), 4)
		if err != nil {
			return g, err
		}
		g.count = min(g.count, uint32(limit))
	}
	if g.stride == 0 && uint64(g.count) > q.Budget/dispatchCost {
		return g, &stop.Hang{What: fmt.Sprintf("%d draws with the same arguments outran the budget", g.count), OutOfBudget: true, Place: q.place}
	}
	return g, nil
}

func (q *queue) loadGrid(from grids, number uint32) (g grid, err error) {
	if err := q.ctx.Err(); err != nil {
		return g, err
	}
	data, err := q.load(inMemory(from.first.offset+uint64(number)*uint64(from.stride)), gridBytes)
	if err == nil {
		_, err = binary.Decode(data, binary.LittleEndian, g[:])
	}
	return g, err
}

// tell puts values in the SH registers from an offset on, unless that is 0.
func (q *queue) tell(offset uint64, values ...uint32) error {
	if offset == 0 {
		return nil
	}
	first, err := q.registerRun(&register.SH, offset, uint64(len(values)))
	if err != nil {
		return err
	}
	return q.writeRegisters(first, values)
}

// drawGrid launches the groups of a mesh shader, and tells them their grid.
func (q *queue) drawGrid(g grid, gridPlace uint64, initiator uint32) error {
	if g.size() > math.MaxUint32 {
		return q.fault("a grid of %d x %d x %d groups is more than a draw can count", g[0], g[1], g[2])
	}
	if err := q.tell(gridPlace, g[:]...); err != nil {
		return err
	}
	q.set(instanceCount, 1)
	return q.draw(drawCall{count: uint32(g.size()), initiator: initiator})
}

var (
	meshesInVGPRs     = field(pm4.DispatchMeshIndirectMulti, "USE_VGPRS")
	meshGridPlace     = field(pm4.DispatchMeshIndirectMulti, "XYZ_DIM_LOC")
	meshNumberPlace   = field(pm4.DispatchMeshIndirectMulti, "DRAW_INDEX_LOC")
	meshNumberEnabled = field(pm4.DispatchMeshIndirectMulti, "DRAW_INDEX_ENABLE")
)

func (q *queue) drawMeshesIndirectly(p pm4.Packet) error {
	if meshesInVGPRs.Of(p) != 0 {
		return q.refuseField(meshesInVGPRs)
	}
	all, err := q.gridsOf(p, inMemory(q.bases.drawArguments+uint64(p.Body()[0])))
	for n := uint32(0); n < all.count && err == nil; n++ {
		var g grid
		if g, err = q.loadGrid(all, n); err == nil {
			err = q.tell(meshNumberPlace.Of(p)*meshNumberEnabled.Of(p), n)
		}
		if err == nil {
			err = q.drawGrid(g, meshGridPlace.Of(p), p[len(p)-1])
		}
	}
	return err
}
