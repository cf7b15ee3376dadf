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

func bufferAt(p pm4.Packet, address, size pm4.Field) buffer {
	return newBuffer(memory.Address(address.Of(p)), uint32(size.Of(p)))
}

func (q *queue) indirectBuffer(p pm4.Packet) error {
	switch {
	case isBranch(p):
		return q.branch(p)
	case bufferChain.Of(p) != 0:
		return q.chain(bufferAt(p, bufferAddress, bufferSize))
	default:
		return q.call(bufferAt(p, bufferAddress, bufferSize))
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
	if err := q.watchLoop(&to); err != nil {
		return err
	}
	*q.top() = to
	q.prefetch.drop()
	return nil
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
		return q.chain(bufferAt(p, thenAddress, thenSize))
	case mode == ifThenElse:
		return q.chain(bufferAt(p, elseAddress, elseSize))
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
