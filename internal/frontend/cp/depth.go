package cp

import (
	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
)

// The image formats of depth targets, by the FORMAT of DB_Z_INFO, and of stencil.
var depthFormats = [4]uint32{1: 7, 2: 141, 3: 22}

const (
	stencilFormat = 5
	redOnly       = 4 | 1<<9 // as selects
)

// tests decodes the depth and stencil state.
func (d *decoder) tests() {
	t, control, shader := &d.Tests, d.open(register.DB_DEPTH_CONTROL), d.open(register.DB_SHADER_CONTROL)
	t.DepthTest = work.Always
	t.TakesDepth, t.TakesSampleMask = shader.has("Z_EXPORT_ENABLE"), shader.has("MASK_EXPORT_ENABLE")
	t.TakesReference, t.TakesOperand = shader.has("STENCIL_TEST_VAL_EXPORT_ENABLE"), shader.has("STENCIL_OP_VAL_EXPORT_ENABLE")
	count := d.open(register.DB_COUNT_CONTROL)
	d.Counted = count.has("ZPASS_ENABLE") && !count.has("ZPASS_INCREMENT_DISABLE") && !d.countsUnseen(count)

	// A draw that decompresses may have no test on.
	render := d.open(register.DB_RENDER_CONTROL)
	special := render.bits &^ (render.field("DEPTH_CLEAR_ENABLE").Mask() | render.field("STENCIL_CLEAR_ENABLE").Mask())
	if format := d.open(register.DB_Z_INFO).get("FORMAT"); format != 0 {
		if d.copies(depthPlane) {
			d.addCopy(depthPlane, depthFormats[format])
		}
		if decompresses := special&^render.field("STENCIL_COMPRESS_DISABLE").Mask() != 0; decompresses || len(d.planeCopies) != 0 || control.has("Z_ENABLE") || control.has("DEPTH_BOUNDS_ENABLE") {
			d.depthTest(control, render)
		}
	}
	if d.open(register.DB_STENCIL_INFO).has("FORMAT") {
		copies := d.copies(stencilPlane)
		if copies {
			d.addCopy(stencilPlane, stencilFormat)
		}
		if special != 0 || copies || control.has("STENCIL_ENABLE") {
			d.stencilTest(control, render)
		}
	}
	if len(d.planeCopies) != 0 {
		d.markCoverage()
	}
}

func (d *decoder) depthTest(control, render setting) {
	t, info := &d.Tests, d.open(register.DB_Z_INFO)
	if control.has("Z_ENABLE") {
		t.DepthTest = work.Compare(control.get("ZFUNC"))
		t.WritesDepth = control.has("Z_WRITE_ENABLE") && !d.open(register.DB_DEPTH_VIEW).has("Z_READ_ONLY")
		if render.has("DEPTH_CLEAR_ENABLE") && t.TakesDepth { // otherwise the viewports give the clear depth
			d.unsupported("DEPTH_CLEAR_ENABLE and Z_EXPORT_ENABLE together")
		}
	}
	t.Bounded, t.MinBound, t.MaxBound = control.has("DEPTH_BOUNDS_ENABLE"), d.open(register.DB_DEPTH_BOUNDS_MIN).float(), d.open(register.DB_DEPTH_BOUNDS_MAX).float()
	t.Depth = d.plane(depthPlane, depthFormats[info.get("FORMAT")], t.WritesDepth)
	if info.has("TILE_SURFACE_ENABLE") {
		d.addHTile(t.Depth, metadata.HTileDepth, texture.FormatOf(t.Depth.Image).Encode([4]uint32{d.open(register.DB_DEPTH_CLEAR).bits}))
	}
}

func (d *decoder) stencilTest(control, render setting) {
	t, value := &d.Tests, d.open(register.DB_STENCIL_CLEAR).get("CLEAR")
	face := func(back int, test string) work.StencilTest {
		ops, values := d.open(register.DB_STENCIL_CONTROL).bits>>(12*back), d.nth(register.DB_STENCILREFMASK, 1, back).bits
		s := work.StencilTest{
			Test: work.Compare(control.get(test)), Fail: work.StencilOp(ops & 15), Pass: work.StencilOp(ops >> 4 & 15), DepthFail: work.StencilOp(ops >> 8 & 15),
			Reference: uint8(values), TestMask: uint8(values >> 8), WriteMask: uint8(values >> 16), Operand: uint8(values >> 24),
		}
		if d.open(register.DB_DEPTH_VIEW).has("STENCIL_READ_ONLY") {
			s.WriteMask = 0
		}
		if render.has("STENCIL_CLEAR_ENABLE") {
			s, t.TakesOperand = clearing(s, uint8(value)), false
		}
		return s
	}
	switch {
	case !control.has("STENCIL_ENABLE"):
		t.Front.Test, t.Back.Test = work.Always, work.Always
	case control.has("BACKFACE_ENABLE"):
		t.Front, t.Back = face(0, "STENCILFUNC"), face(1, "STENCILFUNC_BF")
	default:
		t.Front = face(0, "STENCILFUNC")
		t.Back = t.Front
	}
	t.Stencil = d.plane(stencilPlane, stencilFormat, t.Front.WriteMask|t.Back.WriteMask != 0)
	if d.open(register.DB_Z_INFO).has("TILE_SURFACE_ENABLE") && !d.open(register.DB_STENCIL_INFO).has("TILE_STENCIL_DISABLE") {
		d.addHTile(t.Stencil, metadata.HTileStencil, [4]uint32{value})
	}
}

