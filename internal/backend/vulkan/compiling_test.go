package vulkan

import (
	"errors"
	"math"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/vk"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/isa"
)

// holdWorkers keeps the driver from compiling any guest's program until the result is called.
func (r *rig) holdWorkers() (release func()) {
	var holding sync.WaitGroup
	released := make(chan struct{})
	for range runtime.GOMAXPROCS(0) {
		holding.Add(1)
		r.pipelines.Start("nothing", func() (vk.Pipeline, error) {
			holding.Done()
			<-released
			return 0, nil
		})
	}
	holding.Wait()
	return sync.OnceFunc(func() { close(released) })
}

func TestDispatchesAreRecordedWhileTheyCompile(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		const at memory.Address = 0x10000
		r := validatedRig(t)
		if r.device.Host.CutsLoops {
			t.Skip("a program with a loop runs alone here")
		}
		r.mapWords(at, 16)
		release := r.holdWorkers()
		defer release()
		waited := time.AfterFunc(time.Minute, release) // or a failure would hang
		// The loop may stop, so the dispatches behind it have a predicate.
		for _, s := range []stamp{{addend: 1}, {addend: 2, iterations: 3}, {addend: 3}, {addend: 4, anywhere: true}} {
			s.at = at
			r.stamp(s)
		}
		if !waited.Stop() {
			t.Error("recording waited for the driver")
		}
		release()
		r.expect(at, ((1*3+2)*3+3)*3+4)
	})
}

func TestAServerPreloadsWhatItUsedLastTime(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		const at memory.Address = 0x10000
		t.Setenv(diskcache.Variable, t.TempDir())
		run := func(s stamp) (before, after int) {
			r := newRig(t, backend.Options{Shared: true})
			defer r.Close()
			r.mapWords(at, 16)
			before, s.at, s.addend = r.pipelines.Count(), at, 7
			r.stamp(s)
			r.expect(at, 7)
			return before, r.pipelines.Count()
		}
		cold, used := run(stamp{})
		if before, after := run(stamp{}); before <= cold || before != used || after != used {
			t.Errorf("the first run went from %d pipelines to %d, and the second from %d to %d", cold, used, before, after)
		}
		if before, after := run(stamp{iterations: 2}); after <= before {
			t.Errorf("another program took a preloaded pipeline: %d before it, and %d after", before, after)
		}
	})
}

func TestTheCPUStandsInOnlyWhereItGivesTheDevicesBits(t *testing.T) {
	const at, codeAt memory.Address = 0x10000, 0x100000
	const lanes, steps, mode = 256, 3000, 0x2c0
	source := "v_lshlrev_b32 v1, 2, v0\n global_load_dword v2, v1, s[0:1]\n v_mov_b32 v3, v0\n" +
		strings.Repeat("v_xad_u32 v3, v3, v2, v0\n", steps) + `
		v_log_f32 v2, v2
		v_sin_f32 v2, v2
		v_exp_f32 v2, v2
		v_rsq_f32 v2, v2
		v_xor_b32 v2, v2, v3
		global_store_dword v1, v2, s[0:1]
		s_endpgm`
	for _, firstUse := range []bool{true, false} {
		t.Setenv(diskcache.Variable, "off")
		r := newRig(t, backend.Options{Impatient: true})
		r.device.Quirks.CompilesAtFirstUse = firstUse
		code, err := isa.Target{}.Assemble(source)
		r.must(err)
		_, err = r.space.Map(codeAt, bytesOf(code))
		r.must(err)
		words, want := r.mapWords(at, lanes), make([]uint32, lanes)
		for i := range uint32(lanes) {
			words[i] = math.Float32bits(1 + float32(i)/7)
			filler := i
			for range steps {
				filler = (filler ^ words[i]) + i
			}
			want[i] = filler ^ softfloat.Rsq32(softfloat.Exp232(softfloat.Sin32(softfloat.Log232(words[i], mode), mode), mode), mode)
		}
		d := stamp{at: at}.dispatch()
		d.Program.Entry, d.State.Group[0], d.State.Mode = codeAt, lanes, mode

		time.AfterFunc(patience*5/4, r.holdWorkers())
		compiling, declined := errors.AsType[*backend.Compiling](r.Record(t.Context(), d))
		if declined != firstUse {
			t.Fatalf("compiling at first use is %v, and declined is %v", firstUse, declined)
		} else if declined {
			compiling.CPUTime = time.Hour
			r.must(r.Record(t.Context(), d))
			for i, word := range want {
				r.expect(at+memory.Address(4*i), word)
			}
		}
	}
}
