package cpu_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/cpu"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/work"
	"github.com/wavelift/wavelift/isa"
)

// Each of these starts with doubles in v[2:3], v[4:5] and v[6:7], and uniform ones in s[4:5]
// and s[6:7]. Its result is in v[2:3].
var doublePrograms = []string{
	"v_add_f64 v[2:3], v[4:5], v[6:7]",
	"v_mul_f64 v[2:3], v[4:5], v[6:7]",
	"v_fma_f64 v[2:3], v[2:3], v[4:5], v[6:7]",
	"v_add_f64 v[2:3], v[2:3], v[2:3]",
	"v_add_f64 v[2:3], v[2:3], -v[2:3]",
	"v_fma_f64 v[2:3], v[2:3], v[2:3], v[2:3]",
	"v_mul_f64 v[2:3], v[3:4], v[4:5]",
	"v_add_f64 v[2:3], s[4:5], v[2:3]",
	"v_mul_f64 v[2:3], v[2:3], s[6:7]",
	"v_fma_f64 v[2:3], s[4:5], v[2:3], s[6:7]",
	"v_fma_f64 v[2:3], s[4:5], s[4:5], v[2:3]",
	"v_mul_f64 v[4:5], s[4:5], s[6:7]; v_add_f64 v[2:3], v[4:5], v[2:3]",
	"v_mul_f64 v[2:3], 0.5, v[2:3]",
	"v_add_f64 v[2:3], 1, v[2:3]",
	"v_fma_f64 v[2:3], v[2:3], v[4:5], 0",
	"v_fma_f64 v[2:3], v[2:3], 0x7ff40000, -4.0",
	"v_fma_f64 v[2:3], -|v[2:3]|, v[4:5], |v[6:7]| clamp",
	"v_add_f64 v[2:3], v[2:3], v[4:5] mul:2",
	"v_mul_f64 v[6:7], v[2:3], v[4:5]; v_fma_f64 v[2:3], v[2:3], v[4:5], -v[6:7]",
	"v_mul_f64 v[4:5], v[4:5], v[6:7]; v_mov_b32 v2, v5",
	"v_mul_f64 v[4:5], v[4:5], v[6:7]; v_mov_b32 v2, v4",
	"v_cmpx_lt_i32 0, v7; v_fma_f64 v[2:3], v[2:3], v[4:5], v[6:7]; s_mov_b64 exec, -1",
	"s_mov_b32 s8, 4; again: v_fma_f64 v[2:3], v[2:3], s[4:5], v[4:5]; v_add_f64 v[4:5], v[4:5], v[6:7]; s_lshr_b32 s8, s8, 1; s_cbranch_scc1 again",
	"v_mul_f64 v[2:3], v[2:3], v[4:5]; s_round_mode 4; v_add_f64 v[2:3], v[2:3], v[6:7]; s_round_mode 0; s_denorm_mode 3; v_mul_f64 v[2:3], v[2:3], v[4:5]",
	"s_setreg_b32 hwreg(HW_REG_MODE, 0, 8), s4; v_fma_f64 v[2:3], v[2:3], v[4:5], v[6:7]",
}

// oddDouble is often a zero, a denormal, an infinity or a NaN, or gives one in a product.
func oddDouble(random *rand.Rand) uint64 {
	exponents := []uint64{0, 0, 1, 0x1ff, 0x200, 0x3ca, 0x3fe, 0x3ff, 0x3ff, 0x400, 0x5fe, 0x7fe, 0x7ff}
	fractions := []uint64{0, 1, 1 << 51, 1<<52 - 1, random.Uint64() >> 12, random.Uint64() >> 12}
	return random.Uint64()<<63 | exponents[random.IntN(len(exponents))]<<52 | fractions[random.IntN(len(fractions))]
}

// A work-item has a record of four doubles. It loads three and stores the last. The uniform
// ones are those of its group's first.
const doubleRecord = 32

