package cp

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/pm4"
)

var (
	drawIndexPlace   = field(pm4.DrawIndirectMulti, "DRAW_INDEX_LOC")
	drawIndexEnabled = field(pm4.DrawIndirectMulti, "DRAW_INDEX_ENABLE")
	drawsInVGPRs     = field(pm4.DrawIndirectMulti, "USE_VGPRS")
	drawCount        = field(pm4.DrawIndirectMulti, "COUNT")
	drawCountIsRead  = field(pm4.DrawIndirectMulti, "COUNT_INDIRECT_ENABLE")
	drawCountAddress = field(pm4.DrawIndirectMulti, "COUNT_ADDRESS")
	drawStride       = field(pm4.DrawIndirectMulti, "STRIDE")
)

// argumentPlaces are the SH registers in which programs find an indirect draw's
// arguments, as offsets in the bank. 0 is none.
type argumentPlaces [work.Arguments]uint16

func (p argumentPlaces) hash() uint64 {
	return mix(uint64(p[0]) | uint64(p[1])<<16 | uint64(p[2])<<32 | uint64(p[3])<<48)
}

// indirectDraws is what one of the four packets whose arguments are in memory asks for.
type indirectDraws struct {
	work.Indirect
	readsCount bool
	indexed    bool
	places     argumentPlaces
	call       drawCall // but for what the arguments give
}

// size is that of one draw's arguments: a count, the instances, perhaps the first
// index, then the base vertex and the base instance.
func (n *indirectDraws) size() uint32 { return uint32(choose(n.indexed, 20, 16)) }

// argumentWords has the word that each argument is in, or -1.
func (n *indirectDraws) argumentWords() [work.Arguments]int {
	if n.indexed {
		return [...]int{work.FirstIndex: 2, work.BaseVertex: 3, work.BaseInstance: 4, work.DrawIndex: -1}
	}
	return [...]int{work.FirstIndex: -1, work.BaseVertex: 2, work.BaseInstance: 3, work.DrawIndex: -1}
}

func drawIndirect(op pm4.Opcode) func(*queue, pm4.Packet) error {
	indexed := op == pm4.DrawIndexIndirect || op == pm4.DrawIndexIndirectMulti
	multiple := op == pm4.DrawIndirectMulti || op == pm4.DrawIndexIndirectMulti
	startEnabled, _ := op.Field("START_INDX_ENABLE")
	return func(q *queue, p pm4.Packet) error {
		body := p.Body()
		n := indirectDraws{indexed: indexed, call: q.boundIndices(p[len(p)-1])}
		n.Arguments, n.Count = memory.Cut(q.bases.drawArguments+uint64(body[0])), 1
		n.places[work.BaseVertex], n.places[work.BaseInstance] = uint16(body[1]), uint16(body[2])
		if indexed && startEnabled.Of(p) != 0 {
			n.places[work.FirstIndex] = uint16(body[1] >> 16)
		}
		if multiple {
			if drawsInVGPRs.Of(p) != 0 {
				return q.ownStop(q.refuseField(drawsInVGPRs))
			}
			n.Count, n.Stride = uint32(drawCount.Of(p)), uint32(drawStride.Of(p))
			n.places[work.DrawIndex] = uint16(drawIndexPlace.Of(p) * drawIndexEnabled.Of(p))
			n.readsCount = drawCountIsRead.Of(p) != 0
			if n.readsCount {
				n.CountAt = memory.Cut(drawCountAddress.Of(p))
			}
		}
		if q.gpu.AGC {
			n.adaptToAGC()
		}
		if err := q.drawOnDevice(&n); !declined(err) || q.predicated {
			return err
		}
		if err := q.drawOnHost(&n); err != nil || n.Count == 0 {
			return err
		}
		return q.eliminateAnyway()
	}
}

// ownStop is for a stop that a packet earns only if its predicate lets it run.
func (q *queue) ownStop(err error) error {
	if q.predicated {
		return backend.ErrNeedsHost
	}
	return err
}

