package cp

import (
	"encoding/binary"
	"math/bits"
	"time"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// clock counts at 100 MHz from the Unix epoch, and never gives the same value twice.
type clock struct {
	start time.Time
	last  uint64
}

const tick = 10 * time.Nanosecond

func newClock() clock { return clock{start: time.Now()} }

func (c *clock) read() uint64 {
	c.last = max(c.last+1, uint64((time.Duration(c.start.UnixNano())+time.Since(c.start))/tick))
	return c.last
}

// timestamp reads the clock once earlier work has finished.
func (p *Processor) timestamp() (uint64, error) {
	if err := p.machine.Finish(); err != nil {
		return 0, err
	}
	if p.Clock != nil {
		return p.Clock(p.clock.read()), nil
	}
	return p.clock.read(), nil
}

// signalFence handles the packets that write when the work before them is done.
func signalFence(op pm4.Opcode) func(*queue, pm4.Packet) error {
	const nothing, low32, all64, gpuClock, systemClock, fromGDS, add32 = 0, 1, 2, 3, 4, 5, 7
	const lastMemoryTarget = 1
	kind, target, interrupt := field(op, "DATA_SEL"), field(op, "DST_SEL"), field(op, "INT_SEL")
	address, data := field(op, "ADDRESS"), field(op, "DATA")
	return interrupting(op, func(q *queue, p pm4.Packet) error {
		switch {
		case kind.Of(p) == nothing || interrupt.Of(p) == interruptWithContext && address.Of(p) == 0:
			return nil
		case target.Of(p) > lastMemoryTarget:
			return q.refuseField(target)
		}
		to, value := inMemory(address.Of(p)), data.Of(p)
		switch kind.Of(p) {
		case low32:
			return q.storeValue(to, value, 4)
		case all64:
			return q.storeValue(to, value, 8)
		case gpuClock, systemClock:
			now, err := q.timestamp()
			if err != nil {
				return err
			}
			return q.storeValue(to, now, 8)
		case fromGDS:
			first, dwords := value&0xffff, value>>16&0xffff
			bytes, err := q.load(location{gdsSpace, 4 * first}, 4*dwords)
			if err != nil {
				return err
			}
			return q.store(to, bytes)
		case add32:
			old, err := q.loadValue(to, 4)
			if err != nil {
				return err
			}
			return q.storeValue(to, old+value, 4)
		}
		return q.refuseField(kind)
	})
}

var (
	eventType    = field(pm4.EventWrite, "EVENT_TYPE")
	eventAddress = field(pm4.EventWrite, "ADDRESS")

	streamOutControl = register.CP_STRMOUT_CNTL
	streamOutDone    = streamOutControl.Field("OFFSET_UPDATE_DONE")
)

// The events that do more than flush or wait.
const (
	lastStreamCounts  = 3 // from 1, for those streams
	zpassDone         = 21
	startStatistics   = 25
	stopStatistics    = 26
	sampleStatistics  = 30
	streamOutFlush    = 31
	firstStreamCounts = 32
	pixelStatControl  = 56
	pixelStatDump     = 57
)

func (q *queue) eventWrite(p pm4.Packet) error {
	switch event, hasAddress := eventType.Of(p), len(p.Body()) > 1; {
	case event == streamOutFlush:
		q.set(streamOutControl, q.registers[streamOutControl]|streamOutDone.Mask())
	case event == startStatistics || event == stopStatistics:
		q.set(statisticsOn, uint32(stopStatistics-event))
	case event == sampleStatistics && hasAddress:
		return q.writeStatistics(inMemory(eventAddress.Of(p)))
	case !hasAddress:
		q.noteFence()
	case event == zpassDone || event == pixelStatDump:
		return q.writeSampleCounts(inMemory(eventAddress.Of(p)))
	case event == firstStreamCounts || event > 0 && event <= lastStreamCounts:
		return q.writeStreamCounts(inMemory(eventAddress.Of(p)), event%firstStreamCounts)
	case event == pixelStatControl:
		return q.chooseSampleCounts(p.Body()[1])
	default:
		return q.refuseField(eventType)
	}
	return nil
}

// occlusion has a bit for each render back end that reports its count of samples.
// Each has a slot for two counts, those at a query's start and at its end.
type occlusion uint16

const (
	backEnds              = 16
	allBackEnds occlusion = 1<<backEnds - 1
	slotBytes             = 16
	countValid            = 1 << 63
)

func (q *queue) chooseSampleCounts(control uint32) error {
	const stride128 = 2
	counter, stride, enabled := control>>3&0x3f, control>>9&3, occlusion(control>>11)
	if counter != 0 || stride != stride128 {
		return q.refuse("PIXEL_PIPE_STAT_CONTROL with counter %d and stride %d is not supported", counter, stride)
	}
	q.occlusion = enabled
	return nil
}

// writeSampleCounts gives all samples to the first back end that reports.
func (q *queue) writeSampleCounts(to location) (err error) {
	q.noteQuery()
	for left := q.occlusion; left != 0 && err == nil; left &= left - 1 {
		if slot := to.plus(slotBytes * uint64(bits.TrailingZeros16(uint16(left)))); left == q.occlusion {
			err = q.writeSamples(slot)
		} else {
			err = q.storeValue(slot, countValid, 8)
		}
	}
	return err
}

func (q *queue) writeSamples(to location) error {
	q.commands.query = work.Query{At: to.address(), Base: countValid + q.earlierSamples}
	if err := q.recordStore(&q.commands.query, to.bytes(8)); !declined(err) {
		return err
	}
	count, _, err := q.Samples()
	if err != nil {
		return err
	}
	return q.storeValue(to, countValid|count, 8)
}

// samplesPassed totals an occlusion query.
func (q *queue) samplesPassed(query location) (total uint64, err error) {
	slots, err := q.load(query, backEnds*slotBytes)
	if err != nil {
		return 0, err
	}
	for ; len(slots) > 0; slots = slots[slotBytes:] {
		start, end := binary.LittleEndian.Uint64(slots), binary.LittleEndian.Uint64(slots[8:])
		if start&end&countValid == 0 {
			return 0, q.refuse("predication on an unfinished occlusion query (%v) is not supported", query)
		}
		total += end - start
	}
	return total, nil
}
