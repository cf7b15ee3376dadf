package gospv_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

const (
	groupLanes  = 64
	deviceLanes = 16 * groupLanes
)

// tracer is trace, in a module.
type tracer struct{ digest spv.ID }

func (d tracer) note(f *spv.Function, address spv.ID, bytes uint32, value spv.ID) spv.ID {
	m := f.Module
	u32, factor := m.Int(32), m.U32(noiseFactor)
	op := func(op spv.Op, operands ...spv.ID) spv.ID { return f.Op(op, u32, operands...) }
	fold := func(x spv.ID, by uint32) spv.ID {
		return op(spv.OpBitwiseXor, x, op(spv.OpShiftRightLogical, x, m.U32(by)))
	}
	high := op(spv.OpUConvert, f.Op(spv.OpShiftRightLogical, m.Int(64), address, m.U32(32)))
	noise := op(spv.OpIMul, op(spv.OpIAdd, op(spv.OpIAdd, op(spv.OpUConvert, address), high), m.U32(bytes)), factor)
	noise = op(spv.OpIMul, fold(noise, 15), factor)
	f.Do(spv.OpStore, d.digest, op(spv.OpIAdd, op(spv.OpIMul, op(spv.OpBitwiseXor, op(spv.OpLoad, d.digest), value), factor), noise))
	return fold(noise, 16)
}

func (d tracer) Load32(f *spv.Function, payload, address spv.ID) spv.ID {
	return d.note(f, f.Op(spv.OpIAdd, f.Module.Int(64), payload, address), 0, f.Module.U32(0))
}

func (d tracer) Unbound(f *spv.Function, payload, address spv.ID) spv.ID {
	m := f.Module
	noise := d.note(f, f.Op(spv.OpIAdd, m.Int(64), payload, address), 3, m.U32(0))
	return f.Op(spv.OpIEqual, m.Bool(), f.Op(spv.OpBitwiseAnd, m.Int(32), noise, m.U32(7)), m.U32(0))
}

func (d tracer) Store(f *spv.Function, bytes int, payload, address, value spv.ID) {
	d.note(f, f.Op(spv.OpIAdd, f.Module.Int(64), payload, address), uint32(bytes), value)
}

// rowSize is how many 64-bit cells a lane has: arguments, results and a trace.
func (t trial) rowSize() int { return len(t.Params) + len(t.Results) + 1 }

type module struct{ code, tables []uint32 }

// module has each invocation call the built-in on its row of the data.
func (t trial) module() (module, error) {
	m := spv.New()
	f := m.Function(m.Void())
	m.EntryPoint(spv.ExecutionModelGLCompute, f, "main")
	m.ExecutionMode(f, spv.ExecutionModeLocalSize, groupLanes, 1, 1)
	u32, u64 := m.Int(32), m.Int(64)
	params := m.Global(spv.StorageClassUniform, m.Block(spv.Member{Type: u64, Offset: 4 * vulkan.ParamData}))
	m.Decorate(params, spv.DecorationDescriptorSet, 0)
	m.Decorate(params, spv.DecorationBinding, abi.ParameterBinding)
	invocation := m.Global(spv.StorageClassInput, m.Vector(u32, 3))
	m.Decorate(invocation, spv.DecorationBuiltIn, uint32(spv.BuiltInGlobalInvocationId))

	lane := f.Op(spv.OpCompositeExtract, u32, f.Op(spv.OpLoad, m.Vector(u32, 3), invocation), 0)
	data := func(f *spv.Function) spv.ID {
		return f.Op(spv.OpLoad, u64, f.Op(spv.OpAccessChain, m.Pointer(spv.StorageClassUniform, u64), params, m.U32(0)))
	}
	row := f.Op(spv.OpIAdd, u64, data(f), f.Op(spv.OpUConvert, u64, f.Op(spv.OpIMul, u32, lane, m.U32(uint32(8*t.rowSize())))))
	types := [...]spv.ID{builtin.Bool: u32, builtin.Word: u32, builtin.Long: u64}
	cell := func(i int, kind builtin.Kind) spv.ID {
		return f.Op(spv.OpConvertUToPtr, m.Pointer(spv.StorageClassPhysicalStorageBuffer, types[kind]), f.Op(spv.OpIAdd, u64, row, m.U64(uint64(8*i))))
	}
	const aligned = spv.ID(spv.MemoryAccessAligned)

	args := t.values()
	for i, kind := range t.Params {
		if !t.knows(i) {
			args[i].ID = f.Op(spv.OpLoad, types[kind], cell(i, kind), aligned, 8)
			if kind == builtin.Bool {
				args[i].ID = f.Op(spv.OpINotEqual, m.Bool(), args[i].ID, m.U32(0))
			}
		}
	}
	memory := tracer{m.Global(spv.StorageClassPrivate, u32, m.U32(0))}
	compiler := gospv.New(m)
	compiler.PlaceTables(func(f *spv.Function) spv.ID {
		return f.Op(spv.OpIAdd, u64, data(f), m.U64(uint64(8*t.rowSize()*len(t.lanes))))
	})
	results, err := compiler.Call(f, t.Function, memory, m.U64(0), args)
	if err != nil {
		return module{}, err
	}
	results = append(results, gospv.Value{ID: f.Op(spv.OpLoad, u32, memory.digest)})
	for i, kind := range append(slices.Clip(t.Results), builtin.Word) {
		id := results[i].ID
		if kind == builtin.Bool {
			id = f.Op(spv.OpSelect, u32, id, m.U32(1), m.U32(0))
		}
		f.Do(spv.OpStore, cell(len(t.Params)+i, kind), id, aligned, 8)
	}
	f.Return()
	return module{m.Words(), compiler.Tables()}, nil
}

