package vulkan

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
)

// The parameters of stampModule.
const (
	stampTarget   = abi.ParamHeaderWords // two words
	stampStrides  = stampTarget + 2      // three words
	stampAddend   = stampStrides + 3
	stampTurns    = stampAddend + 1
	stampSite     = stampTurns + 1
	stampLDSBytes = stampSite + 1
	stampWords    = stampLDSBytes + 1
)

// stampModule has each group replace its word w by 3w + addend, which shows
// every dispatch and their order. The word passes through the end of the
// group's LDS, if it has any. The module also loops, and stops, as asked.
func stampModule(invocations uint32) []uint32 {
	m := spv.New()
	f := m.Function(m.Void())
	m.EntryPoint(spv.ExecutionModelGLCompute, f, "main")
	m.ExecutionMode(f, spv.ExecutionModeLocalSize, invocations, 1, 1)
	u32, u64, zero := m.Int(32), m.Int(64), m.U32(0)

	bind := func(class spv.StorageClass, binding, words uint32) func(word uint32) spv.ID {
		members := make([]spv.Member, words)
		for i := range members {
			members[i] = spv.Member{Type: u32, Offset: uint32(4 * i)}
		}
		block := m.Global(class, m.Block(members...))
		m.Decorate(block, spv.DecorationDescriptorSet, 0)
		m.Decorate(block, spv.DecorationBinding, binding)
		return func(word uint32) spv.ID { return f.Op(spv.OpAccessChain, m.Pointer(class, u32), block, m.U32(word)) }
	}
	params := bind(spv.StorageClassUniform, abi.ParameterBinding, stampWords)
	control := bind(spv.StorageClassStorageBuffer, abi.ControlBinding, abi.SpanTable)
	param := func(word uint32) spv.ID { return f.Op(spv.OpLoad, u32, params(word)) }
	builtIn := func(b spv.BuiltIn) func(axis uint32) spv.ID {
		v := m.Global(spv.StorageClassInput, m.Vector(u32, 3))
		m.Decorate(v, spv.DecorationBuiltIn, uint32(b))
		return func(axis uint32) spv.ID {
			return f.Op(spv.OpCompositeExtract, u32, f.Op(spv.OpLoad, m.Vector(u32, 3), v), spv.ID(axis))
		}
	}
	group, groups, local := builtIn(spv.BuiltInWorkgroupId), builtIn(spv.BuiltInNumWorkgroups), builtIn(spv.BuiltInLocalInvocationId)
	add := func(a, b spv.ID) spv.ID { return f.Op(spv.OpIAdd, u32, a, b) }
	mad := func(a, b, c spv.ID) spv.ID { return add(f.Op(spv.OpIMul, u32, a, b), c) }
	same := func(a, b spv.ID) spv.ID { return f.Op(spv.OpIEqual, m.Bool(), a, b) }
	unless := func(condition spv.ID, body func()) { f.If(f.Op(spv.OpLogicalNot, m.Bool(), condition), body, nil) }
	pointer := func(base uint32, offset spv.ID) spv.ID {
		address := f.Op(spv.OpBitcast, u64, f.Op(spv.OpCompositeConstruct, m.Vector(u32, 2), param(base), param(base+1)))
		address = f.Op(spv.OpIAdd, u64, address, f.Op(spv.OpUConvert, u64, offset))
		return f.Op(spv.OpConvertUToPtr, m.Pointer(spv.StorageClassPhysicalStorageBuffer, u32), address)
	}
	const access = spv.ID(spv.MemoryAccessAligned | spv.MemoryAccessVolatile)

	f.If(same(local(0), zero), func() {
		offset := zero
		for axis := range uint32(3) {
			offset = mad(add(group(axis), param(abi.ParamFirstGroup+axis)), param(stampStrides+axis), offset)
		}
		word := pointer(stampTarget, offset)
		f.Do(spv.OpStore, word, mad(f.Op(spv.OpLoad, u32, word, access, 4), m.U32(3), param(stampAddend)), access, 4)

		unless(same(param(stampLDSBytes), zero), func() {
			flat := mad(mad(group(2), groups(1), group(1)), groups(0), group(0))
			last := pointer(abi.ParamLDS, mad(add(flat, m.U32(1)), param(stampLDSBytes), m.U32(1<<32-4)))
			f.Do(spv.OpStore, last, f.Op(spv.OpLoad, u32, word, access, 4), access, 4)
			f.Do(spv.OpStore, word, f.Op(spv.OpLoad, u32, last, access, 4), access, 4)
		})

		l := f.Loop([]spv.ID{u32}, []spv.ID{zero})
		l.While(f.Op(spv.OpULessThan, m.Bool(), l.Values[0], param(stampTurns)))
		l.End(add(l.Values[0], m.U32(1)))
		unless(same(l.Values[0], param(stampTurns)), func() { f.Do(spv.OpStore, control(abi.StopLoopCut), m.U32(1)) })

		unless(same(param(stampSite), zero), func() {
			old := f.Op(spv.OpAtomicCompareExchange, u32, control(abi.StopSite), m.U32(uint32(spv.ScopeDevice)), zero, zero, param(stampSite), zero)
			f.If(same(old, zero), func() {
				f.Do(spv.OpStore, control(abi.StopSerial), param(abi.ParamSerial))
				f.Do(spv.OpStore, control(abi.StopValue), param(abi.ParamBudget))
				f.Do(spv.OpStore, control(abi.StopValue+1), param(abi.ParamTwo))
			}, nil)
		})
	}, nil)
	f.Return()
	return m.Words()
}

