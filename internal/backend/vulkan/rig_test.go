package vulkan

import (
	"context"
	"errors"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/testenv"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// open returns a back end that is closed when the test ends.
func open(t testing.TB, space *memory.Space, o backend.Options) *Backend {
	b, err := New(space, o, -1)
	if errors.Is(err, ErrNoDevice) || errors.Is(err, device.ErrNoLayer) {
		testenv.Missing(t, err.Error())
	} else if err != nil {
		t.Fatal(err)
	}
	instance := b.instance
	t.Cleanup(func() {
		b.Close()
		// The layer also speaks of what outlives the device.
		if err := instance.ValidationMessages(); err != nil {
			t.Error(err)
		}
	})
	return b
}

func bytesOf[T any](words []T) []byte { return device.BytesOf(words) }

// A stamp has each group replace its word w by 3w + addend, which shows every dispatch
// and their order. s[0:1] is the first word, s2 to s4 are strides, s5 is the addend,
// s6 counts iterations, and the group's ids follow.
const (
	stampStart = `
		v_mul_lo_u32 v1, s7, s2
		v_mul_lo_u32 v2, s8, s3
		v_mul_lo_u32 v3, s9, s4
		v_add3_u32 v1, v1, v2, v3
		v_add_co_u32 v2, vcc_lo, s0, v1
		v_add_co_ci_u32 v3, vcc_lo, s1, v0, vcc_lo
	`
	// No analysis follows an address through LDS.
	stampHides = `
		ds_write_b64 v0, v[2:3] offset:65528
		ds_read_b64 v[2:3], v0 offset:65528
	`
	stampLoops = `
		again: s_sub_u32 s6, s6, 1
		s_mul_i32 s2, s2, s2
		s_cmp_lg_u32 s6, 0
		s_cbranch_scc1 again
		s_add_u32 s5, s5, s6
	`
	stampEnd = `
		global_load_dword v4, v[2:3], off
		v_mul_lo_u32 v4, v4, 3
		v_add_nc_u32 v4, s5, v4
		global_store_dword v[2:3], v4, off
		s_endpgm
	`
)

// The programs lie above all that tests map, in a mapping of their own.
const stampsAt, stampBytes = 0x7000_0000_0000, 0x400

// rig is a Backend that runs stamps.
type rig struct {
	testing.TB
	*Backend
	space memory.Space
}

func newRig(t testing.TB, o backend.Options) *rig {
	r := &rig{TB: t}
	r.Backend = open(t, &r.space, o)
	code := make([]byte, 3*stampBytes)
	for i, middle := range []string{"", stampHides, stampLoops} {
		words, err := isa.Target{}.Assemble(stampStart + middle + stampEnd)
		r.must(err)
		copy(code[i*stampBytes:], bytesOf(words))
	}
	_, err := r.space.Map(stampsAt, code)
	r.must(err)
	return r
}

func validatedRig(t *testing.T) *rig {
	t.Setenv("WAVELIFT_VALIDATE", "1")
	return newRig(t, backend.Options{})
}

// bothWays tests with the device's memory as it is, and as if the host could
// not reach it.
func bothWays(t *testing.T, test func(r *rig)) {
	for _, name := range []string{"native", "staged"} {
		t.Run(name, func(t *testing.T) {
			r := validatedRig(t)
			r.device.Unified = r.device.Unified && name == "native"
			test(r)
		})
	}
}

func (r *rig) must(err error) {
	if err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

// mapWords maps n words, each of which starts as its index.
func (r *rig) mapWords(at memory.Address, n int) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = uint32(i)
	}
	_, err := r.space.Map(at, bytesOf(words))
	r.must(err)
	return words
}

type stamp struct {
	at                 memory.Address
	first, groups      [3]uint32 // by default, one group
	addend, iterations uint32
	anywhere           bool // it also takes all of LDS
	packet             string
}

func (s stamp) dispatch() *work.Dispatch {
	d := &work.Dispatch{Program: work.Program{Entry: stampsAt, Name: "stamp"}, First: s.first, Origin: stop.Place{Packet: s.packet},
		State: work.State{GPU: profile.GFX1030, Wave: 32, Group: [3]uint32{1, 1, 1}, VGPRs: 8, UserSGPRs: 7, GroupIDs: [3]bool{true, true, true}, ThreadIDs: 1}}
	if s.anywhere {
		d.Program.Entry, d.State.LDSBytes = stampsAt+stampBytes, work.MaxLDSBytes
	} else if s.iterations > 0 {
		d.Program.Entry = stampsAt + 2*stampBytes
	}
	d.UserData = [work.MaxUserData]uint32{uint32(s.at), uint32(s.at >> 32), 5: s.addend, s.iterations}
	stride := uint32(4)
	for axis := range d.Groups {
		d.Groups[axis], d.UserData[2+axis] = max(s.groups[axis], 1), stride
		stride *= d.First[axis] + d.Groups[axis]
	}
	return d
}

func (r *rig) try(ctx context.Context, s stamp) error { return r.Record(ctx, s.dispatch()) }

func (r *rig) stamp(s stamp) {
	r.Helper()
	r.must(r.try(context.Background(), s))
}

func (r *rig) readAll() error { return r.Read(context.Background(), memory.All, backend.ForCaller) }

// expect reads a word and checks it.
func (r *rig) expect(at memory.Address, want uint32) {
	r.Helper()
	var word [1]uint32
	r.must(r.Read(context.Background(), memory.Range{Start: at, Size: 4}, backend.ForCaller))
	r.must(r.space.Read(at, bytesOf(word[:])))
	if word[0] != want {
		r.Fatalf("the word at %v is %d, want %d", at, word[0], want)
	}
}

// write changes a word as the command processor would.
func (r *rig) write(at memory.Address, value uint32) {
	r.must(r.space.Write(at, bytesOf([]uint32{value})))
	r.Invalidate(memory.Range{Start: at, Size: 4})
}

// waits is how often the host has waited for the device, whatever the cause.
func waits(b backend.Backend) (total uint64) {
	for _, n := range b.Stats().Waits {
		total += n
	}
	return total
}
