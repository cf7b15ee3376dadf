//wavelift:portable

package setup

import "github.com/wavelift/wavelift/internal/builtin"

// The built-ins here let a device act on numbers that the host has not seen. Each
// runs in a row of invocations, and takes its own number last. Addresses are the
// device's.

// GridWidth is how many groups a row of a mesh shader's grid has, and
// MaxMeshGroups how many all rows do. Every host allows these.
const (
	GridWidth     = 65535
	MaxMeshGroups = 1 << 22
)

// MaxGroups bounds one dispatch of the host's. lavapipe counts its groups in a 32-bit int.
const MaxGroups = 1 << 30

// Refusal says where to report work that the host cannot carry out.
type Refusal struct {
	StopRecord [2]uint32
	Serial     uint32
}

// The sites of such stops.
const (
	TooManyGroups = 1 + iota
	IndicesPastBuffer
)

func (r Refusal) report(m builtin.Memory, site uint32) {
	if at := Address(r.StopRecord); m.Load32(at) == 0 {
		m.Store32(at, site)
		m.Store32(at+4, r.Serial)
	}
}

// DrawForm is what shapes the conversion of an indirect draw.
type DrawForm struct {
	Indexed     uint32
	HasCount    uint32 // the word at CountAt may lower Count
	First, Next uint32 // how many vertices the first primitive takes, and each further one
	Invocations uint32 // of a geometry program
	GroupItems  uint32 // runs for a primitive in a mesh shader's group; 0 for a vertex shader
	Lanes       uint32 // in such a group
}

// IndirectDraws are the guest's.
type IndirectDraws struct {
	Arguments, CountAt, Records [2]uint32
	Count, Stride, IndexCount   uint32
	Meshlets                    Meshlets // of the whole index buffer
	Refusal                     Refusal
}

// DrawRecord is one of them, as the host and its shaders read it.
type DrawRecord struct {
	Command    [5]uint32 // Vulkan's arguments
	Items      uint32    // primitives of all instances, times Invocations
	Primitives uint32    // of one instance
	_          uint32
	Arguments  [4]uint32 // by work.Argument
	// If it has meshlets, Items counts its groups.
	Meshlets, FirstMeshlet uint32
	_                      [2]uint32
}

const drawRecordBytes = 64

// ConvertDraw writes the DrawRecord of a draw.
//
//wavelift:builtin
func ConvertDraw(m builtin.Memory, form DrawForm, d IndirectDraws, n uint32) {
	if n >= d.Count {
		return
	}
	var count, instances, firstIndex, baseVertex, baseInstance uint32
	if form.HasCount == 0 || n < m.Load32(Address(d.CountAt)) {
		at := Address(d.Arguments) + uint64(n)*uint64(d.Stride)
		count, instances = m.Load32(at), m.Load32(at+4)
		if form.Indexed != 0 {
			at += 4
			firstIndex = m.Load32(at + 4)
		}
		baseVertex, baseInstance = m.Load32(at+8), m.Load32(at+12)
	}
	primitives := uint32(0)
	if count >= form.First && instances != 0 {
		primitives = (count-form.First)/form.Next + 1
	}
	items := uint64(primitives) * uint64(instances)
	command := [5]uint32{form.vertices(m, d, primitives, firstIndex), instances, firstIndex, 0, 0}
	var meshlets, firstMeshlet uint32
	if form.GroupItems != 0 {
		if items > (MaxMeshGroups-GridWidth)*uint64(form.GroupItems)/uint64(form.Invocations) {
			d.Refusal.report(m, TooManyGroups)
			items = 0
		}
		items *= uint64(form.Invocations)
		groups := (uint32(items) + form.GroupItems - 1) / form.GroupItems
		if d.Meshlets.Count != 0 && items != 0 && firstIndex%3 == 0 && uint64(firstIndex)+3*uint64(primitives) <= uint64(d.IndexCount) {
			firstMeshlet = d.Meshlets.holding(m, form.Lanes, firstIndex/3)
			count := d.Meshlets.holding(m, form.Lanes, firstIndex/3+primitives-1) - firstMeshlet + 1
			if count*instances < groups {
				meshlets, groups = count, count*instances
				items = uint64(groups)
			}
		}
		command = [5]uint32{min(groups, GridWidth), (groups + GridWidth - 1) / GridWidth, 1, 0, 0}
	}
	record := [14]uint32{command[0], command[1], command[2], command[3], command[4], uint32(items), max(primitives, 1), 0, baseVertex, baseInstance, firstIndex, n,
		meshlets, firstMeshlet}
	for i := uint32(0); i < 14; i++ {
		m.Store32(Address(d.Records)+uint64(n*drawRecordBytes+4*i), record[i])
	}
}

