package wavelift

import (
	"fmt"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/gpu"
)

// Counters tell what costs time. The maps leave out counts of zero;
// docs/library.md explains their keys.
type Counters struct {
	// Waits counts the times that the host blocked on the device, by cause. In a
	// frame that runs at full speed the only cause is "fence".
	Waits map[string]uint64 `json:"waits"`
	// Draws counts draws by the route of their vertex work. From the fastest:
	// "vertex_shader", "mesh_shader", "compute_shader", "cpu_assembly", "software".
	Draws        map[string]uint64 `json:"draws"`
	Dispatches   uint64            `json:"dispatches"`
	Batches      uint64            `json:"batches"` // command buffers submitted to the device
	Barriers     uint64            `json:"barriers"`
	Uploaded     uint64            `json:"uploaded_bytes"`
	ReadBack     uint64            `json:"read_back_bytes"`
	VertexInput  uint64            `json:"vertex_input_bytes"` // that the CPU built
	Detiles      uint64            `json:"detiles"`            // loads of a host image's level from guest memory
	WriteBacks   uint64            `json:"write_backs"`        // stores of one to guest memory
	Evictions    uint64            `json:"evictions"`          // of host images
	Translations uint64            `json:"translations"`
	WaitSeconds  float64           `json:"wait_seconds"` // of all Waits
	// HostSeconds is the wall time spent in Submit and Launch, less their waits.
	HostSeconds float64 `json:"host_seconds"`
}

func countersOf(s *gpu.Stats) Counters {
	return Counters{
		Waits: byName[backend.Cause](s.Waits[:]), Draws: byName[backend.Route](s.Draws[:]),
		Dispatches: s.Dispatches, Batches: s.Batches, Barriers: s.Barriers,
		Uploaded: s.Uploaded, ReadBack: s.ReadBack, VertexInput: s.VertexInput,
		Detiles: s.Detiles, WriteBacks: s.WriteBacks, Evictions: s.Evictions, Translations: uint64(s.Translations),
		WaitSeconds: s.WaitTime.Seconds(), HostSeconds: s.HostTime.Seconds(),
	}
}

func byName[Key ~uint8](counts []uint64) map[string]uint64 {
	named := map[string]uint64{}
	for i, n := range counts {
		if n != 0 {
			named[fmt.Sprint(Key(i))] = n
		}
	}
	return named
}

// Since returns what has been counted after an earlier reading from the same GPU.
func (c Counters) Since(earlier Counters) Counters {
	return Counters{
		Waits: growth(c.Waits, earlier.Waits), Draws: growth(c.Draws, earlier.Draws),
		Dispatches:   c.Dispatches - earlier.Dispatches,
		Batches:      c.Batches - earlier.Batches,
		Barriers:     c.Barriers - earlier.Barriers,
		Uploaded:     c.Uploaded - earlier.Uploaded,
		ReadBack:     c.ReadBack - earlier.ReadBack,
		VertexInput:  c.VertexInput - earlier.VertexInput,
		Detiles:      c.Detiles - earlier.Detiles,
		WriteBacks:   c.WriteBacks - earlier.WriteBacks,
		Evictions:    c.Evictions - earlier.Evictions,
		Translations: c.Translations - earlier.Translations,
		WaitSeconds:  c.WaitSeconds - earlier.WaitSeconds,
		HostSeconds:  c.HostSeconds - earlier.HostSeconds,
	}
}

func growth(now, earlier map[string]uint64) map[string]uint64 {
	grown := map[string]uint64{}
	for name, n := range now {
		if n > earlier[name] {
			grown[name] = n - earlier[name]
		}
	}
	return grown
}
