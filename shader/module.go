package shader

import (
	"fmt"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/compiler"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/compiler/spirv/spv"
	"github.com/wavelift/wavelift/internal/work"
)

// Module is a shader, whose entry point is "main", and what to bind to
// it. Its JSON form is what "wavelift translate" writes.
type Module struct {
	SPIRV []uint32 `json:"-"`

	Name      string          `json:"kernel"`
	Model     string          `json:"model"` // "compute", "vertex" or "fragment"
	Wave      uint32          `json:"wave"`
	Group     [3]uint32       `json:"group,omitzero"` // one host workgroup runs one such guest workgroup
	Lowering  string          `json:"lowering"`       // "lane-local", "subgroup" or "folded"
	Why       string          `json:"why,omitempty"`
	Host      *wavelift.Probe `json:"host"` // on which alone it is exact
	HostFloat bool            `json:"host_float"`

	Invocations uint32      `json:"invocations,omitempty"` // in a host workgroup
	Bindings    []Binding   `json:"bindings"`
	Parameters  []Parameter `json:"parameters"`                 // the words of binding 0 that it may read
	Spans       uint32      `json:"spans"`                      // entries in the span table of binding 1
	LDSBuffer   uint32      `json:"lds_buffer_bytes,omitempty"` // for each workgroup, at "lds_address"
	Tables      []uint32    `json:"tables,omitempty"`           // constants, at "tables_address"
	// CodeAddress is set if the program takes its own address, as it does to
	// read constants. Its code object's image must then be mapped there.
	CodeAddress uint64 `json:"code_address,omitempty"`

	// What passes from the vertex to the fragment shader, and what that gives, by
	// location: "vec4", "uvec4" or "ivec4".
	Attributes []string `json:"attributes,omitempty"`
	Colors     []string `json:"colors,omitempty"`

	ArgumentBytes uint64     `json:"argument_bytes,omitempty"` // at "kernel_arguments"
	Arguments     []Argument `json:"arguments,omitempty"`
	Stops         []Stop     `json:"stops"`
}

// Release lets a later translation use the storage of m.SPIRV, and sets that to nil.
// It is optional, and helps a program that translates many kernels.
func (m *Module) Release() {
	spv.Recycle(m.SPIRV)
	m.SPIRV = nil
}

// Binding is a buffer descriptor.
type Binding struct {
	Set     uint32 `json:"set"`
	Binding uint32 `json:"binding"`
	Name    string `json:"name"` // "parameters" or "control"
	Type    string `json:"type"` // "uniform_buffer" or "storage_buffer"
	Bytes   uint32 `json:"bytes"`
}

// Parameter is one word of the parameters. A 64-bit value has two, whose names
// end in ".low" and ".high".
type Parameter struct {
	Offset uint32 `json:"offset"` // in bytes
	Name   string `json:"name"`
}

// Argument is a field of a kernel's arguments.
type Argument struct {
	Offset uint64 `json:"offset"`
	Bytes  uint64 `json:"bytes"`
	Kind   string `json:"kind"` // as in the code object's metadata
	Type   string `json:"type,omitempty"`
}

// Stop is what a site's number means in the stop record.
type Stop struct {
	Site   uint32 `json:"site"`
	Kind   string `json:"kind"`   // "fault", "refusal" or "hang"
	What   string `json:"what"`   // may have a printf verb for the record's value
	Offset int64  `json:"offset"` // of the instruction, from the entry
}

var header = []Parameter{
	{4 * abi.ParamFirstGroup, "first_group.x"}, {4*abi.ParamFirstGroup + 4, "first_group.y"}, {4*abi.ParamFirstGroup + 8, "first_group.z"},
	{4 * abi.ParamSerial, "serial"},
	{4 * abi.ParamLDS, "lds_address.low"}, {4*abi.ParamLDS + 4, "lds_address.high"},
	{4 * abi.ParamBudget, "budget"}, {4 * abi.ParamTwo, "two"},
	{4 * abi.ParamTables, "tables_address.low"}, {4*abi.ParamTables + 4, "tables_address.high"},
}

func describe(t *compiler.Module, d *work.Dispatch, meanings []string, o Options, target compiler.Target) *Module {
	m := &Module{SPIRV: t.Words, Name: d.Program.Label(), Model: "compute", Wave: d.State.Wave, Group: d.State.Group,
		Lowering: t.Stats.Lowering, Why: t.Stats.Why, Host: o.Host, HostFloat: o.HostFloat,
		Invocations: t.Invocations, Spans: 1 << target.Host.MappingBits, LDSBuffer: t.LDSBuffer, Tables: t.Tables,
		Parameters: append(make([]Parameter, 0, len(header)+len(meanings)), header...), Stops: make([]Stop, 0, len(t.Sites))}
	m.Bindings = []Binding{
		{0, abi.ParameterBinding, "parameters", "uniform_buffer", (t.Preamble.Words + 3) / 4 * 16},
		{0, abi.ControlBinding, "control", "storage_buffer", 4 * (abi.MappingTable + abi.MappingWords*m.Spans)},
	}
	for i, register := range t.Preamble.UserData() {
		var name string
		if int(register) < len(meanings) {
			name = meanings[register]
		} else {
			name = fmt.Sprint("user_data.", register)
		}
		m.Parameters = append(m.Parameters, Parameter{4 * (abi.ParamHeaderWords + uint32(i)), name})
	}
	if t.Lifted.Placed {
		m.CodeAddress = uint64(o.address())
	}
	for i, site := range t.Sites {
		s := Stop{uint32(i + 1), "refusal", site.Problem.What, int64(site.At)}
		if site.Problem.Fault {
			s.Kind = "fault"
		} else if site.Problem == (ir.Problem{}) {
			s.Kind, s.What = "hang", "a loop used up the budget"
		}
		m.Stops = append(m.Stops, s)
	}
	return m
}