func runOnDoubles(t *testing.T, open func(*memory.Space, backend.Options) backend.Backend, body string, wave uint32, mode work.Mode, records []byte) (results []uint64) {
	t.Helper()
	code, err := isa.Target{Wave64: wave == 64}.Assemble(strings.ReplaceAll(`
		v_lshl_add_u32 v1, s2, 6, v0
		v_lshlrev_b32 v1, 5, v1
		global_load_dwordx4 v[2:5], v1, s[0:1]
		global_load_dwordx2 v[6:7], v1, s[0:1] offset:16
		s_lshl_b32 s3, s2, 11
		s_load_dwordx4 s[4:7], s[0:1], s3
		`+body+`
		global_store_dwordx2 v1, v[2:3], s[0:1] offset:24
		s_endpgm`, ";", "\n"))
	if err != nil {
		t.Fatal(err)
	}
	space, data := new(memory.Space), append([]byte(nil), records...)
	for at, bytes := range map[memory.Address][]byte{0x1000: code, 0x10000: data} {
		if _, err := space.Map(at, bytes); err != nil {
			t.Fatal(err)
		}
	}
	d := &work.Dispatch{Program: work.Program{Entry: 0x1000}, Groups: [3]uint32{uint32(len(data) / doubleRecord / groupSize), 1, 1}, UserData: [work.MaxUserData]uint32{0x10000},
		State: work.State{GPU: profile.GFX1030, Wave: wave, Group: [3]uint32{groupSize, 1, 1}, Mode: mode, VGPRs: 8, UserSGPRs: 2, GroupIDs: [3]bool{true}, ThreadIDs: 1}}
	if err := open(space, backend.Options{Budget: 1 << 20}).Record(t.Context(), d); err != nil {
		t.Fatalf("%s: %v", body, err)
	}
	for at := 24; at < len(data); at += doubleRecord {
		results = append(results, binary.LittleEndian.Uint64(data[at:]))
	}
	return results
}

func TestBothFormsGiveTheSameDoubles(t *testing.T) {
	t.Setenv("WAVELIFT_CPU", "")
	random, records := rand.New(rand.NewPCG(1, 2)), []byte(nil)
	for range 32 * groupSize * doubleRecord / 8 {
		records = binary.LittleEndian.AppendUint64(records, oddDouble(random))
	}
	// Doubles have kernels in the first five. The others round in another way, or flush.
	for _, mode := range []work.Mode{0xf0, 0xc0, 0xc3, 0x2f0, 0x3f0, 0xf4, 0xf8, 0xfc, 0x30, 0x70, 0xb0} {
		for _, wave := range []uint32{32, 64} {
			t.Run(fmt.Sprintf("mode %#x wave%d", mode, wave), func(t *testing.T) {
				for _, body := range doublePrograms {
					got, want := runOnDoubles(t, cpu.New, body, wave, mode, records), runOnDoubles(t, cpu.NewReference, body, wave, mode, records)
					for i := range want {
						if got[i] != want[i] {
							t.Errorf("%s: work-item %d has %#x, want %#x", body, i, got[i], want[i])
							break
						}
					}
				}
			})
		}
	}
}

func TestDoublesAreRoundedOnce(t *testing.T) {
	// The square of 1 + n/2^30 is 1 + n/2^29 + n²/2^60, whose last term a product would round.
	var records []byte
	for n := range groupSize {
		x := 1 + float64(n)*0x1p-30
		for _, field := range []float64{x, x, -1 - float64(n)*0x1p-29, -1} {
			records = binary.LittleEndian.AppendUint64(records, math.Float64bits(field))
		}
	}
	for n, got := range runOnDoubles(t, cpu.New, "v_fma_f64 v[2:3], v[2:3], v[4:5], v[6:7]", 64, 0xf0, records) {
		if want := float64(n*n) * 0x1p-60; got != math.Float64bits(want) {
			t.Errorf("lane %d has %x, want %x", n, math.Float64frombits(got), want)
		}
	}
}
