package explain_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/compiler/ir"
	"github.com/wavelift/wavelift/internal/debug/check"
	"github.com/wavelift/wavelift/internal/debug/explain"
	"github.com/wavelift/wavelift/internal/debug/explain/explaintest"
	"github.com/wavelift/wavelift/internal/debug/trace"
	"github.com/wavelift/wavelift/internal/debug/why"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
	"github.com/wavelift/wavelift/job"
)

var (
	onCPU    = wavelift.Options{Backend: wavelift.CPU}
	programs = flag.Int("programs", 40, "how many random programs the tools are tried on")
)

func load(t testing.TB, corpus, path string) *job.Job {
	j, err := job.Load(filepath.Join(testenv.Corpus(t, corpus), path))
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func watchAll(executed func(*explain.Event)) explain.Watch {
	return explain.Watch{
		Draw: func(*explain.Item) work.Probes { return work.ProbeAll }, Group: func(*explain.Group) work.Probes { return work.ProbeAll },
		Executed: executed,
	}
}

// Probes must leave the results alone, and the registers and addresses that
// they show must be those with which memory was written.
func TestEventsAgreeWithMemory(t *testing.T) {
	for _, j := range []*job.Job{
		load(t, "kernels", "buffer_descriptors/w64.toml"), load(t, "kernels", "wave_shuffle/w32.toml"), load(t, "kernels", "function_pointers/w32.toml"),
		load(t, "kernels", "saxpy/o0.toml"), load(t, "driver", "compute-subgroup"), load(t, "driver", "draw-tessellation"),
	} {
		var s explain.Session
		stores := 0
		s.Watch = watchAll(func(e *explain.Event) {
			var piece [64]int
			want := map[uint64]uint32{}
			for _, touch := range e.Touches {
				if use := e.Stored(piece[touch.Lane]); use >= 0 && touch.WritesMemory() && touch.Op == ir.Store && touch.Bytes == 4 {
					want[touch.Address] = e.Wave.Registers[e.Uses[use].Reg][touch.Lane]
				}
				piece[touch.Lane]++
			}
			for address, word := range want {
				var got [4]byte
				stores++
				if s.Memory.Read(memory.Address(address), got[:]) != nil || binary.LittleEndian.Uint32(got[:]) != word {
					t.Fatalf("%s: %v: %#x holds %x, not %#x", j.Path, e.Where(explain.NoLane), address, got, word)
				}
			}
		})
		if report, err := s.Run(t.Context(), j, onCPU); err != nil || report.Status != job.OK || stores == 0 {
			t.Errorf("%s: %v, %v, %d stores", j.Path, report, err, stores)
		}
	}
}

// randomInstruction returns one that runs, whatever its operands are.
func randomInstruction(t *testing.T, r *rand.Rand) string {
	for {
		code := binary.LittleEndian.AppendUint64(nil, r.Uint64()&(r.Uint64()|0xfffc_0000))
		code = append(code, make([]byte, 12)...)
		code[3] |= byte(r.IntN(4)) * 0x40
		in, err := isa.Target{}.Decode(code)
		if err != nil || in.Encoding == isa.SOPP || strings.Contains(in.Opcode.String(), "pc_") {
			continue
		}
		text := ".byte " + strings.Trim(strings.Join(strings.Fields(fmt.Sprint(code[:in.Size])), ","), "[]") + ";"
		if report, err := (explaintest.Compute{Programs: []string{text}}).Job(t).Run(t.Context(), wavelift.Options{Backend: wavelift.CPU, Budget: 100}); err == nil && report.Stop == nil {
			return text
		}
	}
}

func TestToolsTakeAnyInstruction(t *testing.T) {
	for seed := range uint64(*programs) {
		r, source := rand.New(rand.NewPCG(seed, 0)), ""
		for range 6 {
			source += randomInstruction(t, r)
		}
		source += fmt.Sprintf("s_mov_b32 exec_lo, -1; s_mov_b64 s[0:1], 0x200000; v_mov_b32 v255, 0; global_store_dword v255, v%d, s[0:1]", r.IntN(4))
		j, options := explaintest.Compute{Programs: []string{source}, Threads: 40}.Job(t), wavelift.Options{Budget: 1000}
		_, checkErr := check.Run(t.Context(), j, check.Options{Options: options})
		_, whyErr := why.Ask(t.Context(), j, options, why.Question{At: "out", Depth: 8})
		_, traceErr := trace.Run(t.Context(), j, options, trace.Choice{Workgroup: &[3]uint32{}, Lane: int(seed%2) - 1}, func(*trace.Line) error { return nil })
		if checkErr != nil || whyErr != nil || traceErr != nil {
			t.Errorf("%s: %v, %v, %v", source, checkErr, whyErr, traceErr)
		}
	}
}

// BenchmarkWatching shows what the tools cost beside a plain run. Use -cpu 1.
func BenchmarkWatching(b *testing.B) {
	j := load(b, "kernels", "sgemm/w32.toml")
	for _, c := range []struct {
		name string
		run  func() (any, error)
	}{
		{"run", func() (any, error) { return j.Run(b.Context(), onCPU) }},
		{"check", func() (any, error) { return check.Run(b.Context(), j, check.Options{}) }},
		{"why", func() (any, error) { return why.Ask(b.Context(), j, onCPU, why.Question{At: "result"}) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := c.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
