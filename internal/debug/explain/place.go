package explain

import (
	"fmt"
	"strings"

	"github.com/wavelift/wavelift/internal/debug/source"
	"github.com/wavelift/wavelift/internal/stop"
)

// Place is how every tool says where something happened. What does not apply
// is left out.
type Place struct {
	Step     int `json:"step,omitempty"`     // from 1
	Dispatch int `json:"dispatch,omitempty"` // from 1, through the whole job
	Draw     int `json:"draw,omitempty"`     // likewise
	stop.Place
	// Call is what a running program did to cause the work. Driver: the work is its driver's own, such as a clear or a copy.
	Call   string `json:"call,omitempty"`
	Driver bool   `json:"driver,omitempty"`

	Stage     string     `json:"stage,omitempty"`     // of a draw's program
	Workgroup *[3]uint32 `json:"workgroup,omitempty"` // in a draw, counted along x through its stage
	Wave      *uint32    `json:"wave,omitempty"`      // in the workgroup
	Lane      *uint32    `json:"lane,omitempty"`
	Thread    *[3]uint32 `json:"thread,omitempty"` // the work-item's id in the grid
	Pixel     *[2]uint32 `json:"pixel,omitempty"`

	// Frames has the instruction's place in the source, and those of the calls that led there.
	Frames source.Stack `json:"frames,omitempty"`
}

func (p Place) String() string {
	var parts []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	packet, program := p.Place, p.Place
	packet.Program, packet.Instruction, packet.Source, program.Packet = "", "", "", ""
	if p.Frames != nil {
		program.Source = "" // whoever prints a place prints its frames after it
	}
	add(p.Step != 0, "step %d", p.Step)
	add(p.Packet != "" && p.Call == "", "%v", packet)
	add(p.Dispatch != 0, "dispatch %d", p.Dispatch)
	add(p.Draw != 0, "draw %d", p.Draw)
	add(p.Driver, "the driver's own")
	add(p.Call != "", "%s", p.Call)
	add(p.Stage != "", "%s stage", p.Stage)
	if p.Workgroup != nil {
		add(true, "workgroup %s", Tuple(p.Workgroup[:]))
	}
	if p.Wave != nil {
		add(true, "wave %d", *p.Wave)
	}
	if p.Lane != nil {
		add(true, "lane %d", *p.Lane)
	}
	if p.Thread != nil {
		add(true, "thread %s", Tuple(p.Thread[:]))
	}
	if p.Pixel != nil {
		add(true, "pixel %s", Tuple(p.Pixel[:]))
	}
	add(p.Program != "", "%v", program)
	return strings.Join(parts, ", ")
}

// Context is the place without its instruction.
func (p Place) Context() Place {
	p.Offset, p.Instruction, p.Source, p.Frames = 0, "", "", nil
	return p
}

// Tuple prints numbers as the flags take them.
func Tuple(numbers []uint32) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}
