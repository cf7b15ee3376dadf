package opcodes

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

var (
	seed     = flag.Uint64("seed", 1, "seed of the operands and the modifiers")
	variants = flag.Int("variants", 1, "how many sets of modifiers to try on each opcode")
	sample   = flag.Int("sample", 100, "on Vulkan, try one instruction in this many, and one example in ten at least")
	only     = flag.String("only", "", "try only the instructions that match this expression")
)

// aluTrials tries each opcode as it is, and then with modifiers.
func aluTrials(variants int) (trials []trial) {
	random := rand.New(rand.NewPCG(*seed, 2))
	slices.SortFunc(meanings, func(a, b *meaning) int { return cmp.Compare(a.name, b.name) })
	for _, m := range meanings {
		plain := m.plain()
		trials = append(trials, plain.trial())
		for range variants {
			if v := m.modified(random); v != plain {
				trials = append(trials, v.trial())
			}
		}
	}
	return trials
}

// runOnEachBackend gives a driver only a sample, because it takes long to compile.
func runOnEachBackend(t *testing.T, trials []trial) {
	wanted := regexp.MustCompile(*only)
	testenv.OnEachBackend(t, func(t *testing.T, backend string) {
		random := rand.New(rand.NewPCG(*seed, 3))
		runTrials(t, backend, slices.DeleteFunc(slices.Clone(trials), func(t trial) bool {
			return !wanted.MatchString(t.line) || backend != "cpu" && random.IntN(*sample) != 0
		}))
	})
}

func TestArithmetic(t *testing.T) { runOnEachBackend(t, aluTrials(*variants)) }
func TestMemory(t *testing.T)     { runOnEachBackend(t, memoryTrials()) }

// onGFX1013 moves the plain trials of the opcodes that both chips have to the second one.
func onGFX1013() (trials []trial) {
	for _, tr := range slices.Concat(aluTrials(0), memoryTrials()) {
		if tr.gpu != profile.GFX1013 {
			tr.gpu = profile.GFX1013
			if tr.assembles(tr.line) {
				trials = append(trials, tr)
			}
		}
	}
	return trials
}

// The chips differ only before the IR, so the CPU back end is enough for these.
func TestSharedOpcodesOnGFX1013(t *testing.T) {
	wanted := regexp.MustCompile(*only)
	runTrials(t, "cpu", slices.DeleteFunc(onGFX1013(), func(t trial) bool { return !wanted.MatchString(t.line) }))
	m := rig.Open(t, "cpu")
	for _, e := range examplesOnGFX1013(t) {
		t.Run(e.title, func(t *testing.T) { e.run(t, m, false) })
	}
}

func TestNoOpcodeIsLeftOut(t *testing.T) {
	type use struct {
		gpu  *profile.Profile
		name string
	}
	tried := map[use]bool{}
	for _, trial := range slices.Concat(aluTrials(0), memoryTrials(), onGFX1013()) {
		tried[use{trial.gpu, strings.Fields(trial.line)[0]}] = true
	}
	for _, e := range slices.Concat(examples(t), examplesOnGFX1013(t)) {
		for word := range strings.FieldsSeq(e.Source) {
			tried[use{cmp.Or(e.State.GPU, profile.GFX1030), word}] = true
		}
	}
	for _, gpu := range rig.Chips {
		for _, name := range rig.Plain.On(gpu) {
			if !tried[use{gpu, name}] {
				t.Errorf("no test carries out %s on %s", name, gpu.Name)
			}
		}
	}
}
