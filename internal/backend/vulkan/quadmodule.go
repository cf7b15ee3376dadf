package vulkan

import (
	"slices"

	"github.com/wavelift/wavelift/internal/builtin/routine"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

const quadGroup = 64 // entries of one row

// quadKind is what the module that fills a table is specialised on.
type quadKind struct {
	shape   texture.Shape
	sampler texture.Sampler
}

func (qs *quads) filler(q *queue, kind quadKind) (c compiled, err error) {
	if c, ok := qs.fillers[kind]; ok {
		return c, nil
	}
	code, tables, err := quadModule(kind)
	if err != nil {
		return c, err
	}
	if c.pipeline, err = q.compile(code); err != nil {
		return c, err
	}
	if c.tables, err = q.constantBuffer(tables); err != nil {
		return c, err
	}
	if qs.fillers == nil {
		qs.fillers = map[quadKind]compiled{}
	}
	qs.fillers[kind] = c
	return c, nil
}

// quadParams gives each of the routine's other arguments two words.
func (c compiled) quadParams(layout texture.Layout, table uint64) []uint32 {
	params := make([]uint32, abi.ParamHeaderWords)
	c.passTables(params)
	for _, value := range append(layout.Scalars(), table) {
		params = append(params, uint32(value), uint32(value>>32))
	}
	return params
}

// quadModule calls texture.StoreQuad with the invocation's id.
func quadModule(kind quadKind) (code, tables []uint32, err error) {
	m := spv.New()
	f := m.Function(m.Void())
	m.EntryPoint(spv.ExecutionModelGLCompute, f, "main")
	m.ExecutionMode(f, spv.ExecutionModeLocalSize, quadGroup, 1, 1)
	u32, u64 := m.Int(32), m.Int(64)
	params := m.Global(spv.StorageClassUniform, m.Block(spv.Member{Type: m.StridedArray(m.Vector(u64, 2), abi.MaxParameterBytes/16, 16)}))
	m.Decorate(params, spv.DecorationDescriptorSet, 0)
	m.Decorate(params, spv.DecorationBinding, abi.ParameterBinding)
	param := func(f *spv.Function, word uint32) spv.ID {
		return f.Op(spv.OpLoad, u64, f.Op(spv.OpAccessChain, m.Pointer(spv.StorageClassUniform, u64), params, m.U32(0), m.U32(word/4), m.U32(word/2%2)))
	}
	invocation := m.Global(spv.StorageClassInput, m.Vector(u32, 3))
	m.Decorate(invocation, spv.DecorationBuiltIn, uint32(spv.BuiltInGlobalInvocationId))

	var args []gospv.Value
	for _, fact := range slices.Concat([]uint32{kind.shape.Texel, kind.shape.Form}, kind.sampler[:]) {
		args = append(args, gospv.Value{Known: true, Bits: uint64(fact)})
	}
	r := texture.StoreQuadRoutine
	for i, width := range r.Params[len(args) : len(r.Params)-2] {
		id := param(f, abi.ParamHeaderWords+2*uint32(i))
		if width == routine.Word {
			id = f.Op(spv.OpUConvert, u32, id)
		}
		args = append(args, gospv.Value{ID: id})
	}
	for axis := range spv.ID(2) {
		args = append(args, gospv.Value{ID: f.Op(spv.OpCompositeExtract, u32, f.Op(spv.OpLoad, m.Vector(u32, 3), invocation), axis)})
	}
	compiler := gospv.New(m)
	compiler.PlaceTables(func(f *spv.Function) spv.ID { return param(f, abi.ParamTables) })
	if _, err := compiler.Call(f, r, deviceWords{}, m.U64(0), args); err != nil {
		return nil, nil, err
	}
	f.Return()
	return m.Words(), compiler.Tables(), nil
}

// deviceWords serves a routine that has device addresses, and stores whole words.
type deviceWords struct{}

func (deviceWords) at(f *spv.Function, address spv.ID) spv.ID {
	return f.Op(spv.OpConvertUToPtr, f.Module.Pointer(spv.StorageClassPhysicalStorageBuffer, f.Module.Int(32)), address)
}

func (w deviceWords) Load32(f *spv.Function, _, address spv.ID) spv.ID {
	return f.Op(spv.OpLoad, f.Module.Int(32), w.at(f, address), spv.ID(spv.MemoryAccessAligned), 4)
}

func (w deviceWords) Store(f *spv.Function, _ int, _, address, value spv.ID) {
	f.Do(spv.OpStore, w.at(f, address), value, spv.ID(spv.MemoryAccessAligned), 4)
}
