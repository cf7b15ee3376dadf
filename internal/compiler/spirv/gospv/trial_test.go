package gospv_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/metadata"
	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/atomic"
	"github.com/wavelift/wavelift/internal/builtin/softfloat"
	"github.com/wavelift/wavelift/internal/builtin/tessellator"
	"github.com/wavelift/wavelift/internal/builtin/texture"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv"
	"github.com/wavelift/wavelift/internal/compiler/spirv/gospv/testdata/language"
)

var rounds = flag.Int("rounds", 1, "how many times as many specialisations to try")

var allBuiltins = slices.Concat(language.Builtins, softfloat.Builtins, atomic.Builtins, texture.Builtins, metadata.Builtins, tessellator.Builtins)

// A trial is one specialisation of a built-in, and the arguments of some lanes.
type trial struct {
	*builtin.Function
	known int // a bit for each of the first parameters
	lanes [][]uint64
}

// knownParameters is the parameters that a translation knows, if it knows any.
func knownParameters(r *builtin.Function) int {
	switch {
	case r.Package == "texture":
		return 1<<knownImageParameters[r] - 1
	case r.Package == "tessellator" && r != tessellator.PatchOfBuiltin:
		return 1<<3 - 1 // the mode and the size
	case isFusedSinusoid(r):
		return 0 // its zero is behind an optimisation barrier
	case r.Package == "softfloat":
		return 1 << (len(r.Params) - 1)
	case r.Package == "atomic":
		return 1 | 1<<(len(r.Params)-1)
	}
	return 1
}

func isFusedSinusoid(r *builtin.Function) bool {
	return r == softfloat.FusedSin32Builtin || r == softfloat.FusedCos32Builtin
}

func (t trial) knows(param int) bool { return t.known>>param&1 != 0 }

func newTrial(r *builtin.Function, known, lanes int, random *rand.Rand) trial {
	t := trial{Function: r, known: known}
	var image imageState
	for lane := range lanes {
		args := make([]uint64, len(r.Params))
		for i, kind := range r.Params {
			args[i] = anyBits(random, kind, args[:i])
		}
		switch r.Package {
		case "atomic":
			args[0] = random.Uint64N(uint64(atomic.FloatCompareSwap) + 1)
		case "texture", "metadata":
			if lane == 0 || known == 0 {
				image = anyImageState(random)
			}
			image.shapeArguments(r, args, random)
		case "tessellator":
			t.patchArguments(args, random)
		}
		if isFusedSinusoid(r) { // it takes no denormal, and its NaNs are the host's
			if exponent := args[0] >> 23 & 0xff; exponent == 0 || exponent == 0xff {
				args[0] &= 1 << 31
			}
			args[1] = 0
		}
		for i := range args {
			if lane > 0 && t.knows(i) {
				args[i] = t.lanes[0][i]
			}
		}
		t.lanes = append(t.lanes, args)
	}
	return t
}

// anyBits favours the edges of each float format, small numbers, and near
// relatives of earlier arguments.
func anyBits(random *rand.Rand, kind builtin.Kind, earlier []uint64) uint64 {
	mask := [...]uint64{builtin.Bool: 1, builtin.Word: math.MaxUint32, builtin.Long: math.MaxUint64}[kind]
	exponent, fraction := 11, 52
	if kind == builtin.Word {
		exponent, fraction = 8, 23
		if random.IntN(3) == 0 {
			exponent, fraction = 5, 10
		}
	}
	edge := func(width int) uint64 {
		all := uint64(1)<<width - 1
		near := random.Uint64N(3)
		return all & [...]uint64{0, all, near, all - near, all/2 + near, all/2 + random.Uint64N(64) - 32, random.Uint64(), random.Uint64() << random.IntN(width)}[random.IntN(8)]
	}
	switch choice := random.IntN(8); {
	case choice == 0:
		return random.Uint64() & mask
	case choice == 1:
		return (random.Uint64N(140) - 70) & mask
	case choice == 2 && len(earlier) > 0:
		return (earlier[random.IntN(len(earlier))] ^ random.Uint64N(2)<<(exponent+fraction) + random.Uint64N(3) - 1) & mask
	}
	return (random.Uint64N(2)<<(exponent+fraction) | edge(exponent)<<fraction | edge(fraction)) & mask
}

// values gives the known arguments, and leaves the others for the caller to fill.
func (t trial) values() []gospv.Value {
	values := make([]gospv.Value, len(t.Params))
	for i := range values {
		if t.knows(i) {
			values[i] = gospv.Value{Known: true, Bits: t.lanes[0][i]}
		}
	}
	return values
}

// trace is a memory that holds noise, and keeps a digest of the accesses in their order.
type trace uint32

const noiseFactor = 0x9e3779b1

func (d *trace) note(address uint64, bytes, value uint32) uint32 {
	noise := (uint32(address) + uint32(address>>32) + bytes) * noiseFactor
	noise = (noise ^ noise>>15) * noiseFactor
	*d = trace((uint32(*d)^value)*noiseFactor + noise)
	return noise ^ noise>>16
}

func (d *trace) Load32(address uint64) uint32         { return d.note(address, 0, 0) }
func (d *trace) Unbound(address uint64) bool          { return d.note(address, 3, 0)%8 == 0 }
func (d *trace) Store8(address uint64, value uint32)  { d.note(address, 1, value) }
func (d *trace) Store16(address uint64, value uint32) { d.note(address, 2, value) }
func (d *trace) Store32(address uint64, value uint32) { d.note(address, 4, value) }

// native returns what the Go function does for a lane, and then its trace.
func (t trial) native(args []uint64) []uint64 {
	results := make([]uint64, len(t.Results))
	var memory trace
	t.Run(&memory, 1, slices.Collect(slices.Chunk(args, 1)), slices.Collect(slices.Chunk(results, 1)))
	return append(results, uint64(memory))
}

// check compares each lane's results and trace with the Go function's.
func (t trial) check(test *testing.T, same func(got, want uint64) bool, resultsOf func(lane int) []uint64) {
	test.Helper()
	for lane, args := range t.lanes {
		got, want := resultsOf(lane), t.native(args)
		if last := len(want) - 1; got[last] != want[last] || !slices.EqualFunc(got, want, same) {
			test.Errorf("%s.%s, knowing %#b, of %#x\ngives %#x\nwant  %#x", t.Package, t.Name, t.known, args, got, want)
			return
		}
	}
}

func identical(got, want uint64) bool { return got == want }
