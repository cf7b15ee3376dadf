package spirv

import (
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/arena"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
)

// bindings are the module's variables.
type bindings struct {
	parameters, control spv.ID
	builtIns            map[spv.BuiltIn]spv.ID
	// An invocation keeps its first stop in these, and publishes it at its end.
	// That costs a few selects at each site, and no branch.
	stopSite, stopValue spv.ID
	// The sites of each instruction form a list, which starts at its latest.
	latestSite  arena.Map[uint32]
	earlierSite []uint32
}

// The members of the control block.
const (
	stopRecordMember = iota
	mappingTableMember
)

func (e *emitter) declareBindings(parameterWords uint32) {
	m := e.m
	bind := func(class spv.StorageClass, binding uint32, members ...spv.Member) spv.ID {
		variable := m.Global(class, m.Block(members...))
		m.Decorate(variable, spv.DecorationDescriptorSet, 0)
		m.Decorate(variable, spv.DecorationBinding, binding)
		return variable
	}
	e.parameters = bind(spv.StorageClassUniform, abi.ParameterBinding,
		spv.Member{Type: m.StridedArray(m.Vector(e.u32, 4), int(parameterWords+3)/4, 16)})
	e.control = bind(spv.StorageClassStorageBuffer, abi.ControlBinding,
		spv.Member{Type: m.StridedArray(e.u32, int(e.Host.RecordWords()), 4)},
		spv.Member{Type: m.StridedArray(m.Vector(e.u64, 4), 0, 4*abi.MappingWords), Offset: 4 * e.Host.RecordWords()})
	e.stopSite = m.Global(spv.StorageClassPrivate, e.u32, e.word(0))
	e.stopValue = m.Global(spv.StorageClassPrivate, e.u64, m.U64(0))
	guess := len(e.Nodes) / 12
	e.result.Sites, e.earlierSite = arena.Room[Site](e.Arena, guess), arena.Room[uint32](e.Arena, guess)
	e.builtIns = map[spv.BuiltIn]spv.ID{}
	e.latestSite.Reserve(e.Arena, guess)
}

func (e *emitter) builtIn(which spv.BuiltIn, t spv.ID) spv.ID {
	if e.builtIns[which] == 0 {
		e.builtIns[which] = e.m.Global(spv.StorageClassInput, t)
		e.m.Decorate(e.builtIns[which], spv.DecorationBuiltIn, uint32(which))
		if e.Stage != nil && e.Stage.Model() == spv.ExecutionModelFragment {
			e.m.Decorate(e.builtIns[which], spv.DecorationFlat)
		}
	}
	return e.f.Op(spv.OpLoad, t, e.builtIns[which])
}

func (e *emitter) chain(class spv.StorageClass, t spv.ID, path ...spv.ID) spv.ID {
	return e.f.Op(spv.OpAccessChain, e.m.Pointer(class, t), path...)
}

func (e *emitter) parameter(index uint32) spv.ID {
	return e.f.Once(spv.OpLoad, e.u32, e.parameters, spv.ID(index), func() spv.ID {
		return e.op(spv.OpLoad, e.chain(spv.StorageClassUniform, e.u32, e.parameters, e.word(0), e.word(index/4), e.word(index%4)))
	})
}

func (e *emitter) typedParameter(t ir.Type, index uint32) spv.ID {
	switch word := e.parameter(index); t {
	case ir.Bool:
		return e.nonZero(word)
	case ir.I64:
		return e.pack(word, e.parameter(index+1))
	default:
		return word
	}
}

func (e *emitter) stopWord(index uint32) spv.ID {
	word := e.word(index)
	if e.Host.OwnStopRecords {
		word = e.op(spv.OpIAdd, e.op(spv.OpIMul, e.parameter(abi.ParamSerial), e.word(abi.MappingTable)), word)
	}
	return e.chain(spv.StorageClassStorageBuffer, e.u32, e.control, e.word(stopRecordMember), word)
}

// site returns the number that stands for a problem in the stop record.
func (e *emitter) site(at ir.Offset, p ir.Problem) spv.ID {
	latest := e.latestSite.At(e.Arena, uint64(uint32(at)))
	for site := *latest; site != 0; site = e.earlierSite[site-1] {
		if e.result.Sites[site-1].Problem == p {
			return e.word(site)
		}
	}
	e.result.Sites, e.earlierSite = arena.Append(e.Arena, e.result.Sites, Site{at, p}), arena.Append(e.Arena, e.earlierSite, *latest)
	*latest = uint32(len(e.result.Sites))
	return e.word(*latest)
}

func (e *emitter) stop(cond, site, value spv.ID) {
	if cond == e.m.Truth(false) {
		return
	}
	note := e.helper(helperKey{purpose: notesStop}, e.void, []spv.ID{e.boolean, e.u32, e.u64}, func(args []spv.ID) spv.ID {
		cond, site, value := args[0], args[1], args[2]
		earlier := e.op(spv.OpLoad, e.stopSite)
		first := e.and(cond, e.test(spv.OpIEqual, earlier, e.word(0)))
		e.f.Do(spv.OpStore, e.stopSite, e.choose(e.u32, first, site, earlier))
		e.f.Do(spv.OpStore, e.stopValue, e.choose(e.u64, first, value, e.long(spv.OpLoad, e.stopValue)))
		return 0
	})
	e.f.Call(e.void, note, cond, site, value)
}

// hasStopped reports whether this invocation has a stop, or any has published one.
func (e *emitter) hasStopped() spv.ID {
	published := e.op(spv.OpAtomicLoad, e.stopWord(abi.StopSite), e.word(uint32(spv.ScopeDevice)), e.word(0))
	return e.nonZero(e.op(spv.OpBitwiseOr, published, e.op(spv.OpLoad, e.stopSite)))
}

// shareStopInQuad gives an invocation with no stop that of another, since a host drops what a helper stores.
func (e *emitter) shareStopInQuad() {
	for _, across := range []uint32{1, 2} {
		theirs := func(x spv.ID) spv.ID {
			return e.subgroup(spv.OpGroupNonUniformShuffle, e.u32, x, e.op(spv.OpBitwiseXor, e.invocation(), e.word(across)))
		}
		site, value := theirs(e.op(spv.OpLoad, e.stopSite)), e.long(spv.OpLoad, e.stopValue)
		e.stop(e.nonZero(site), site, e.pack(theirs(e.low(value)), theirs(e.high(value))))
	}
}

func (e *emitter) publishStop() {
	if len(e.result.Sites) == 0 {
		return
	}
	f, site := e.f, e.op(spv.OpLoad, e.stopSite)
	f.If(e.nonZero(site), func() {
		earlier := e.op(spv.OpAtomicCompareExchange, e.stopWord(abi.StopSite), e.word(uint32(spv.ScopeDevice)), e.word(0), e.word(0), site, e.word(0))
		f.If(e.test(spv.OpIEqual, earlier, e.word(0)), func() {
			value := e.long(spv.OpLoad, e.stopValue)
			f.Do(spv.OpStore, e.stopWord(abi.StopSerial), e.parameter(abi.ParamSerial))
			f.Do(spv.OpStore, e.stopWord(abi.StopValue), e.low(value))
			f.Do(spv.OpStore, e.stopWord(abi.StopValue+1), e.high(value))
		}, nil)
	}, nil)
}
