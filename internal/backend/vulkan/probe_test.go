package vulkan

import (
	"errors"
	"math"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/compiler/abi"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

type findings struct{ exp2, minMax, halves, toInt bool }

func findingsOf(h abi.Host) findings {
	return findings{h.AccurateExp2, h.ExactMinMax, h.ExactHalves, h.SaturatesToInt}
}

// The known drivers' values were measured with other shaders.
func TestDevices(t *testing.T) {
	list, err := Devices()
	if errors.Is(err, ErrNoDevice) {
		testenv.Missing(t, err.Error())
	} else if err != nil {
		t.Fatal(err)
	}
	type findingsOfDriver struct {
		subgroup  uint32
		f32       abi.FloatUnit
		cutsLoops bool
		optional  findings
	}
	known := map[string]findingsOfDriver{
		"llvmpipe Mesa 22.3": {8, abi.FloatUnit{KeepsDenormals: true}, true, findings{halves: true}},
		"llvmpipe Mesa 26.2": {8, abi.FloatUnit{FusedFMA: true}, false, findings{minMax: true, halves: true, toInt: true}},
		"NVIDIA 580":         {32, abi.FloatUnit{FusedFMA: true}, false, findings{true, true, true, true}},
	}
	for _, d := range list {
		t.Logf("%+v", d)
		if d.Kind == "cpu" && !strings.Contains(d.Name, "256 bits") {
			continue
		}
		for driver, want := range known {
			if got := (findingsOfDriver{d.Host.Subgroup, d.Host.F32, d.Host.CutsLoops, findingsOf(d.Host)}); strings.HasPrefix(d.Driver, driver) && got != want {
				t.Errorf("%s: got %+v, want %+v", d.Driver, got, want)
			}
		}
	}
	if _, err := New(new(memory.Space), backend.Options{}, len(list)); err == nil || !strings.Contains(err.Error(), "there is no Vulkan device") {
		t.Errorf("a device past the list: %v", err)
	}
}

func TestProbeModuleIsValid(t *testing.T) {
	validate := testenv.Tool(t, "spirv-val")
	for _, host := range []abi.Host{{}, {Float64: true, PreservesSpecials: true}} {
		file := filepath.Join(t.TempDir(), "probe.spv")
		if err := os.WriteFile(file, device.BytesOf(probeModule(host)), 0o666); err != nil {
			t.Fatal(err)
		}
		if output, err := exec.Command(validate, "--target-env", "vulkan1.2", file).CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
	}
}

// floatModel is a made-up float unit.
type floatModel struct{ fused, flushesInputs, flushesResults bool }

func compute[F float32 | float64](unit floatModel, a *arithmetic[F], leastNormal F) {
	flush := func(on bool, x F) F {
		if on && max(x, -x) < leastNormal {
			return 0
		}
		return x
	}
	in := func(x F) F { return flush(unit.flushesInputs, x) }
	x, y, z := in(a.fma[0]), in(a.fma[1]), in(a.fma[2])
	fma := F(x*y) + z
	if unit.fused {
		fma = F(math.FMA(float64(x), float64(y), float64(z)))
	}
	a.fma[0] = flush(unit.flushesResults, fma)
	a.product[0] = flush(unit.flushesResults, in(a.product[0])*in(a.product[1]))
	a.sum[0] = flush(unit.flushesResults, in(a.sum[0])+in(a.sum[1]))
}

func TestJudge(t *testing.T) {
	ieee, flushing, mixed := floatModel{fused: true}, floatModel{false, true, true}, floatModel{flushesResults: true}
	exact := abi.FloatUnit{FusedFMA: true, KeepsDenormals: true}
	for name, c := range map[string]struct {
		narrow, wide floatModel
		spoil        func(s []sample)
		want         abi.Host // zero: unusable
	}{
		"flushing f32": {flushing, ieee, nil, abi.Host{Subgroup: 16, Float64: true, F64: exact, AccurateRoots: true}},
		"flushing f64": {ieee, flushing, nil, abi.Host{Subgroup: 16, Float64: true, F32: exact, AccurateRoots: true}},
		"mixed f64":    {ieee, mixed, nil, abi.Host{Subgroup: 16, F32: exact, AccurateRoots: true}},
		"mixed f32":    {mixed, ieee, nil, abi.Host{}},
		"uneven":       {ieee, ieee, func(s []sample) { s[77].lanes = 8 }, abi.Host{}},
		"2 ulp, cut": {flushing, flushing, func(s []sample) {
			s[5000].sqrt = math.Float32frombits(math.Float32bits(s[5000].sqrt) + 2)
			s[0].churned++
		}, abi.Host{Subgroup: 16, Float64: true, CutsLoops: true}},
	} {
		samples := probeInputs()
		for i := range samples {
			s := &samples[i]
			compute(c.narrow, &s.narrow, 0x1p-126)
			compute(c.wide, &s.wide, 0x1p-1022)
			root := math.Sqrt(float64(s.sqrt))
			s.reciprocal, s.sqrt, s.lanes = 1/s.reciprocal, float32(root), 16
			for range s.iterations {
				s.churned = churn(s.churned)
			}
		}
		if c.spoil != nil {
			c.spoil(samples)
		}
		got, err := judge(abi.Host{Float64: true}, probeInputs(), samples)
		if err != nil {
			got = abi.Host{}
		}
		if got != c.want {
			t.Errorf("%s: got %+v (%v), want %+v", name, got, err, c.want)
		}
	}
}

// Each quirk is one that some device has, and must cost it just that finding.
func TestJudgeOptionalFloats(t *testing.T) {
	const mode = 0x1c0
	bits, float := math.Float32bits, math.Float32frombits
	for name, c := range map[string]struct {
		spoil func(in optionalFloats, out *optionalFloats)
		want  findings
	}{
		"flawless": {func(optionalFloats, *optionalFloats) {}, findings{true, true, true, true}},
		"exp2 is 2 ulp off": {func(in optionalFloats, out *optionalFloats) {
			if in.exp2 > 0.5 && in.exp2 < 0.51 {
				out.exp2 = float(bits(out.exp2) + 2)
			}
		}, findings{false, true, true, true}},
		"exp2 gives denormals": {func(in optionalFloats, out *optionalFloats) {
			out.exp2 = float32(math.Exp2(float64(in.exp2)))
		}, findings{false, true, true, true}},
		"zeros are equal": {func(in optionalFloats, out *optionalFloats) {
			if in.min == in.max {
				out.min = in.max
			}
		}, findings{true, false, true, true}},
		"a signalling NaN wins": {func(in optionalFloats, out *optionalFloats) {
			out.max = float(softfloat.Max32(bits(in.min), bits(in.max), softfloat.DefaultMode))
		}, findings{true, false, true, true}},
		"halves are truncated": {func(in optionalFloats, out *optionalFloats) {
			out.pack = softfloat.F32ToF16RTZ(in.pack, mode)
		}, findings{true, true, false, true}},
		"ties go away from zero": {func(in optionalFloats, out *optionalFloats) {
			if in.pack&0x1fff == 0x1000 {
				out.pack = softfloat.F32ToF16(in.pack+1, mode)
			}
		}, findings{true, true, false, true}},
		"halves are flushed": {func(in optionalFloats, out *optionalFloats) {
			out.unpack = softfloat.F16ToF32(in.unpack, 0)
		}, findings{true, true, false, true}},
		"a NaN is the least integer": {func(in optionalFloats, out *optionalFloats) {
			if isNaN(float(in.signed)) {
				out.signed = 1 << 31
			}
		}, findings{true, true, true, false}},
	} {
		before, after := probeInputs(), probeInputs()
		for i := range after {
			in, out := before[i].optional, &after[i].optional
			x, y := bits(in.min), bits(in.max)
			whole, _ := new(big.Float).SetFloat64(float64(numberOr(float(in.signed), 0))).Int64()
			*out = optionalFloats{
				exp2: float(softfloat.Exp232(bits(in.exp2), mode)),
				min:  float(softfloat.Min32(x, y, mode)), max: float(softfloat.Max32(x, y, mode)),
				clamp:  float(softfloat.Clamp32(bits(in.clamp), mode)),
				signed: uint32(min(max(whole, -1<<31), 1<<31-1)), unsigned: uint32(min(max(whole, 0), 1<<32-1)),
				pack: softfloat.F32ToF16(in.pack, mode), unpack: softfloat.F16ToF32(in.unpack, mode),
			}
			c.spoil(in, out)
		}
		var host abi.Host
		judgeOptional(&host, before, after)
		if findingsOf(host) != c.want {
			t.Errorf("%s: got %+v, want %+v", name, findingsOf(host), c.want)
		}
	}
}

func TestProbeFindsSignallingNaNs(t *testing.T) {
	const ieee = 1 << 9
	for mode, want := range map[uint32]bool{ieee: false, 0: true} {
		before, after := probeInputs(), probeInputs()
		for i := range after {
			in := &before[i].optional
			after[i].optional.sum = math.Float32frombits(softfloat.Add32(math.Float32bits(in.min), math.Float32bits(in.max), mode))
		}
		var host abi.Host
		judgeOptional(&host, before, after)
		if host.PassesSignallingNaNs != want {
			t.Errorf("in mode %#x, PassesSignallingNaNs is not %v", mode, want)
		}
	}
}
