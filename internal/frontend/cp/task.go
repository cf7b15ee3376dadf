package cp

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/pm4"
)

// A task shader runs on a compute queue. Each of its groups leaves a grid in a ring, from
// which the graphics queue launches a mesh shader. After a packet's last group comes an entry
// that only says so. Either queue waits for the other, when the ring is full or empty.

// tasks is a queue's part in that.
type tasks struct {
	control location // of the taskRing

	// How far a packet that waits for room has come.
	grid     uint32
	launched uint64
}

// taskRing is the control block that the two queues share. Its pointers count entries, and never wrap.
type taskRing struct {
	Written, Read, Freed uint64
	Entries              uint32
	Address              uint64
}

// Where the pointers are in it.
const (
	writtenAt = 0
	readAt    = 8
	freedAt   = 16
)

// An entry is a grid and then these flags.
const (
	taskEntryBytes = 16
	oddLap         = 1 // tells an entry from that of the lap before
	endsPacket     = 2
)

func (r *taskRing) entry(pointer uint64) (at location, lap uint32) {
	return inMemory(r.Address + taskEntryBytes*(pointer%uint64(r.Entries))), uint32(pointer/uint64(r.Entries)) & oddLap
}

func (r *taskRing) room() uint64 {
	return uint64(r.Entries) - min(r.Written-r.Freed, uint64(r.Entries))
}

func (q *queue) loadTaskRing() (r taskRing, err error) {
	if q.tasks.control == (location{}) {
		return r, q.fault("%v needs a ring, and no DISPATCH_TASK_STATE_INIT has named one", q.packet.Opcode())
	}
	data, err := q.load(q.tasks.control, uint64(binary.Size(r)))
	if err == nil {
		_, err = binary.Decode(data, binary.LittleEndian, &r)
	}
	if err == nil && bits.OnesCount32(r.Entries) != 1 {
		err = q.fault("the task ring of %v has %d entries, which is not a power of two", q.tasks.control, r.Entries)
	}
	return r, err
}

// waitOnRing is stall for a packet that may have done some of its work.
func (q *queue) waitOnRing(advanced bool, why string) error {
	err := q.stall("the task ring of %v is %s", q.tasks.control, why)
	err.(*stop.Hang).Advanced = advanced
	return err
}

var (
	taskControl      = field(pm4.DispatchTaskStateInit, "ADDRESS")
	taskEntryPlace   = field(pm4.DispatchTaskMeshDirectACE, "RING_ENTRY_LOC")
	tasksEntryPlace  = field(pm4.DispatchTaskMeshIndirectMultiACE, "RING_ENTRY_LOC")
	tasksArguments   = field(pm4.DispatchTaskMeshIndirectMultiACE, "ADDRESS")
	tasksNumberPlace = field(pm4.DispatchTaskMeshIndirectMultiACE, "DRAW_INDEX_LOC")
	tasksHaveNumber  = field(pm4.DispatchTaskMeshIndirectMultiACE, "DRAW_INDEX_ENABLE")
	tasksGridPlace   = field(pm4.DispatchTaskMeshIndirectMultiACE, "XYZ_DIM_LOC")
	tasksHaveGrid    = field(pm4.DispatchTaskMeshIndirectMultiACE, "XYZ_DIM_ENABLE")
	taskedGridPlace  = field(pm4.DispatchTaskMeshGfx, "XYZ_DIM_LOC")
	taskedEntryPlace = field(pm4.DispatchTaskMeshGfx, "RING_ENTRY_LOC")
)

func (q *queue) nameTaskRing(p pm4.Packet) error {
	q.tasks.control = inMemory(taskControl.Of(p))
	return nil
}

func (q *queue) dispatchTasks(p pm4.Packet) error {
	return q.fillRing(1, taskEntryPlace.Of(p), p.Body()[3], func(uint32) (grid, error) { return grid(p.Body()), nil })
}

func (q *queue) dispatchTasksIndirectly(p pm4.Packet) error {
	all, err := q.gridsOf(p, inMemory(tasksArguments.Of(p)))
	if err != nil {
		return err
	}
	return q.fillRing(all.count, tasksEntryPlace.Of(p), p[len(p)-1], func(n uint32) (grid, error) {
		g, err := q.loadGrid(all, n)
		if err == nil {
			err = q.tell(tasksNumberPlace.Of(p)*tasksHaveNumber.Of(p), n)
		}
		if err == nil {
			err = q.tell(tasksGridPlace.Of(p)*tasksHaveGrid.Of(p), g[:]...)
		}
		return g, err
	})
}

