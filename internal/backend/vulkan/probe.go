package vulkan

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/wavelift/wavelift/internal/backend/vulkan/device"
	"github.com/wavelift/wavelift/internal/compiler/abi"
)

const (
	probeSamples    = 8192
	probeIterations = 100_000
)

// probeKey tells devices, and ways of opening them, apart.
type probeKey struct {
	identity [2][16]byte
	name     string
	claimed  abi.Host
}

// probed holds each device's abi.Host for the life of the process.
var probed sync.Map

// probeOnce completes q.device.Host with what only running a module can tell.
func probeOnce(q queue) error {
	key := probeKey{q.device.Identity(), q.device.Name(), q.device.Host}
	known, ok := probed.Load(key)
	if !ok {
		samples := probeInputs()
		if err := runProbe(q, samples); err != nil {
			return fmt.Errorf("its probe did not run: %w", err)
		}
		host, err := judge(q.device.Host, probeInputs(), samples)
		if err != nil {
			return err
		}
		known, _ = probed.LoadOrStore(key, host)
	}
	host := known.(abi.Host)
	if host.Subgroup != q.device.Host.Subgroup {
		// The requirements go by the size that it claims.
		q.device.FullSubgroups, q.device.SizedStages = false, 0
	}
	q.device.Host = host
	return nil
}

// runProbe has the device work on samples.
func runProbe(q queue, samples []sample) error {
	err := q.runModule(probeModule(q.device.Host), device.BytesOf(samples), probeSamples/probeGroup)
	q.sched.ResetStats()
	return err
}

// floatCases are operands at one width. Samples take them in turn.
func floatCases[F float32 | float64](precision, minExponent int) [3]arithmetic[F] {
	power := func(n int) F { return F(math.Ldexp(1, n)) }
	// The square of 1+e needs e², which a rounded product has lost.
	e := power(-(precision + 1) / 2)
	normal, denormal, large := power(minExponent), power(minExponent-2), power(precision)
	return [...]arithmetic[F]{
		{fma: [3]F{1 + e, 1 + e, -1 - 2*e}},
		// Denormal operands, with normal results.
		{fma: [3]F{denormal, large, 0}, product: [2]F{denormal, large}, sum: [2]F{denormal, normal}},
		// Normal operands, with denormal results.
		{fma: [3]F{normal, 0.25, 0}, product: [2]F{normal, 0.25}, sum: [2]F{1.25 * normal, -normal}},
	}
}

func probeInputs() []sample {
	narrow, wide := floatCases[float32](24, -126), floatCases[float64](53, -1022)
	random := rand.New(rand.NewPCG(1, 2))
	samples := make([]sample, probeSamples)
	for i := range samples {
		// Every normal exponent, with its least and greatest fractions first.
		exponent, fraction := uint32(1+i%254), random.Uint32N(1<<23)
		if round := i / 254; round < 2 {
			fraction = uint32(round) * (1<<23 - 1)
		}
		x := math.Float32frombits(exponent<<23 | fraction)
		samples[i] = sample{narrow: narrow[i%len(narrow)], wide: wide[i%len(wide)], reciprocal: x, sqrt: x, optional: optionalInputs(i, random), halves: halfInputs(i, random)}
	}
	samples[0].iterations = probeIterations
	return samples
}

// judge adds to host what the samples show, from before and after the probe.
func judge(host abi.Host, before, after []sample) (abi.Host, error) {
	host.Subgroup = after[0].lanes
	if bits.OnesCount32(host.Subgroup) != 1 || slices.ContainsFunc(after, func(s sample) bool { return s.lanes != host.Subgroup }) {
		return host, errors.New("its subgroups are not full, or not of one size")
	}

	var regular bool
	if host.F32, regular = judgeFloats(before, after, func(s *sample) *arithmetic[float32] { return &s.narrow }); !regular {
		return host, errors.New("it neither keeps nor flushes all 32-bit denormals")
	}
	if host.Float64 {
		if host.F64, regular = judgeFloats(before, after, func(s *sample) *arithmetic[float64] { return &s.wide }); !regular {
			host.Float64, host.F64 = false, abi.FloatUnit{}
		}
	}

	host.AccurateRoots = true
	for i, s := range after {
		x := float64(before[i].sqrt)
		host.AccurateRoots = host.AccurateRoots && withinULPs(1, s.reciprocal, 1/x) && withinULPs(1, s.sqrt, math.Sqrt(x))
	}
	judgeOptional(&host, before, after)
	judgeHalves(&host, before, after)

	var churned uint32
	for range before[0].iterations {
		churned = churn(churned)
	}
	host.CutsLoops = after[0].churned != churned
	return host, nil
}

// judgeFloats also reports whether the unit treats all denormals alike.
func judgeFloats[F float32 | float64](before, after []sample, width func(*sample) *arithmetic[F]) (unit abi.FloatUnit, regular bool) {
	fused, keeps, flushes := true, true, true
	for i := range before {
		in, out := width(&before[i]), width(&after[i])
		// Every case is exact, so math.FMA serves both widths.
		fma := F(math.FMA(float64(in.fma[0]), float64(in.fma[1]), float64(in.fma[2])))
		if in.product[0] == 0 {
			fused = fused && out.fma[0] == fma
			continue
		}
		keeps = keeps && out.fma[0] == fma && out.product[0] == in.product[0]*in.product[1] && out.sum[0] == in.sum[0]+in.sum[1]
		flushes = flushes && out.fma[0] == 0 && out.product[0] == 0 && out.sum[0] == max(in.sum[1], 0)
	}
	return abi.FloatUnit{FusedFMA: fused, KeepsDenormals: keeps}, keeps || flushes
}

// withinULPs reports whether got is within some units in the last place of a
// positive value. A denormal may be flushed.
func withinULPs(units float64, got float32, want float64) bool {
	if want < 0x1p-126 && got == 0 {
		return true
	}
	_, exponent := math.Frexp(max(want, 0x1p-126))
	return math.Abs(float64(got)-want) <= math.Ldexp(units, exponent-24)
}
