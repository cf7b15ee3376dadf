package raster

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/wavelift/wavelift/internal/debug/observe"
	"github.com/wavelift/wavelift/internal/work"
)

// unshaded stands for the lane of a pixel whose program has not run.
const unshaded = -1

func (p *Worker) retireWave() {
	late := !p.Tests.Early // the samples have yet to be tested and counted
	if late && p.byQuads {
		p.testWave()
		if late = false; len(p.Bin.colors) == 0 {
			return
		}
	}
	for c := 0; p.inPlace && c < len(p.Bin.colors); c++ {
		p.encode(&p.Bin.colors[c])
	}
	if p.inPlace && len(p.Bin.colors) == 1 && p.hasColor(&p.Bin.colors[0]) {
		p.retireTo(&p.Bin.colors[0], late)
		return
	}
	for lane := range 4 * len(p.quads) {
		p.retire(&p.quads[lane/4], lane, late)
	}
}

// testWave runs the tests after the program, a quad at a time.
func (p *Worker) testWave() {
	for n := range p.quads {
		q := &p.quads[n]
		for i := range q.alive {
			q.alive[i] &= p.kept(4*n + i)
		}
		p.testWholeQuad(q, 4*n)
	}
}

// retireTo is retire for all the lanes of a wave that has one colour.
func (p *Worker) retireTo(t *colorTarget, late bool) {
	tested, masked := late && p.tests(), p.Multisample.AlphaToCoverage || p.Tests.TakesSampleMask
	elements, discarded, passed := &p.encoded[t.number], p.lanesOf(work.Discarded), 0
	for n := range p.quads {
		q := &p.quads[n]
		if !tested && !masked && !t.reads && binary.LittleEndian.Uint32(q.alive[:]) == uint32(q.alive[0])*0x01010101 &&
			*(*[4]uint32)(discarded[4*n:]) == [4]uint32{} && t.storeQuad(q, elements, 4*n) {
			passed += 4 * bits.OnesCount8(q.alive[0])
			continue
		}
		for i, samples := range &q.alive {
			lane := (4*n + i) % len(discarded)
			if masked || discarded[lane] != 0 {
				samples &= p.kept(lane)
			}
			if tested {
				samples = p.test(q, i, samples, lane)
			}
			for passed += bits.OnesCount8(samples); samples != 0; samples &= samples - 1 {
				p.writeAt(t, t.place(q, i, bits.TrailingZeros8(samples)), lane)
			}
		}
	}
	if late && !tested {
		p.Passed += uint64(passed)
	}
}

// retire takes one lane's exports to the targets.
func (p *Worker) retire(q *quad, lane int, late bool) {
	i := lane % 4
	if q.alive[i] == 0 {
		return
	}
	samples := q.alive[i] & p.kept(lane)
	for rest := q.alive[i] &^ samples; p.observe != nil && rest != 0; rest &= rest - 1 {
		p.observe(&observe.Fragment{Pixel: q.describe(i), Sample: uint32(bits.TrailingZeros8(rest)), Outcome: observe.Discarded})
	}
	for ; samples != 0; samples &= samples - 1 {
		sample := bits.TrailingZeros8(samples)
		if late && p.test(q, i, 1<<sample, lane) == 0 {
			continue
		}
		p.colors = p.colors[:0]
		for c := range p.Bin.colors {
			p.write(&p.Bin.colors[c], q, lane, sample)
		}
		p.reportPassed(q, i, sample)
	}
}

func (p *Worker) retireUnshaded(q *quad) {
	for i, samples := range q.alive {
		if p.Resolve && samples != 0 {
			p.resolve(q, i)
		}
		for p.colors = p.colors[:0]; p.observe != nil && samples != 0; samples &= samples - 1 {
			p.reportPassed(q, i, bits.TrailingZeros8(samples))
		}
	}
}

func (p *Worker) reportPassed(q *quad, i, sample int) {
	if p.observe != nil {
		f := p.passed[sampleKey{q.setupPrim, q.pixel(i), sample}]
		delete(p.passed, sampleKey{q.setupPrim, q.pixel(i), sample})
		f.Colors = p.colors
		p.observe(&f)
	}
}

// kept returns the samples that the pixel program lets through.
func (p *Worker) kept(lane int) uint8 {
	if p.output(work.Discarded, lane) != 0 {
		return 0
	}
	samples, m := uint8(0xff), &p.Multisample
	if p.Tests.TakesSampleMask && p.has(work.SampleMask) {
		samples = uint8(p.output(work.SampleMask, lane))
	}
	from := work.Color(0, 3)
	if m.HasCoverageAlpha {
		from = work.CoverageAlpha
	}
	if m.AlphaToCoverage && p.has(from) {
		alpha := clamp(math.Float32frombits(p.output(from, lane)), 0, 1)
		samples &= uint8(int(1)<<int(float32(alpha*float32(m.Samples))+float32(m.Dither[lane%4])/4) - 1)
	}
	return samples
}

// clamp takes NaN to 0.
func clamp(x, low, high float32) float32 {
	if x != x {
		x = 0
	}
	if x < low {
		return low
	} else if x > high {
		return high
	}
	return x
}