// fillRing runs the groups of some grids, as far as there is room, and then ends the packet.
func (q *queue) fillRing(grids uint32, entryPlace uint64, start uint32, open func(number uint32) (grid, error)) error {
	t := &q.tasks
	defer func() {
		if !q.stalled {
			t.grid, t.launched = 0, 0
		}
	}()
	r, err := q.loadTaskRing()
	switch {
	case err != nil:
		return err
	case q.number == Graphics:
		return q.fault("the graphics queue cannot run task shaders")
	case start&(partialGroups.Mask()|threadDimensions.Mask()) != 0 || !startAtZero.IsSet(start) && grid(q.registers[startX:]) != grid{} || !shaderEnabled.IsSet(start):
		return q.refuse("task shaders with %v=%#x are not supported: their groups must be whole, and start at 0", initiator, start)
	}
	before := r.Written
	for ; t.grid < grids; t.grid, t.launched = t.grid+1, 0 {
		g, err := open(t.grid)
		if err == nil && g.size() > math.MaxUint32 {
			err = q.fault("a grid of %d x %d x %d groups is more than a task ring can count", g[0], g[1], g[2])
		}
		if err == nil {
			err = q.tell(entryPlace, uint32(r.Written-t.launched)) // A group adds its number.
		}
		for err == nil && t.launched < g.size() {
			if r.room() == 0 {
				return q.waitOnRing(r.Written != before, "full")
			}
			err = q.launchTasks(&r, g, start)
		}
		if err != nil && !q.passesOver(err) { // The other queue still needs the packet's end.
			return err
		}
	}
	if r.room() == 0 {
		return q.waitOnRing(r.Written != before, "full")
	}
	at, lap := r.entry(r.Written)
	if err := q.storeValue(at.plus(gridBytes), uint64(lap|endsPacket), 4); err != nil {
		return err
	}
	return q.storeValue(q.tasks.control.plus(writtenAt), r.Written+1, 8)
}

// launchTasks starts the largest box of the next groups that has room.
func (q *queue) launchTasks(r *taskRing, g grid, start uint32) error {
	var first, groups grid
	rest, count, whole := q.tasks.launched, uint64(1), true
	for axis, n := range g {
		first[axis], groups[axis], rest = uint32(rest%uint64(n)), 1, rest/uint64(n)
		if whole {
			groups[axis] = uint32(min(uint64(n-first[axis]), r.room()/count))
		}
		count, whole = count*uint64(groups[axis]), whole && groups[axis] == n
		q.set(dimX+register.ID(axis), n)
	}
	q.set(initiator, start)
	d := &q.commands.dispatch
	if err := q.decodeDispatch(d); err != nil {
		return err
	}
	d.First, d.Groups, d.State.InOrder = first, groups, false // The ring's entries keep the order.
	q.noteDispatch(d)
	q.countItems(d, [3]uint32{})
	if err := q.record(d); err != nil {
		return err
	}
	q.tasks.launched, r.Written = q.tasks.launched+count, r.Written+count
	return q.storeValue(q.tasks.control.plus(writtenAt), r.Written, 8)
}

// drawTasked draws what the ring holds, up to the end of the compute queue's packet.
func (q *queue) drawTasked(p pm4.Packet) error {
	r, err := q.loadTaskRing()
	if err != nil {
		return err
	}
	// One read takes all that is there, since on a device it waits for all draws so far.
	entries, err := q.loadEntries(&r)
	if err != nil {
		return err
	}
	q.noteFence()
	before, ended := r.Read, false
	for _, e := range entries {
		if _, lap := r.entry(r.Read); e.Flags&oddLap != lap || ended {
			break
		}
		ended = e.Flags&endsPacket != 0
		if !ended {
			if err = q.tell(taskedEntryPlace.Of(p), uint32(r.Read)); err == nil {
				err = q.drawGrid(e.Grid, taskedGridPlace.Of(p), p[len(p)-1])
			}
			if err != nil && !q.passesOver(err) {
				return err
			}
		}
		err, r.Read = nil, r.Read+1
	}
	for _, pointer := range [...]uint64{readAt, freedAt} {
		if err == nil && r.Read != before {
			err = q.storeValue(q.tasks.control.plus(pointer), r.Read, 8)
		}
	}
	if err != nil || ended {
		return err
	}
	return q.waitOnRing(r.Read != before, "empty")
}

type taskEntry struct {
	Grid  grid
	Flags uint32
}

func (q *queue) loadEntries(r *taskRing) (entries []taskEntry, err error) {
	const most = 1 << 16
	count := min(r.Written-r.Read, uint64(r.Entries), most)
	for entries = make([]taskEntry, count); count != 0 && err == nil; {
		into := entries[uint64(len(entries))-count:]
		pointer := r.Read + uint64(len(entries)-len(into))
		into = into[:min(count, uint64(r.Entries)-pointer%uint64(r.Entries))]
		at, _ := r.entry(pointer)
		var data []byte
		if data, err = q.load(at, taskEntryBytes*uint64(len(into))); err == nil {
			_, err = binary.Decode(data, binary.LittleEndian, into)
		}
		count -= uint64(len(into))
	}
	return entries, err
}