func bytesOf[T uint32 | uint64](t testing.TB, values []T) []byte {
	data, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// forDeviceTrials tries each built-in with nothing known, and as a translation would.
func forDeviceTrials(t *testing.T, lanes int, test func(t *testing.T, try trial, module module)) {
	for i, r := range allBuiltins {
		t.Run(r.Name, func(t *testing.T) {
			random, specialised := rand.New(rand.NewPCG(2, uint64(i))), 1
			if r.Package == "texture" && r.Effect != builtin.Pure || r.Package == "tessellator" {
				specialised = 4
			}
			first := 0
			if r.Package == "softfloat" && *rounds == 1 && i%4 != 0 {
				first = 1 // a mode that is not known only adds selects
			}
			for n := first; n <= specialised**rounds && !t.Failed(); n++ {
				try := newTrial(r, min(n, 1)*knownParameters(r), lanes, random)
				module, err := try.module()
				if err != nil {
					t.Fatal(err)
				}
				test(t, try, module)
			}
		})
	}
}

func TestModulesAreValid(t *testing.T) {
	validator := testenv.Tool(t, "spirv-val")
	forDeviceTrials(t, 1, func(t *testing.T, _ trial, module module) {
		command := exec.Command(validator, "--target-env", "vulkan1.2", "-")
		command.Stdin = bytes.NewReader(bytesOf(t, module.code))
		if complaint, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s(%v)", complaint, err)
		}
	})
}

func openDevice(t testing.TB) *vulkan.Backend {
	device, err := vulkan.New(new(memory.Space), backend.Options{}, -1)
	if errors.Is(err, vulkan.ErrNoDevice) {
		testenv.Missing(t, err.Error())
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := device.Finish(); err != nil {
			t.Error(err)
		}
		device.Close()
	})
	return device
}

// runOn returns the lanes' rows as the device leaves them.
func (t trial) runOn(test testing.TB, device *vulkan.Backend, module module) []uint64 {
	rows := make([]uint64, len(t.lanes)*t.rowSize())
	for lane, args := range t.lanes {
		copy(rows[lane*t.rowSize():], args)
	}
	data := append(bytesOf(test, rows), bytesOf(test, module.tables)...)
	if err := device.RunModule(test.Context(), module.code, data, uint32(len(t.lanes)/groupLanes)); err != nil {
		test.Fatal(err)
	}
	if _, err := binary.Decode(data, binary.LittleEndian, rows); err != nil {
		test.Fatal(err)
	}
	return rows
}

func TestDevicesAgreeWithGo(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		device := openDevice(t)
		offered, err := vulkan.Devices()
		if err != nil {
			t.Fatal(err)
		}
		fuses := slices.ContainsFunc(offered, func(d vulkan.DeviceInfo) bool { return d.Host.F32.FusedFMA })
		forDeviceTrials(t, deviceLanes, func(t *testing.T, try trial, module module) {
			if strings.HasPrefix(try.Name, "Fused") && !fuses {
				t.Skip("only a device with a fused multiply-add is given this built-in")
			}
			rows := try.runOn(t, device, module)
			try.check(t, sameFor(try.Function), func(lane int) []uint64 {
				return rows[lane*try.rowSize():][len(try.Params):try.rowSize()]
			})
		})
	})
}
