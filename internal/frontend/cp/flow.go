package cp

import (
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/pm4"
)

// maxDepth counts the ring, which a submission may be, and two levels of buffers.
const maxDepth = 3

var (
	bufferAddress = field(pm4.IndirectBuffer, "ADDRESS")
	bufferSize    = field(pm4.IndirectBuffer, "IB_SIZE")
	bufferChain   = field(pm4.IndirectBuffer, "CHAIN")

	branchMode      = field(pm4.IndirectBuffer, "MODE")
	branchFunction  = field(pm4.IndirectBuffer, "FUNCTION")
	branchAddress   = field(pm4.IndirectBuffer, "COMPARE_ADDRESS")
	branchMask      = field(pm4.IndirectBuffer, "MASK")
	branchReference = field(pm4.IndirectBuffer, "REFERENCE")
	thenAddress     = field(pm4.IndirectBuffer, "THEN_ADDRESS")
	thenSize        = field(pm4.IndirectBuffer, "THEN_SIZE")
	elseAddress     = field(pm4.IndirectBuffer, "ELSE_ADDRESS")
	elseSize        = field(pm4.IndirectBuffer, "ELSE_SIZE")
)

const ifThen, ifThenElse = 1, 2

func isBranch(p pm4.Packet) bool { return len(p.Body()) > 3 }

func target(p pm4.Packet, address, size pm4.Field) buffer {
	return newBuffer(memory.Address(address.Of(p)), uint32(size.Of(p)))
}

func (q *queue) indirectBuffer(p pm4.Packet) error {
	switch {
	case isBranch(p):
		return q.branch(p)
	case bufferChain.Of(p) != 0:
		return q.chain(target(p, bufferAddress, bufferSize))
	default:
		return q.call(target(p, bufferAddress, bufferSize))
	}
}

func (q *queue) call(to buffer) error {
	if len(q.stack) == maxDepth {
		return q.fault("the buffer at %v is nested %d deep, and the hardware stops at %d", to.start, maxDepth+1, maxDepth)
	}
	q.stack = append(q.stack, to)
	q.prefetch.drop()
	return nil
}

// chain goes on in another buffer; the rest of this one never runs.
func (q *queue) chain(to buffer) error {
	to.loop = q.top().loop
	*q.top() = to
	q.prefetch.drop()
	return q.watchLoop(q.top())
}

// branch is the conditional form of INDIRECT_BUFFER, which always chains.
func (q *queue) branch(p pm4.Packet) error {
	mode := branchMode.Of(p)
	if mode != ifThen && mode != ifThenElse {
		return q.refuseField(branchMode)
	}
	holds, _, err := q.evaluate(condition{branchFunction, inMemory(branchAddress.Of(p)), 8, branchMask.Of(p), branchReference.Of(p)})
	q.progress.tests++
	switch {
	case err != nil:
		return err
	case holds:
		return q.chain(target(p, thenAddress, thenSize))
	case mode == ifThenElse:
		return q.chain(target(p, elseAddress, elseSize))
	}
	return nil
}

var (
	condExecAddress = field(pm4.CondExec, "ADDRESS")
	condExecCount   = field(pm4.CondExec, "EXEC_COUNT")
)

func (q *queue) condExec(p pm4.Packet) error {
	q.progress.tests++
	value, err := q.loadValue(inMemory(condExecAddress.Of(p)), 4)
	if err != nil || value != 0 {
		return err
	}
	b, dwords := q.top(), condExecCount.Of(p)
	if dwords > b.left() {
		return q.fault("the skip runs past the end of its buffer: it covers %d dwords, and %d are left", dwords, b.left())
	}
	b.next += dwords
	return nil
}

// predicate decides about the packets whose header asks for it.
type predicate struct {
	nonZero bool // what the last SET_PREDICATION found
	skip    bool
}

var (
	predicateOp       = field(pm4.SetPredication, "PRED_OP")
	predicateSense    = field(pm4.SetPredication, "PRED_BOOL")
	predicateContinue = field(pm4.SetPredication, "CONTINUE")
	predicateAddress  = field(pm4.SetPredication, "ADDRESS")
)

func (q *queue) setPredication(p pm4.Packet) error {
	const off, samplesPassed, bool64, bool32 = 0, 1, 3, 4
	var value uint64
	var err error
	switch at := inMemory(predicateAddress.Of(p)); predicateOp.Of(p) {
	case off:
		q.predicate = predicate{}
		return nil
	case samplesPassed:
		value, err = q.samplesPassed(at)
	case bool64:
		value, err = q.loadValue(at, 8)
	case bool32:
		value, err = q.loadValue(at, 4)
	default:
		err = q.refuseField(predicateOp)
	}
	if err != nil {
		return err
	}
	q.progress.tests++
	nonZero := value != 0 || predicateContinue.Of(p) != 0 && q.predicate.nonZero
	q.predicate = predicate{nonZero, nonZero != (predicateSense.Of(p) != 0)}
	return nil
}
