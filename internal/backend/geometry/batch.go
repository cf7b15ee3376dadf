package geometry

import (
	"slices"

	"github.com/wavelift/wavelift/internal/work"
)

// MaxLanes bounds Groups times Lanes of a Batch.
const MaxLanes = 1 << 16

// Batch is workgroups of one stage, and what they are given.
type Batch struct {
	Groups, Lanes int
	// Lane has a word for each lane of each group, and Group one for each group.
	// An input that is all zeros may be nil.
	Lane  [work.GeometryInputs][]uint32
	Group [work.GroupInputs][]uint32

	// StartsStrip says of each group whether a line stipple that continues starts again there.
	StartsStrip []bool

	// Messages is not nil for Draw.Geometry. Whoever runs that appends each
	// lane's exports of work.Message to the lane's list.
	Messages [][]uint8

	spare [work.GeometryInputs][]uint32
}

func (b *Batch) reset(stage *work.Dispatch) {
	b.Groups, b.Lanes, b.StartsStrip = 0, int(stage.State.Group[0]), b.StartsStrip[:0]
	for i, column := range b.Lane {
		if column != nil {
			b.spare[i], b.Lane[i] = column[:0], nil
		}
	}
	for i := range b.Group {
		b.Group[i] = b.Group[i][:0]
	}
}

func (b *Batch) full() bool { return (b.Groups+1)*b.Lanes > MaxLanes }

// open adds an empty group.
func (b *Batch) open() {
	b.Groups++
	b.StartsStrip = append(b.StartsStrip, false)
	for i, column := range b.Lane {
		if column != nil {
			b.Lane[i] = extend(column, b.Lanes)
		}
	}
	for i := range b.Group {
		b.Group[i] = append(b.Group[i], 0)
	}
}

func extend(column []uint32, zeros int) []uint32 {
	column = slices.Grow(column, zeros)[:len(column)+zeros]
	clear(column[len(column)-zeros:])
	return column
}

// last is an input of the open group.
func (b *Batch) last(in work.GroupInput) *uint32 { return &b.Group[in][b.Groups-1] }

// claim takes the open group's next lane of those that a count counts.
func (b *Batch) claim(count work.GroupInput) uint32 {
	*b.last(count)++
	return *b.last(count) - 1
}

// set gives a lane of the open group an input.
func (b *Batch) set(in work.Input, lane, value uint32) {
	if value == 0 {
		return
	}
	if b.Lane[in] == nil {
		b.Lane[in] = extend(b.spare[in], b.Groups*b.Lanes)
	}
	b.Lane[in][(b.Groups-1)*b.Lanes+int(lane)] = value
}

// countWaves finishes a batch whose groups need so many lanes for each primitive.
func (b *Batch) countWaves(wave, amplification uint32) {
	for g := range b.Groups {
		lanes := min(max(b.Group[work.VertexCount][g], b.Group[work.PrimitiveCount][g]*amplification), uint32(b.Lanes))
		b.Group[work.WaveCount][g] = (lanes + wave - 1) / wave
	}
}
