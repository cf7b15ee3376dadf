package backend

import "time"

// Cause is why the host waited for the device.
type Cause uint8

// The causes.
const (
	ForFence      Cause = iota // Finish or Retire
	ForCaller                  // a read by the library's user, a recording or a tool
	ForPacket                  // commands, and what packets read
	ForIndirect                // the arguments of a draw or dispatch
	ForQuery                   // an occlusion query or a predicate
	ForShader                  // machine code, descriptors and kernel arguments
	ForMetadata                // DCC, CMASK or HTILE
	ForGeometry                // indices, tessellation factors and emits, for assembly on the CPU
	ForDirtyPages              // which pages some stores reached
	ForFallback                // work that moves to the CPU
	ForClient                  // the client wrote beside results that it had yet to get
	ForResources               // a ring or a pool was full, or memory is to be freed
	ForLoopCheck               // the device may have cut a loop short
	ForStop                    // earlier work may stop, and what comes next can be neither skipped nor undone
	Causes
)

var causeNames = [Causes]string{
	ForFence: "fence", ForCaller: "caller", ForPacket: "packet", ForIndirect: "indirect", ForQuery: "query",
	ForShader: "shader", ForMetadata: "metadata", ForGeometry: "geometry", ForDirtyPages: "dirty_pages",
	ForFallback: "fallback", ForClient: "client", ForResources: "resources", ForLoopCheck: "loop_check",
	ForStop: "stop_check",
}

func (c Cause) String() string { return causeNames[c] }

// Route is the way in which a draw's vertex work ran.
type Route uint8

// The routes.
const (
	VertexShader Route = iota
	MeshShader
	ComputeShader // with the indices assembled on the device
	CPUAssembly   // in compute, with vertex input that the CPU built
	Software      // the CPU back end
	Routes
)

var routeNames = [Routes]string{
	VertexShader: "vertex_shader", MeshShader: "mesh_shader", ComputeShader: "compute_shader",
	CPUAssembly: "cpu_assembly", Software: "software",
}

func (r Route) String() string { return routeNames[r] }

// Counters are running totals of what costs time.
type Counters struct {
	Waits       [Causes]uint64 // times that the host blocked on the device
	Draws       [Routes]uint64
	Dispatches  uint64
	Batches     uint64 // command buffers submitted to the device
	Barriers    uint64
	Uploaded    uint64 // bytes
	ReadBack    uint64
	VertexInput uint64 // bytes that the CPU built
	Detiles     uint64 // loads of a host image's level from guest memory
	WriteBacks  uint64 // and stores of one to guest memory
	Evictions   uint64 // of host images
	WaitTime    time.Duration
}

// Stats are running totals.
type Stats struct {
	Counters
	Translations  int // programs translated, not taken from a cache
	Pipelines     int // made for draws
	TranslateTime time.Duration
	DeviceTime    time.Duration // around dispatches and draws; transfers apart
	Programs      []ProgramStats
}

// ProgramStats describes one translation.
type ProgramStats struct {
	Name     string
	Wave     uint32
	Lowering string // "lane-local", "subgroup", "folded", or "interpreted" on the CPU
	Why      string // what ruled out a cheaper lowering
}
