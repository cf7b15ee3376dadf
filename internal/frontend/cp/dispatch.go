package cp

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// Each of the first three is followed by its Y and Z.
var (
	dimX        = register.Named("COMPUTE_DIM_X")
	startX      = register.Named("COMPUTE_START_X")
	numThreadX  = register.Named("COMPUTE_NUM_THREAD_X")
	initiator   = register.Named("COMPUTE_DISPATCH_INITIATOR")
	programLo   = register.Named("COMPUTE_PGM_LO")
	programHi   = register.Named("COMPUTE_PGM_HI")
	rsrc1       = register.Named("COMPUTE_PGM_RSRC1")
	rsrc2       = register.Named("COMPUTE_PGM_RSRC2")
	rsrc3       = register.Named("COMPUTE_PGM_RSRC3")
	tmpRing     = register.Named("COMPUTE_TMPRING_SIZE")
	borderTable = register.Named("TA_CS_BC_BASE_ADDR") // followed by its _HI
	userData0   = register.Named("COMPUTE_USER_DATA_0")

	shaderEnabled    = initiator.Field("COMPUTE_SHADER_EN")
	orderedAppend    = initiator.Field("ORDERED_APPEND_ENBL")
	partialGroups    = initiator.Field("PARTIAL_TG_EN")
	startAtZero      = initiator.Field("FORCE_START_AT_000")
	threadDimensions = initiator.Field("USE_THREAD_DIMENSIONS")
	wave32           = initiator.Field("CS_W32_EN")
	fullThreads      = numThreadX.Field("NUM_THREAD_FULL")
	partialThreads   = numThreadX.Field("NUM_THREAD_PARTIAL")
	vgprBlocks       = rsrc1.Field("VGPRS")
	scratchEnabled   = rsrc2.Field("SCRATCH_EN")
	userSGPRs        = rsrc2.Field("USER_SGPR")
	groupIDEnabled   = [3]register.Field{rsrc2.Field("TGID_X_EN"), rsrc2.Field("TGID_Y_EN"), rsrc2.Field("TGID_Z_EN")}
	groupInfoEnabled = rsrc2.Field("TG_SIZE_EN")
	lastThreadID     = rsrc2.Field("TIDIG_COMP_CNT")
	ldsBlocks        = rsrc2.Field("LDS_SIZE")
	sharedVGPRBlocks = rsrc3.Field("SHARED_VGPR_CNT")
	scratchBlocks    = tmpRing.Field("WAVESIZE")
)

const (
	computeUserData   = 16 // registers
	ldsBlockBytes     = 512
	scratchBlockBytes = 1024 // for each wave
	vgprBlockDwords   = 256  // over all lanes of a wave
	sharedVGPRBlock   = 8
)

// unsupportedState has the bits that change a result and are not carried out,
// together with those that have no known meaning.
var unsupportedState = [...]unsupportedBits{
	unsupported(initiator, "RESTORE"),
	unsupported(rsrc1, "PRIV"),
	unsupported(rsrc2, "TRAP_PRESENT", "EXCP_EN", "EXCP_EN_MSB"),
	unsupported(rsrc3),
}

type unsupportedBits struct {
	id   register.ID
	mask uint32
}

func unsupported(id register.ID, names ...string) unsupportedBits {
	mask := ^uint32(0)
	for _, f := range id.Fields() {
		mask &^= f.Mask()
	}
	for _, name := range names {
		f := id.Field(name)
		mask |= f.Mask()
	}
	return unsupportedBits{id, mask}
}

func (q *queue) dispatchDirect(p pm4.Packet) error {
	copy(q.registers[dimX:dimX+3], p.Body())
	return q.writeRegister(initiator, p.Body()[3])
}

var (
	argumentsOffset  = field(pm4.DispatchIndirect, "DATA_OFFSET")
	argumentsAddress = field(pm4.DispatchIndirect, "ADDRESS")
)

func (q *queue) dispatchIndirect(p pm4.Packet) error {
	at := argumentsAddress.Of(p)
	if graphicsForm := len(p.Body()) == 2; graphicsForm {
		// The console's library does not mark its packets as compute ones.
		at = cmp.Or(q.bases.dispatchArguments, q.bases.drawArguments) + argumentsOffset.Of(p)
	}
	arguments, err := q.load(memorySpace.at(at), 12)
	if err != nil {
		return err
	}
	for axis := range register.ID(3) {
		q.registers[dimX+axis] = binary.LittleEndian.Uint32(arguments[4*axis:])
	}
	return q.writeRegister(initiator, p[len(p)-1])
}