// vertices is how many a host is to draw. Indices past the guest's buffer are 0,
// which a host does not promise. So the triangles that have only those, and no
// area, are left out.
func (form DrawForm) vertices(m builtin.Memory, d IndirectDraws, primitives, firstIndex uint32) uint32 {
	if primitives == 0 || form.GroupItems != 0 {
		return 0
	}
	count, room := form.First+(primitives-1)*form.Next, max(d.IndexCount, firstIndex)-firstIndex
	if form.Indexed == 0 || count <= room {
		return count
	}
	if room != 0 && (form.First != form.Next || room%form.First != 0) {
		d.Refusal.report(m, IndicesPastBuffer)
		return 0
	}
	return room
}

// IndirectDispatch is the guest's.
type IndirectDispatch struct {
	From, To [2]uint32
	Limits   [3]uint32
	Refusal  Refusal
}

// ConvertDispatch copies a grid that is within the host's limits.
//
//wavelift:builtin
func ConvertDispatch(m builtin.Memory, d IndirectDispatch, n uint32) {
	if n != 0 {
		return
	}
	var groups [3]uint32
	empty, fits := false, true
	for axis := uint32(0); axis < 3; axis++ {
		groups[axis] = m.Load32(Address(d.From) + uint64(4*axis))
		empty, fits = empty || groups[axis] == 0, fits && groups[axis] <= d.Limits[axis]
	}
	fits = fits && uint64(groups[1])*uint64(groups[2]) <= MaxGroups && uint64(groups[0])*uint64(groups[1]*groups[2]) <= MaxGroups
	if !fits && !empty {
		d.Refusal.report(m, TooManyGroups)
	}
	for axis := uint32(0); axis < 3; axis++ {
		if !fits {
			groups[axis] = 0
		}
		m.Store32(Address(d.To)+uint64(4*axis), groups[axis])
	}
}

// Condition is a work.Predicate.
type Condition struct {
	From, To         [2]uint32
	Wide, RunsIfZero uint32
}

// DecideCondition stores 1 if predicated work is to run, and otherwise 0.
//
//wavelift:builtin
func DecideCondition(m builtin.Memory, c Condition, n uint32) {
	if n == 0 {
		value := m.Load32(Address(c.From)) | m.Load32(Address(c.From)+uint64(4*c.Wide))
		m.Store32(Address(c.To), min(value, 1)^c.RunsIfZero)
	}
}

// SampleSum is the results of some occlusion queries, of 64 bits each.
type SampleSum struct {
	Results, Total [2]uint32
	Count          uint32
	Report, Base   [2]uint32 // unless Report is 0, it gets the new total plus Base
}

// SumSamples adds them to a running total.
//
//wavelift:builtin
func SumSamples(m builtin.Memory, s SampleSum, n uint32) {
	if n != 0 {
		return
	}
	total := load64(m, Address(s.Total))
	for i := uint32(0); i < s.Count; i++ {
		total += load64(m, Address(s.Results)+uint64(8*i))
	}
	store64(m, Address(s.Total), total)
	if Address(s.Report) != 0 {
		store64(m, Address(s.Report), total+Address(s.Base))
	}
}

func load64(m builtin.Memory, at uint64) uint64 {
	return uint64(m.Load32(at)) | uint64(m.Load32(at+4))<<32
}

func store64(m builtin.Memory, at, value uint64) {
	m.Store32(at, uint32(value))
	m.Store32(at+4, uint32(value>>32))
}