// testQuad runs the tests before the program.
func (p *Worker) testQuad(q *quad) {
	if !p.tests() {
		p.Passed += uint64(bits.OnesCount32(binary.LittleEndian.Uint32(q.alive[:])))
		return
	}
	if p.byQuads {
		p.testWholeQuad(q, unshaded)
		return
	}
	for i, samples := range q.alive {
		q.alive[i] = p.test(q, i, samples, unshaded)
	}
}

// tests reports whether there is more to testing a sample than counting it.
func (p *Worker) tests() bool {
	return p.depth.Plane != nil || p.stencil.Plane != nil || p.observe != nil
}

// test runs the depth and stencil tests on some samples of a pixel, and returns
// those that pass.
func (p *Worker) test(q *quad, i int, samples uint8, lane int) (passed uint8) {
	if !p.tests() {
		p.Passed += uint64(bits.OnesCount8(samples))
		return samples
	}
	for ; samples != 0; samples &= samples - 1 {
		sample := bits.TrailingZeros8(samples)
		var f fate
		f.outcome = p.testSample(q, i, sample, lane, &f)
		if f.outcome == observe.Passed {
			passed |= 1 << sample
			p.Passed++
		}
		if p.observe != nil {
			p.reportTest(q, i, sample, f)
		}
	}
	return passed
}

// fate is what the tests compared, and how they came out.
type fate struct {
	outcome                observe.Outcome
	depth, storedDepth     float32
	stencil, storedStencil uint8
}

// reportTest holds back a sample that passed until its colours are known.
func (p *Worker) reportTest(q *quad, i, sample int, f fate) {
	fragment := observe.Fragment{Pixel: q.describe(i), Sample: uint32(sample), Outcome: f.outcome,
		Depth: f.depth, StoredDepth: f.storedDepth, Stencil: f.stencil, StoredStencil: f.storedStencil}
	if f.outcome == observe.Passed {
		p.passed[sampleKey{q.setupPrim, q.pixel(i), sample}] = fragment
	} else {
		p.observe(&fragment)
	}
}

func (p *Worker) testSample(q *quad, i, sample, lane int, f *fate) observe.Outcome {
	t, outcome := &p.Tests, observe.Passed
	var depthAt, element uint32
	if p.depth.Plane != nil {
		z := float32(q.at(depth, p.samplePos(q, i, sample)))
		if t.TakesDepth && lane != unshaded && p.has(work.Depth) {
			z = math.Float32frombits(p.output(work.Depth, lane))
		}
		element, depthAt = math.Float32bits(clamp(z, q.viewport.MinDepth, q.viewport.MaxDepth)), p.depth.place(q, i, sample)
		seen, stored := element, p.loadWord(&p.depth, depthAt)
		if p.depth.normalised {
			element = p.depth.Encode([4]uint32{element})[0]
			seen, stored = p.depth.Decode([4]uint32{element})[0], p.depth.Decode([4]uint32{stored})[0]
		}
		f.depth, f.storedDepth = math.Float32frombits(seen), math.Float32frombits(stored)
		if t.Bounded && !(f.storedDepth >= t.MinBound && f.storedDepth <= t.MaxBound) {
			return observe.FailedDepthBounds
		}
		if p.rounded != nil {
			f.depth = p.rounded(f.depth, f.storedDepth)
		}
		if !passes(t.DepthTest, f.depth, f.storedDepth) {
			outcome = observe.FailedDepth
		}
	}
	if p.stencil.Plane != nil {
		outcome = p.testStencil(q, p.stencil.place(q, i, sample), lane, outcome, f)
	}
	if outcome == observe.Passed && t.WritesDepth && p.depth.Plane != nil {
		p.storeWord(&p.depth, depthAt, element)
	}
	return outcome
}

func passes(test work.Compare, value, stored float32) bool {
	switch {
	case value < stored:
		return test&work.Less != 0
	case value == stored:
		return test&work.Equal != 0
	case value > stored:
		return test&work.Greater != 0
	}
	return test|work.Equal == work.Always
}

func (p *Worker) face(q *quad) work.StencilTest {
	if q.front {
		return p.Tests.Front
	}
	return p.Tests.Back
}

func (p *Worker) testStencil(q *quad, at uint32, lane int, ofDepth observe.Outcome, f *fate) observe.Outcome {
	s := p.face(q)
	if lane != unshaded && p.Tests.TakesReference {
		s.Reference = uint8(p.output(work.StencilValue, lane))
	}
	if lane != unshaded && p.Tests.TakesOperand {
		s.Operand = uint8(p.output(work.StencilValue, lane) >> 8)
	}
	old := uint8(p.loadWord(&p.stencil, at))
	f.stencil, f.storedStencil = s.Reference, old
	outcome, op := ofDepth, s.Pass
	if !s.Passes(old) {
		outcome, op = observe.FailedStencil, s.Fail
	} else if ofDepth != observe.Passed {
		op = s.DepthFail
	}
	if value := s.Apply(op, old); value != old {
		p.storeWord(&p.stencil, at, uint32(value))
	}
	return outcome
}