// launch starts the dispatch that the registers describe.
func (q *queue) launch() error {
	r, d := &q.registers, &q.dispatch
	if !shaderEnabled.IsSet(r[initiator]) || r.gridIsEmpty() {
		return nil
	}
	*d = work.Dispatch{Program: work.Program{Entry: r.ComputeProgram()}, State: r.computeState(), Origin: q.place}
	d.State.GPU, d.State.InOrder = q.gpu, orderedAppend.IsSet(r[initiator])
	copy(d.UserData[:], r.ComputeUserData())
	if err := q.checkState(&d.State); err != nil {
		return err
	}
	last, err := q.layOutGrid(d)
	if err != nil {
		return err
	}

	items := float64(d.Groups[0]) * float64(d.Groups[1]) * float64(d.Groups[2]) * float64(d.State.GroupSize())
	q.spent += dispatchCost + uint64(min(items/itemsPerCost, 1<<40))
	q.progress.writes++
	q.progress.rewrites++
	if last == [3]uint32{} {
		return q.machine.Record(q.ctx, d)
	}
	for _, *d = range d.Split(last) {
		if err := q.machine.Record(q.ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// ComputeProgram returns the address at which a dispatch starts.
func (r *Registers) ComputeProgram() memory.Address {
	return memory.Cut(uint64(r[programHi])<<40 | uint64(r[programLo])<<8)
}

// ComputeUserData returns what a dispatch finds in its first SGPRs.
func (r *Registers) ComputeUserData() []uint32 {
	return r[userData0:][:min(userSGPRs.Of(r[rsrc2]), computeUserData)]
}

func (r *Registers) computeState() work.State {
	s := work.State{
		Wave:          64,
		Mode:          work.ModeOf(r[rsrc1]),
		LDSBytes:      ldsBlocks.Of(r[rsrc2]) * ldsBlockBytes,
		BorderColors:  memory.Cut(uint64(r[borderTable+1])<<40 | uint64(r[borderTable])<<8),
		UserSGPRs:     userSGPRs.Of(r[rsrc2]),
		GroupInfo:     groupInfoEnabled.IsSet(r[rsrc2]),
		ScratchOffset: scratchEnabled.IsSet(r[rsrc2]),
		ThreadIDs:     lastThreadID.Of(r[rsrc2]) + 1,
	}
	shared := sharedVGPRBlocks.Of(r[rsrc3]) * sharedVGPRBlock
	if wave32.IsSet(r[initiator]) {
		s.Wave, shared = 32, 0
	}
	s.VGPRs = (vgprBlocks.Of(r[rsrc1])+1)*vgprBlockDwords/s.Wave + shared
	s.SharedVGPRs = shared
	if s.ScratchOffset {
		s.ScratchBytes = scratchBlocks.Of(r[tmpRing]) * scratchBlockBytes / s.Wave
	}
	for axis := range register.ID(3) {
		s.Group[axis] = fullThreads.Of(r[numThreadX+axis])
		s.GroupIDs[axis] = groupIDEnabled[axis].IsSet(r[rsrc2])
	}
	return s
}

func (q *queue) checkState(s *work.State) error {
	var reasons []stop.Reason
	for _, bits := range unsupportedState {
		if set := q.registers[bits.id] & bits.mask; set != 0 {
			for _, setting := range bits.id.Describe(set) {
				reasons = append(reasons, stop.Reason{What: fmt.Sprintf("a dispatch with %s in %v is not supported", setting, bits.id), Place: q.place})
			}
		}
	}
	switch items := uint64(s.Group[0]) * uint64(s.Group[1]) * uint64(s.Group[2]); {
	case reasons != nil:
		return &stop.Refusal{Reasons: reasons}
	case s.UserSGPRs > computeUserData:
		return q.refuse("a dispatch with USER_SGPR=%d in %v is not supported: there are %d user data registers", s.UserSGPRs, rsrc2, computeUserData)
	case s.ThreadIDs > 3:
		return q.refuse("a dispatch with TIDIG_COMP_CNT=3 in %v is not supported", rsrc2)
	case items == 0 || items > work.MaxGroupSize:
		return q.fault("COMPUTE_NUM_THREAD gives a group of %d x %d x %d work-items, and a group has 1 to %d", s.Group[0], s.Group[1], s.Group[2], work.MaxGroupSize)
	case s.LDSBytes > work.MaxLDSBytes:
		return q.fault("LDS_SIZE in %v asks for %d bytes, and a group has at most %d", rsrc2, s.LDSBytes, work.MaxLDSBytes)
	}
	return nil
}

// extent returns where an axis of the grid starts and ends. COMPUTE_DIM is the
// end, not a count.
func (r *Registers) extent(axis register.ID) (start, end uint32) {
	if !startAtZero.IsSet(r[initiator]) {
		start = r[startX+axis]
	}
	return start, r[dimX+axis]
}

func (r *Registers) gridIsEmpty() bool {
	for axis := range register.ID(3) {
		if start, end := r.extent(axis); end <= start {
			return true
		}
	}
	return false
}

// layOutGrid fills in the groups. It returns the work-items of the last group
// along each axis, or 0 where that is whole.
func (q *queue) layOutGrid(d *work.Dispatch) (last [3]uint32, err error) {
	r := &q.registers
	for axis := range register.ID(3) {
		start, end := r.extent(axis)
		whole := d.State.Group[axis]
		switch {
		case threadDimensions.IsSet(r[initiator]):
			if start != 0 {
				return last, q.refuse("a dispatch with USE_THREAD_DIMENSIONS and %v=%d is not supported", startX+axis, start)
			}
			end, last[axis] = (end-1)/whole+1, end%whole
		case partialGroups.IsSet(r[initiator]):
			partial := partialThreads.Of(r[numThreadX+axis])
			if partial > whole {
				return last, q.fault("%v gives a partial group %d work-items, and a whole one %d", numThreadX+axis, partial, whole)
			}
			last[axis] = partial % whole
		}
		d.First[axis], d.Groups[axis] = start, end-start
	}
	return last, nil
}
