package cp

import "github.com/wavelift/wavelift/pm4"

// pollSpaces are what MEM_SPACE and its like choose.
var pollSpaces = [16]space{0: registerSpace, 1: memorySpace}

// condition compares masked bits of a location with a reference, as unsigned numbers.
type condition struct {
	function        pm4.Field // of the running packet
	at              location
	size            uint64
	mask, reference uint64
}

// comparisons has the outcome of each function.
func comparisons(a, b uint64) [7]bool {
	return [...]bool{true, a < b, a <= b, a == b, a != b, a >= b, a > b}
}

// evaluate also returns the value, before the mask.
func (q *queue) evaluate(c condition) (holds bool, value uint64, err error) {
	const always = 0
	function := c.function.Of(q.packet)
	if function == always {
		return true, 0, nil
	}
	value, err = q.loadValue(c.at, c.size)
	results := comparisons(value&c.mask, c.reference)
	if function >= uint64(len(results)) {
		return false, 0, q.refuseField(c.function)
	}
	return results[function], value, err
}

// waitFor handles WAIT_REG_MEM of a size in bytes. Reading finishes the earlier work
// that could satisfy the wait, so there is no use in reading twice.
func waitFor(op pm4.Opcode, size uint64) func(*queue, pm4.Packet) error {
	const plain, writeFirst, preemptable = 0, 1, 3
	function, operation := field(op, "FUNCTION"), field(op, "OPERATION")
	selector, address := field(op, "MEM_SPACE"), field(op, "ADDRESS")
	mask, reference := field(op, "MASK"), field(op, "REFERENCE")
	return func(q *queue, p pm4.Packet) error {
		// The write is to a register that stands in the place of an address's low half.
		if kind := operation.Of(p); kind != plain && kind != preemptable && !(kind == writeFirst && q.gpu.AGC && selector.Of(p) != 0) {
			return q.refuseField(operation)
		}
		at, err := q.locate(&pollSpaces, selector, address)
		if err != nil {
			return err
		}
		holds, value, err := q.evaluate(condition{function, at, size, mask.Of(p), reference.Of(p)})
		if err != nil {
			return err
		}
		if !holds {
			return q.stall("%v holds %#x, and the wait has %s %s %s", at, value, mask.Format(p), function.Format(p), reference.Format(p))
		}
		return q.syncPrefetch(p)
	}
}

var (
	semaphoreAddress = field(pm4.MemSemaphore, "ADDRESS")
	semaphoreAction  = field(pm4.MemSemaphore, "SEM_SEL")
	semaphoreBinary  = field(pm4.MemSemaphore, "SIGNAL_TYPE")
)

func (q *queue) memSemaphore(p pm4.Packet) error {
	const signal, wait = 6, 7
	action, binary := semaphoreAction.Of(p), semaphoreBinary.Of(p) != 0
	switch {
	case action != signal && action != wait:
		return q.refuseField(semaphoreAction)
	case action == wait && binary:
		return q.refuseField(semaphoreBinary)
	}
	at := inMemory(semaphoreAddress.Of(p))
	count, err := q.loadValue(at, 8)
	switch {
	case err != nil:
		return err
	case action == signal:
		return q.storeValue(at, choose(binary, 1, count+1), 8)
	case count == 0:
		return q.stall("the semaphore in %v is zero", at)
	}
	return q.storeValue(at, count-1, 8)
}

var rewindValid = field(pm4.Rewind, "VALID")

// rewind waits until earlier work has marked the packet itself as valid.
func (q *queue) rewind(p pm4.Packet) error {
	b := q.top()
	body, err := q.loadValue(inMemory(uint64(b.address(b.next-1))), 4)
	if err != nil {
		return err
	}
	if rewindValid.Of(pm4.Packet{p[0], uint32(body)}) == 0 {
		return q.stall("nothing has set VALID in the REWIND packet")
	}
	return q.syncPrefetch(p)
}

// syncPrefetch makes later packets what earlier work has left in memory.
func (q *queue) syncPrefetch(pm4.Packet) error {
	q.prefetch.drop()
	return nil
}