// drawOnDevice records the draws as one command, if their arguments are on the device.
func (q *queue) drawOnDevice(n *indirectDraws) error {
	w := deferredWrite{arguments: n.Indirect, size: n.size()}
	switch {
	case n.Count == 0 || n.Stride == 0 && n.Count > 1 || n.readsCount && n.CountAt == 0 || !memory.All.Holds(w.argumentRange()):
		return backend.ErrNeedsHost
	case !q.predicated && !q.deviceDecides(w.argumentRange()) && !q.deviceDecides(w.countRange()):
		return backend.ErrNeedsHost
	}
	for argument, word := range n.argumentWords() {
		switch place := n.places[argument]; {
		case place == 0:
		case word < 0:
			w.targets[argument] = target{register.SH.Start + register.ID(place), fromDrawNumber, 0}
		default:
			w.targets[argument] = target{register.SH.Start + register.ID(place), fromArgument, uint32(word)}
		}
	}
	w.targets[work.Arguments] = target{instanceCount, fromArgument, 1}
	return q.drawTentatively(n.call, n.places, &w, n.indexed)
}

func (q *queue) drawOnHost(n *indirectDraws) error {
	count := uint64(n.Count)
	if n.readsCount {
		limit, err := q.loadValue(inMemory(uint64(n.CountAt)), 4)
		if err != nil {
			return err
		}
		count = min(count, limit)
	}
	for i := range count {
		if err := q.ctx.Err(); err != nil {
			return err
		}
		if n.Stride == 0 && i > q.Budget/dispatchCost {
			return &stop.Hang{What: fmt.Sprintf("%d draws with the same arguments outran the budget", count), OutOfBudget: true, Place: q.place}
		}
		if err := q.drawOne(n, uint32(i)); err != nil {
			return err
		}
	}
	return nil
}

// eliminateAnyway gives the targets of an indirect draw that was empty what the device, which
// cannot know that, gives them. Such a draw earns no stop.
func (q *queue) eliminateAnyway() error {
	if q != q.queues[Graphics] {
		return nil
	}
	d, err := q.decodedDraw(argumentPlaces{})
	if err != nil || d.onlyEliminates || d.planeCopies != nil {
		return nil
	}
	if err := q.eliminateFastClears(d, true); !declined(err) {
		return err
	}
	return nil
}

func (q *queue) drawOne(n *indirectDraws, number uint32) error {
	data, err := q.load(inMemory(uint64(n.Arguments)+uint64(number)*uint64(n.Stride)), uint64(n.size()))
	if err != nil {
		return err
	}
	var words [5]uint32
	for i := range len(data) / 4 {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	call := n.call
	call.count = words[0]
	if n.indexed {
		call.first = words[2]
	}
	q.set(instanceCount, words[1])
	for argument, word := range n.argumentWords() {
		place, value := n.places[argument], number
		if place == 0 {
			continue
		}
		if word >= 0 {
			value = words[word]
		}
		id, err := q.registerRun(&register.SH, uint64(place), 1)
		if err == nil {
			err = q.writeRegister(id, value)
		}
		if err != nil {
			return err
		}
	}
	return q.draw(call)
}

// placeArguments tells the programs before the rasteriser which of their user
// SGPRs the device is to fill. It reports whether each place is one, and only one's.
func (d *decodedDraw) placeArguments() bool {
	for argument, place := range d.places {
		if place == 0 {
			continue
		}
		id := register.SH.Start + register.ID(place)
		i := slices.IndexFunc(d.programs, func(p decodedProgram) bool {
			return p.State.Stage != work.Pixel && uint32(id-p.userData) < p.State.UserSGPRs
		})
		if i < 0 || slices.Contains(d.places[:argument], place) {
			return false
		}
		d.programs[i].State.ArgumentSGPRs[argument] = uint8(1 + id - d.programs[i].userData)
	}
	return true
}
