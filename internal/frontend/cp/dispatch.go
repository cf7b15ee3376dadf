package cp

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// Each of the first three is followed by its Y and Z.
var (
	dimX        = register.COMPUTE_DIM_X
	startX      = register.COMPUTE_START_X
	numThreadX  = register.COMPUTE_NUM_THREAD_X
	initiator   = register.COMPUTE_DISPATCH_INITIATOR
	programLo   = register.COMPUTE_PGM_LO
	programHi   = register.COMPUTE_PGM_HI
	rsrc1       = register.COMPUTE_PGM_RSRC1
	rsrc2       = register.COMPUTE_PGM_RSRC2
	rsrc3       = register.COMPUTE_PGM_RSRC3
	tmpRing     = register.COMPUTE_TMPRING_SIZE
	borderTable = register.TA_CS_BC_BASE_ADDR // followed by its _HI
	userData0   = register.COMPUTE_USER_DATA_0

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
	gridBytes         = 12 // in memory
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
	groups := [3]uint32(p.Body())
	if q.predicated {
		return q.dispatchTentatively(p.Body()[3], groups, 0)
	}
	return q.dispatch(p.Body()[3], groups)
}

func (q *queue) dispatch(start uint32, groups [3]uint32) error {
	for axis, n := range groups {
		q.set(dimX+register.ID(axis), n)
	}
	return q.writeRegister(initiator, start)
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
	from, start := memorySpace.at(at), p[len(p)-1]
	if q.predicated || q.deviceDecides(from.bytes(gridBytes)) {
		err := backend.ErrNeedsHost
		if from.address() != 0 {
			err = q.dispatchTentatively(start, [3]uint32{}, from.address())
		}
		if !declined(err) || q.predicated {
			return err
		}
	}
	arguments, err := q.load(from, gridBytes)
	if err != nil {
		return err
	}
	var groups [3]uint32
	for axis := range groups {
		groups[axis] = binary.LittleEndian.Uint32(arguments[4*axis:])
	}
	return q.dispatch(start, groups)
}

// launch starts the dispatch that the registers describe.
func (q *queue) launch() error {
	r, d := &q.registers, &q.commands.dispatch
	if !shaderEnabled.IsSet(r[initiator]) {
		return nil
	}
	if err := q.need(dimX, 3); err != nil || r.gridIsEmpty() {
		return err
	}
	if err := q.decodeDispatch(d); err != nil {
		return err
	}
	last, err := q.layOutGrid(d)
	if err != nil {
		return err
	}
	q.noteDispatch(d)
	q.countItems(d, last)
	if last == [3]uint32{} {
		return q.record(d)
	}
	for _, *d = range d.Split(last) {
		if err := q.record(d); err != nil {
			return err
		}
	}
	return nil
}

// dispatchTentatively starts a dispatch that the device may skip, or whose grid is
// at an address there. It declines where only the host can tell what is to happen.
func (q *queue) dispatchTentatively(start uint32, groups [3]uint32, at memory.Address) error {
	w := deferredWrite{predicate: q.packetPredicate(), size: gridBytes}
	w.targets[3] = target{initiator, fromValue, start}
	for axis, n := range groups {
		w.targets[axis] = target{dimX + register.ID(axis), fromValue, n}
		if at != 0 {
			w.arguments = work.Indirect{Arguments: at, Count: 1}
			w.targets[axis].from, w.targets[axis].value = fromArgument, uint32(axis)
		}
	}

	// The registers take the packet's values only for as long as decoding lasts.
	r, d := &q.registers, &q.commands.dispatch
	before := [4]uint32(r[initiator:])
	r[initiator], r[dimX], r[dimX+1], r[dimX+2] = start, groups[0], groups[1], groups[2]
	ok := shaderEnabled.IsSet(start) && q.counting() == nil && q.decodeDispatch(d) == nil && q.layOutWholeGroups(d, at)
	copy(r[initiator:], before[:])
	if !ok {
		return backend.ErrNeedsHost
	}
	if err := q.preserveArguments(); err != nil {
		return err
	}
	w.copied = at != 0
	if w.copied { // a program may well write the next grid over its own
		var err error
		if w.arguments.Arguments, err = q.snapshot(w.argumentRange()); err != nil {
			return err
		}
	}
	if err := q.recordDeferring(d, &w); err != nil {
		return err
	}
	q.noteDispatch(d)
	return nil
}

// layOutWholeGroups reports whether the grid is one box of whole groups. If it is
// at an address, it must start at zero too.
func (q *queue) layOutWholeGroups(d *work.Dispatch, at memory.Address) bool {
	r := &q.registers
	d.Indirect = at
	if at == 0 && r.gridIsEmpty() || at != 0 && threadDimensions.IsSet(r[initiator]) {
		return false
	}
	last, err := q.layOutGrid(d)
	return err == nil && last == [3]uint32{} && (at == 0 || d.First == [3]uint32{})
}

// decodeDispatch fills all but the grid.
func (q *queue) decodeDispatch(d *work.Dispatch) error {
	r := &q.registers
	*d = work.Dispatch{}
	d.Program.Entry, d.State, d.Origin, d.Predicated = r.ComputeProgram(), r.computeState(), q.place, q.predicated
	d.State.GPU, d.State.InOrder = q.gpu, orderedAppend.IsSet(r[initiator])
	d.Overlaps = q.dispatchOverlaps
	copy(d.UserData[:], r.ComputeUserData())
	return q.checkState(&d.State)
}

func (q *queue) noteDispatch(d *work.Dispatch) {
	items := float64(d.Groups[0]) * float64(d.Groups[1]) * float64(d.Groups[2]) * float64(d.State.GroupSize())
	q.noteWork(uint64(min(items, 1<<60)))
	q.dispatchOverlaps = true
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
