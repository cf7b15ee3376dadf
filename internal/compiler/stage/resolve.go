package stage

import (
	"unsafe"

	"github.com/wavelift/wavelift/internal/builtin/setup"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// Resolve is the fragment shader of a resolve, which reads the samples from
// guest bytes. It is comparable.
type Resolve struct {
	From    texture.Shape
	Samples uint32
	To      Output
	// TableStart is where in Frame.Table it finds the samples' setup.Placement,
	// and after that its own tables.
	TableStart uint32
}

// ResolveVaryings is what a Resolve wants of the vertex shader.
func ResolveVaryings() (v Varyings) {
	v.add(work.Layer, flatClass, maxLocations)
	return v
}

// Module returns its SPIR-V and its tables.
func (r *Resolve) Module() (spirv, tables []uint32, err error) {
	w := newModule(spv.ExecutionModelFragment)
	w.m.ExecutionMode(w.Function, spv.ExecutionModeOriginUpperLeft)
	varyings := ResolveVaryings()
	variables := w.varyings(&varyings, spv.StorageClassInput)
	layer := w.part(w.u32, w.Op(spv.OpLoad, w.m.Vector(w.u32, 4), variables[0]), 0)

	const size = uint32(unsafe.Sizeof(setup.Placement{}))
	table := func(offset uint32) spv.ID {
		u64 := w.m.Int(64)
		address := w.Op(spv.OpBitcast, u64, w.vector(w.u32, w.pushed(unsafe.Offsetof(setup.Frame{}.Table), 8)...))
		return w.Op(spv.OpIAdd, u64, address, w.m.U64(uint64(r.TableStart+offset)))
	}
	w.routines.PlaceTables(func(f *spv.Function) spv.ID {
		defer w.within(f)()
		return table(size)
	})
	var placement fields
	for offset := uint32(0); offset < size; offset += 4 {
		placement = append(placement, deviceMemory{}.Load32(w.Function, 0, table(offset)))
	}
	mean := w.call(setup.ResolveRoutine, known(Words(&r.From)...), unknown(placement...), known(r.Samples), unknown(w.pixel(0), w.pixel(1), layer))
	r.To.declare(w, 0, [4]spv.ID(mean))
	spirv, err = w.finish()
	return spirv, w.routines.Tables(), err
}