// clearing makes a stencil test write one value, wherever it passes or writes at all.
func clearing(s work.StencilTest, value uint8) work.StencilTest {
	s.Pass, s.Operand = work.SetOperand, value
	for _, op := range [...]*work.StencilOp{&s.Fail, &s.DepthFail} {
		if *op != work.Keep {
			*op = work.SetOperand
		}
	}
	return s
}

// The planes of a depth target, in the order of their registers.
const (
	depthPlane = iota
	stencilPlane
)

func (d *decoder) planeBases(plane int) (read, written memory.Address) {
	return address(d.nth(register.DB_Z_READ_BASE, 1, plane), d.nth(register.DB_Z_READ_BASE_HI, 1, plane)),
		address(d.nth(register.DB_Z_WRITE_BASE, 1, plane), d.nth(register.DB_Z_WRITE_BASE_HI, 1, plane))
}

func (d *decoder) plane(plane int, format uint32, written bool) work.Surface {
	at, to := d.planeBases(plane)
	if written && to != at {
		d.unsupported("a depth or stencil target that is read at %v and written at %v", at, to)
	}
	return d.planeAt(plane, format, at)
}

func (d *decoder) planeAt(plane int, format uint32, at memory.Address) work.Surface {
	common, info, view, size := d.open(register.DB_Z_INFO), d.nth(register.DB_Z_INFO, 1, plane), d.open(register.DB_DEPTH_VIEW), d.open(register.DB_DEPTH_SIZE_XY)
	return d.surface(info, texture.Target{
		Address: uint64(at), Format: format, Selects: redOnly, SwizzleMode: info.get("SW_MODE"),
		Width: size.get("X_MAX") + 1, Height: size.get("Y_MAX") + 1, Level: view.get("MIPID"), MaxLevel: common.get("MAXMIP"),
		First: view.get("SLICE_START") | view.get("SLICE_START_HI")<<11, Last: view.get("SLICE_MAX") | view.get("SLICE_MAX_HI")<<11,
		SampleBits: common.get("NUM_SAMPLES"),
	})
}

func (d *decoder) addHTile(s work.Surface, kind metadata.Kind, clear [4]uint32) {
	tiles := d.hTile(s, kind)
	tiles.Clear, tiles.HasClear = clear, true
	d.metadata = append(d.metadata, tiles)
}

func (d *decoder) hTile(s work.Surface, kind metadata.Kind) metadata.Surface {
	at := address(d.open(register.DB_HTILE_DATA_BASE), d.open(register.DB_HTILE_DATA_BASE_HI))
	return metadata.Surface{Surface: s, Kind: kind, Address: at, PipeAligned: d.open(register.DB_HTILE_SURFACE).has("PIPE_ALIGNED")}
}

// surface checks a target, which the register info stands for in messages.
func (d *decoder) surface(info setting, t texture.Target) work.Surface {
	s := work.Surface{
		Image: t.Descriptor(), Width: max(t.Width>>t.Level, 1), Height: max(t.Height>>t.Level, 1),
		Layers: max(t.Last, t.First) - t.First + 1, Samples: 1 << t.SampleBits,
	}
	config, err := texture.ConfigOf(d.gpu)
	switch problem := texture.Check(texture.OpStore, texture.ShapeOf(config, s.Image), texture.Sampler{}); {
	case err != nil:
		d.unsupported("a target (%v) for which %v", info.id, err)
	case problem != texture.NoProblem:
		d.unsupported("a target (%v) that is %v", info.id, problem)
	case t.SampleBits != 0 && (t.Volume || t.MaxLevel != 0):
		d.unsupported("a target (%v) that has samples, and slices or levels too", info.id)
	case texture.LayoutOf(config, s.Image).Bytes > texture.MaxImageBytes:
		d.unsupported("a target (%v) of more than 4 GiB", info.id)
	}
	return s
}
