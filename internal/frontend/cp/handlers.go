package cp

import (
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/pm4"
)

// handler carries out one kind of packet, whose length has been checked.
type handler struct {
	run func(*queue, pm4.Packet) error
	// stateOnly: the packet sets registers or bases, so a Walk runs it too.
	stateOnly bool
	// fences: the packet waits for earlier work, or makes its results visible.
	fences bool
	// predicable: the packet starts work that the device can predicate.
	predicable bool
}

func action(run func(*queue, pm4.Packet) error) handler { return handler{run: run} }
func state(run func(*queue, pm4.Packet) error) handler  { return handler{run: run, stateOnly: true} }
func launch(run func(*queue, pm4.Packet) error) handler { return handler{run: run, predicable: true} }
func fence(h handler) handler                           { return handler{run: h.run, fences: true} }

// ignored is for packets about caches and timing. Every read here sees all earlier
// writes, so they have nothing to do.
var ignored = action(func(*queue, pm4.Packet) error { return nil })

// A packet that is missing here is refused by name.
var handlers = [256]handler{
	// registers.go
	pm4.ClearState:         state((*queue).clearState),
	pm4.SetConfigReg:       state(setRegisters(register.Config)),
	pm4.SetSHReg:           state(setRegisters(register.SH)),
	pm4.SetSHRegIndex:      state(setRegisters(register.SH)),
	pm4.SetContextReg:      state(setRegisters(register.Context)),
	pm4.SetContextRegIndex: state(setRegisters(register.Context)),
	pm4.SetUConfigReg:      state(setRegisters(register.UserConfig)),
	pm4.SetUConfigRegIndex: state(setRegisters(register.UserConfig)),
	pm4.ContextRegRMW:      state((*queue).contextRegRMW),
	pm4.RegRMW:             state((*queue).regRMW),
	pm4.SetBase:            state((*queue).setBase),

	// loads.go
	pm4.ContextControl:      state((*queue).contextControl),
	pm4.LoadConfigReg:       state(loadRanges(register.Config)),
	pm4.LoadSHReg:           state(loadRanges(register.SH)),
	pm4.LoadContextReg:      state(loadRanges(register.Context)),
	pm4.LoadUConfigReg:      state(loadRanges(register.UserConfig)),
	pm4.LoadSHRegIndex:      state(loadIndexed(register.SH)),
	pm4.LoadContextRegIndex: state(loadIndexed(register.Context)),
	pm4.LoadUConfigRegIndex: state(loadIndexed(register.UserConfig)),

	// flow.go, predicate.go
	pm4.IndirectBuffer: action((*queue).indirectBuffer),
	pm4.CondExec:       action((*queue).condExec),
	pm4.SetPredication: action((*queue).setPredication),

	// dispatch.go
	pm4.DispatchDirect:   launch((*queue).dispatchDirect),
	pm4.DispatchIndirect: launch((*queue).dispatchIndirect),

	// draw.go, indirect.go
	pm4.IndexBase:              state(copyBodyTo(register.CP_INDEX_BASE_ADDR)),
	pm4.IndexBufferSize:        state(copyBodyTo(register.VGT_DMA_MAX_SIZE)),
	pm4.IndexType:              state(copyBodyTo(register.VGT_INDEX_TYPE)),
	pm4.NumInstances:           state(copyBodyTo(register.VGT_NUM_INSTANCES)),
	pm4.DrawIndex2:             launch((*queue).drawIndex2),
	pm4.DrawIndexAuto:          launch((*queue).drawIndexAuto),
	pm4.DrawIndexOffset2:       launch((*queue).drawIndexOffset2),
	pm4.DrawIndirect:           launch(drawIndirect(pm4.DrawIndirect)),
	pm4.DrawIndirectMulti:      launch(drawIndirect(pm4.DrawIndirectMulti)),
	pm4.DrawIndexIndirect:      launch(drawIndirect(pm4.DrawIndexIndirect)),
	pm4.DrawIndexIndirectMulti: launch(drawIndirect(pm4.DrawIndexIndirectMulti)),

	// mesh.go, task.go
	pm4.DispatchMeshIndirectMulti:        action((*queue).drawMeshesIndirectly),
	pm4.DispatchTaskStateInit:            state((*queue).nameTaskRing),
	pm4.DispatchTaskMeshDirectACE:        action((*queue).dispatchTasks),
	pm4.DispatchTaskMeshIndirectMultiACE: action((*queue).dispatchTasksIndirectly),
	pm4.DispatchTaskMeshGfx:              action((*queue).drawTasked),

	// agc.go
	pm4.DrawIndexMultiInstanced: action((*queue).drawMultiInstanced),
	pm4.GetLODStats:             action((*queue).getLODStats),

	// streamout.go
	pm4.StreamOutBufferUpdate: action((*queue).updateStreamOffset),

	// dma.go, transfer.go, atomic.go
	pm4.DMAData:   action((*queue).dmaData),
	pm4.WriteData: action((*queue).writeData),
	pm4.CopyData:  action((*queue).copyData),
	pm4.CondWrite: action((*queue).condWrite),
	pm4.AtomicMem: action((*queue).atomicMem),

	// wait.go
	pm4.WaitRegMem:   fence(action(waitFor(pm4.WaitRegMem, 4))),
	pm4.WaitRegMem64: fence(action(waitFor(pm4.WaitRegMem64, 8))),
	pm4.MemSemaphore: fence(action((*queue).memSemaphore)),
	pm4.Rewind:       action((*queue).rewind),
	pm4.PFPSyncME:    action((*queue).syncPrefetch),

	// event.go
	pm4.EventWrite:    action((*queue).eventWrite),
	pm4.EventWriteEOP: fence(action(signalFence(pm4.EventWriteEOP))),
	pm4.ReleaseMem:    fence(action(signalFence(pm4.ReleaseMem))),

	pm4.NOP:                 ignored,
	pm4.AcquireMem:          fence(ignored),
	pm4.SurfaceSync:         fence(ignored),
	pm4.PreambleCntl:        ignored,
	pm4.PrimeUTCL2:          ignored,
	pm4.SwitchBuffer:        ignored,
	pm4.WaitForWriteConfirm: ignored,
	pm4.HDPFlush:            ignored,
	pm4.InvalidateTLBs:      ignored,
}

// causeOf returns why a packet reads memory.
func causeOf(op pm4.Opcode) backend.Cause {
	switch op {
	case pm4.DispatchIndirect, pm4.DrawIndirect, pm4.DrawIndirectMulti, pm4.DrawIndexIndirect, pm4.DrawIndexIndirectMulti,
		pm4.DispatchMeshIndirectMulti, pm4.DispatchTaskMeshGfx, pm4.DispatchTaskMeshDirectACE, pm4.DispatchTaskMeshIndirectMultiACE:
		return backend.ForIndirect
	case pm4.SetPredication:
		return backend.ForQuery
	}
	return backend.ForPacket
}

// field finds a packet's field by a name in the source. It panics if there is none.
func field(op pm4.Opcode, name string) pm4.Field {
	f, ok := op.Field(name)
	if !ok {
		panic(op.String() + " has no field " + name)
	}
	return f
}
