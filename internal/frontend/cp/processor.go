// Package cp is the command processor: it runs PM4 packets, keeps each queue's
// registers, and hands plain work items to a Machine. It knows no back end.
package cp

import (
	"context"
	"fmt"
	"math"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

// Machine is the rest of the GPU. It may run behind the processor, so any method
// can return the stop of earlier work, which the processor passes on unchanged.
// The methods that a backend.Backend has too mean the same.
type Machine interface {
	// Read fills into as all earlier work leaves it, or returns a *memory.UnmappedError.
	Read(at memory.Address, into []byte, why backend.Cause) error
	// Write stores after all earlier work, or returns a *memory.UnmappedError.
	Write(at memory.Address, data []byte) error
	Record(ctx context.Context, c work.Command) error
	OnDevice(r memory.Range) bool
	Constant(r memory.Range) (word uint32, ok bool)
	Samples() (uint64, error)
	Finish() error
	// MapCoverage makes sure that some bytes from work.CoverageTarget on are mapped.
	MapCoverage(size uint64) error
}

// Queue is where commands are submitted. Each has registers of its own.
type Queue uint8

// The queues. All from Compute up to DMA are compute queues.
const (
	Graphics Queue = iota
	Compute
	AQL Queue = DMA - 1    // the compute queue for the PM4 that AQL packets call, which no driver reaches
	DMA Queue = Queues - 1 // takes SDMA packets, not PM4
)

// Queues is how many there are.
const Queues = 256

// Processor runs command buffers. It is not safe for concurrent use.
type Processor struct {
	// Budget bounds what a submission may spend in command loops: see DefaultBudget.
	Budget uint64
	// Warnings tell, once each, of work that ran but is not what the guest meant.
	Warnings []string
	// PassOver, if set, is told of a packet's stop, and the next packet runs. The Machine
	// must not return the stops of earlier work then.
	PassOver func(error)
	// Interrupt, if set, is called for each packet that raises one, after its store.
	Interrupt func(ctx context.Context, queue Queue, context uint32) error
	// Clock, if set, is given each reading of the clock, and returns the one to use.
	Clock func(now uint64) uint64

	gpu     *profile.Profile
	machine Machine
	queues  [Queues]*queue // made on first use
	made    []*queue       // those
	clock   clock

	queried        bool   // see countsUnseen
	earlierSamples uint64 // see RestoreSamples
	nextSnapshot   uint64 // an offset from work.Snapshots
	predicating    *queue // whose work.Predicate came last

	// What Machine is handed lives here, so that nothing is allocated for a packet.
	commands struct {
		dispatch       work.Dispatch
		copy, snapshot work.Copy
		fill           work.Fill
		query          work.Query
		predicate      work.Predicate
	}
	forMetadata metadataMachine
	staging     []byte
	fetched     [20]byte // the largest arguments
}

// queue is one queue's state, and how far its submission has come.
type queue struct {
	*Processor
	number Queue
	ctx    context.Context
	hooks  observe.Hooks

	registers    Registers
	savedContext []uint32 // what CLEAR_STATE pushed
	skippedLoads uint32   // the load enables that CONTEXT_CONTROL turned off
	shadowing    shadowing
	bases        bases
	predicate    predicate
	occlusion    occlusion
	streamed     streamCounts
	atomicReturn uint64
	tasks        tasks
	statistics   *work.Statistics // from the first sample on

	deferred         deferredWrites
	draws            drawCache
	overlaps         bool // no packet since the last draw has been a fence
	dispatchOverlaps bool // nor since the last dispatch
	eliminated       eliminated

	stack      []buffer // the innermost last
	prefetch   prefetch
	packet     pm4.Packet // the one that is running
	place      stop.Place // and where it is
	predicated bool       // the device decides whether it runs
	stalled    bool       // that packet waits for something
	polling    bool       // as the last of a loop
	progress   progress
	spent      uint64 // on all packets, in the units of Budget
	looped     uint64 // the part of that which loops spent
}

// New returns a processor whose registers have the values that the GPU starts with.
func New(gpu *profile.Profile, m Machine) *Processor {
	return &Processor{Budget: DefaultBudget, gpu: gpu, machine: m, clock: newClock()}
}

// Submit runs a command buffer, and all that it calls or chains to. Work that it
// started may still be running when it returns. A packet that cannot be run gives
// a *stop.Refusal, *stop.Fault or *stop.Hang that names it.
func (p *Processor) Submit(ctx context.Context, queue Queue, at memory.Address, dwords uint32) error {
	q, err := p.begin(ctx, queue, newBuffer(at, dwords))
	if err != nil {
		return err
	}
	return q.run()
}

// SubmitRing is Submit for commands in a ring. They start at its dword first and
// may wrap around its end, even inside a packet.
func (p *Processor) SubmitRing(ctx context.Context, queue Queue, ring memory.Range, first, dwords uint32) error {
	size := ring.Size / 4
	if ring.Size%4 != 0 || uint64(first) >= size || uint64(dwords) > size {
		return fmt.Errorf("a ring of %d bytes does not hold %d dwords from dword %d", ring.Size, dwords, first)
	}
	q, err := p.begin(ctx, queue, buffer{start: ring.Start, ring: size, next: uint64(first), end: uint64(first) + uint64(dwords)})
	if err != nil {
		return err
	}
	return q.run()
}

// Waiting reports whether a queue's last submission hung at a wait, which Resume can try again.
func (p *Processor) Waiting(queue Queue) bool {
	return p.queues[queue] != nil && p.queues[queue].stalled
}

// Resume tries again the wait at which the queue's last submission hung, and goes
// on from there. Since then another queue or the host may have satisfied it.
func (p *Processor) Resume(ctx context.Context, queue Queue) error {
	if !p.Waiting(queue) {
		return fmt.Errorf("queue %d is not waiting", queue)
	}
	q := p.queues[queue]
	q.ctx, q.stalled = ctx, false
	q.top().next -= uint64(len(q.packet))
	q.noteFence()
	q.eliminated.reset()
	q.progress.rewrites++ // by anyone, while the queue stood still
	q.prefetch.drop()
	return q.run()
}

func (p *Processor) begin(ctx context.Context, queue Queue, b buffer) (*queue, error) {
	if b.start%4 != 0 {
		return nil, &stop.Fault{What: fmt.Sprintf("the command buffer at %v is not aligned to a dword", b.start), Address: uint64(b.start)}
	}
	q := p.queue(queue)
	q.ctx, q.stalled, q.place = ctx, false, stop.Place{}
	q.progress, q.looped, q.tasks = progress{}, 0, tasks{control: q.tasks.control}
	q.noteFence()
	q.eliminated.reset()
	q.stack = append(q.stack[:0], b)
	if p.gpu.AGC {
		q.beginAGC()
	}
	q.prefetch.drop()
	return q, nil
}

func (p *Processor) queue(number Queue) *queue {
	if p.queues[number] == nil {
		q := newQueue(p)
		q.number, p.queues[number], p.made = number, q, append(p.made, q)
	}
	return p.queues[number]
}

func newQueue(p *Processor) *queue {
	q := &queue{Processor: p, occlusion: allBackEnds}
	q.setContext(clearedContext)
	q.set(addrConfig, p.gpu.AddrConfig)
	q.set(instanceCount, 1)
	q.set(statisticsOn, 1)
	q.set(maxIndex, math.MaxUint32)
	if p.gpu.AGC {
		q.setAGCDefaults()
	}
	return q
}

func (q *queue) run() error {
	err := q.runPackets()
	if q.deferred.uncopied() != nil { // the host or another queue may write next
		q.ctx = context.WithoutCancel(q.ctx)
		if stopped := q.preserveArguments(); stopped != nil { // which came first
			q.stalled, err = false, stopped
		}
	}
	return err
}

func (q *queue) runPackets() error {
	const packetsBetweenPolls = 256
	runPacket, writes := q.runPacket, q.progress.writes
	q.polling = false
	q.hooks = observe.From(q.ctx)
	if q.hooks.Packet != nil {
		runPacket = func() error { return q.hooks.Packet(q.place, q.registers[:], q.runPacket) }
	}
	if q.watched() {
		if err := q.fetchDeferred(); err != nil {
			return err
		}
	}
	for n := 0; q.hasPacket(); n++ {
		if n%packetsBetweenPolls == 0 && q.ctx.Err() != nil {
			return q.ctx.Err()
		}
		if err := q.fetchPacket(); err != nil {
			return err
		}
		if err := runPacket(); err != nil && !q.passesOver(err) {
			if hang, ok := err.(*stop.Hang); ok && q.stalled && n > 0 {
				hang.Advanced = !q.polling || q.progress.writes != writes
			}
			return err
		}
	}
	return nil
}

func (q *queue) runPacket() error {
	q.spent += packetCost + uint64(len(q.packet))/dwordsPerCost
	if q.number == DMA {
		return q.runSDMA()
	} else if q.packet.Flags()&pm4.Predicated != 0 {
		return q.runPredicated()
	}
	return q.handle()
}

func (q *queue) handle() error {
	op := q.packet.Opcode()
	h := &handlers[op]
	switch {
	case h.run != nil:
	case !op.Known():
		return q.refuse("unknown packet with opcode %v (header 0x%08x)", op, q.packet[0])
	default:
		return q.refuse("packet %v is not supported", op)
	}
	if err := q.packet.Check(); err != nil {
		return q.fault("%v", err)
	}
	if h.fences {
		q.noteFence()
	}
	return h.run(q, q.packet)
}

func (q *queue) noteFence() { q.overlaps, q.dispatchOverlaps = false, false }

func (q *queue) refuse(format string, args ...any) error {
	return stop.Refuse(q.place, format, args...)
}

// refuseField refuses the value that a field has in the running packet.
func (q *queue) refuseField(f pm4.Field) error {
	return q.refuse("%v with %s is not supported", q.packet.Opcode(), f.Format(q.packet))
}

func (q *queue) fault(format string, args ...any) error {
	return &stop.Fault{What: fmt.Sprintf(format, args...), Place: q.place}
}

// stall reports a wait that is not satisfied, and leaves the queue ready for Resume.
func (q *queue) stall(format string, args ...any) error {
	q.stalled = true
	return &stop.Hang{What: "a wait that nothing can satisfy: " + fmt.Sprintf(format, args...), Place: q.place}
}