// rig is a Backend that runs stampModule.
type rig struct {
	testing.TB
	*Backend
	space    memory.Space
	pipeline *pipeline
	params   [stampWords]uint32
}

func newRig(t testing.TB, o backend.Options) *rig {
	r := &rig{TB: t}
	var err error
	r.Backend, err = New(&r.space, o, -1)
	if errors.Is(err, ErrNoDevice) || errors.Is(err, errNoLayer) {
		testenv.Missing(t, err.Error())
	}
	r.must(err)
	t.Cleanup(func() {
		r.Close()
		// The layer also speaks of what outlives the device.
		r.must(r.queue.instance.complaints())
	})
	r.pipeline, err = r.queue.compile(stampModule(r.queue.host.Subgroup))
	r.must(err)
	r.pipeline.stop = func(site uint32, value uint64, origin stop.Place) error {
		return &stop.Fault{What: fmt.Sprint("site ", site), Address: value, Place: origin}
	}
	return r
}

func validatedRig(t *testing.T) *rig {
	t.Setenv("WAVELIFT_VALIDATE", "1")
	return newRig(t, backend.Options{Budget: 5*abi.BudgetUnit + 1})
}

// bothWays tests with the device's memory as it is, and as if the host could
// not reach it.
func bothWays(t *testing.T, test func(r *rig)) {
	for _, name := range []string{"native", "staged"} {
		t.Run(name, func(t *testing.T) {
			r := validatedRig(t)
			r.queue.unified = r.queue.unified && name == "native"
			test(r)
		})
	}
}

func (r *rig) must(err error) {
	if err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

// mapWords maps n words, each of which starts as its index.
func (r *rig) mapWords(at memory.Address, n int) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = uint32(i)
	}
	_, err := r.space.Map(at, bytesOf(words))
	r.must(err)
	return words
}

// stamp is a dispatch of stampModule.
type stamp struct {
	at                  memory.Address
	first, groups       [3]uint32 // by default, one group
	addend, turns, site uint32
	anywhere            bool
	packet              string
}

func (r *rig) try(ctx context.Context, s stamp) error {
	d := work.Dispatch{Program: work.Program{Name: "stamp"}, First: s.first, Origin: stop.Place{Packet: s.packet}}
	if err := r.admit(ctx, &d); err != nil {
		return r.report(err)
	}
	span, ok := r.mirror.Span(s.at)
	if !ok {
		r.Fatalf("no span holds %v", s.at)
	}
	target := span.Device + uint64(s.at-span.Start)
	r.params = [stampWords]uint32{stampTarget: uint32(target), uint32(target >> 32),
		stampAddend: s.addend, stampTurns: s.turns, stampSite: s.site, stampLDSBytes: r.pipeline.ldsBuffer}
	size := uint32(4)
	for axis := range d.Groups {
		d.Groups[axis] = max(s.groups[axis], 1)
		r.params[stampStrides+axis] = size
		size *= d.First[axis] + d.Groups[axis]
	}
	writes := memory.Range{Start: s.at, Size: uint64(size)}
	if s.anywhere {
		writes = memory.All
	}
	r.pipeline.loops = s.turns > 0
	return r.report(r.run(ctx, &d, r.pipeline, r.params[:], []memory.Range{writes}))
}

func (r *rig) stamp(s stamp) {
	r.Helper()
	r.must(r.try(context.Background(), s))
}

// expect pulls a word and checks it.
func (r *rig) expect(at memory.Address, want uint32) {
	r.Helper()
	var word [1]uint32
	r.must(r.Pull(memory.Range{Start: at, Size: 4}))
	r.must(r.space.Read(at, bytesOf(word[:])))
	if word[0] != want {
		r.Fatalf("the word at %v is %d, want %d", at, word[0], want)
	}
}

// write changes a word as the command processor would.
func (r *rig) write(at memory.Address, value uint32) {
	word := memory.Range{Start: at, Size: 4}
	r.must(r.Pull(word))
	r.must(r.space.Write(at, bytesOf([]uint32{value})))
	r.Changed(word)
}
