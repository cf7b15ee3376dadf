package vulkan

import (
	"encoding/binary"
	"unsafe"

	"github.com/wavelift/wavelift/internal/backend/vulkan/sched"
	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/compiler/stage"
	"github.com/wavelift/wavelift/internal/work"
)

// Each of the guest's targets clamps a layer to its own last one, and a render pass has
// one number of layers. So where the targets differ in that, the host reads what was
// exported, and gives each run of primitives in a layer that some target lacks a pass of its own.

func (r *drawRun) hasUnevenLayers() bool {
	return r.Raster.UsesLayer && r.targets.Layers() < r.mostLayers()
}

func (r *drawRun) mostLayers() (most uint32) {
	for t := range r.targets.All {
		most = max(most, t.Layers)
	}
	return most
}

// layerRun is consecutive primitives of a chunk.
type layerRun struct {
	first, count uint32
	layer        uint32 // 0 stands for all that every target has
}

// gatherByLayer waits for a chunk, and draws it in order.
func (r *drawRun) gatherByLayer(c *chunk) error {
	inputs, err := r.download(c.inputs, c.inputBytes())
	if err != nil {
		return err
	}
	records, err := r.download(c.records, c.recordBytes())
	if err != nil {
		return err
	}
	whole := r.state
	defer func() { r.state = whole }()
	for _, run := range r.layerRuns(c, inputs, records) {
		r.state = whole
		if run.layer != 0 {
			if err := r.chooseLayer(run.layer); err != nil {
				return err
			}
		}
		if open := r.sched.OpenPass(); open != nil && *open != r.state.Framebuffer {
			r.sched.EndPass()
		}
		const commandBytes = 16 // of a VkDrawIndirectCommand
		if err := r.reserve(commandBytes+r.tableBytes(), &r.pixel); err != nil {
			return err
		}
		command, at := r.sched.Inputs(commandBytes)
		copy(command, []uint32{run.count * r.plan.HostVertsPerPrim, 1, run.first * r.plan.HostVertsPerPrim, 0})
		r.gather(&sched.Draw{Indirect: at, Numbers: [3]uint32{1, commandBytes}})
	}
	r.sched.EndPass() // The wait has begun a batch, which hands out the records' scratch memory again.
	return nil
}

func (r *drawRun) layerRuns(c *chunk, inputs, records []byte) (runs []layerRun) {
	word := func(record, field uint32) uint32 {
		if field == setup.Absent {
			return 0
		}
		return binary.LittleEndian.Uint32(records[record*c.Record.Bytes+field:])
	}
	provoking, common, last := 0, r.targets.Layers(), r.mostLayers()-1
	if r.Raster.ProvokingLast {
		provoking = r.Raster.Shape.Vertices() - 1
	}
	for group := range c.groups {
		header, start := inputs[stage.HeaderBytes+group*c.GroupBytes(c.rows):], group*c.Lanes
		for i := range binary.LittleEndian.Uint32(header[unsafe.Offsetof(stage.GroupHeader{}.HostVertices):]) / r.plan.HostVertsPerPrim {
			lanes, drawn := work.UnpackPrimitive(word(start+i, c.Record.PrimitiveExport))
			if !drawn {
				continue
			}
			routes := min(lanes[provoking], c.Lanes-1)
			if r.Raster.FromPayload {
				routes = i
			}
			layer := min(word(start+routes, c.Record.Layer), last)
			if layer < common {
				layer = 0
			}
			if n := len(runs) - 1; n >= 0 && runs[n].layer == layer && runs[n].first >= start {
				runs[n].count = start + i + 1 - runs[n].first
			} else {
				runs = append(runs, layerRun{start + i, 1, layer})
			}
		}
	}
	return runs
}

// chooseLayer attaches just the layer of each target that it draws one to.
func (r *drawRun) chooseLayer(layer uint32) (err error) {
	targets := r.targets
	for t := range targets.All {
		t.First, t.Layers = t.First+min(layer, t.Layers-1), 1
	}
	r.state.Frame.LastLayer = 0
	r.state.Framebuffer, _, err = r.textures.Framebuffer(&targets, r.Multisample.Samples)
	return err
}
