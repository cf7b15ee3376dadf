package randomasm

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/internal/test/conformance/rig"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

var (
	failures = flag.Int("failures", 3, "stop after shrinking this many")
	file     = flag.String("program", "", "run this file, as a failure printed it, and nothing else")
	inputs   = flag.Uint64("inputs", 4, "how many sets of inputs each program gets")
	show     = flag.Bool("show", false, "print each program before it runs, in case the driver crashes")
)

// programsPerDevice bounds the pipelines that pile up in a driver.
const programsPerDevice = 200

// difference is how a run on Vulkan went wrong. Shrinking keeps its class.
type difference struct{ class, detail string }

type comparer struct{ cpu, device *rig.Machine }

func (c comparer) compare(l *launch, source string) (d difference) {
	p := l.withSource(source)
	if *show {
		fmt.Println(p.Source)
	}
	want, err := c.cpu.Run(p, l.memory)
	if err != nil {
		return difference{"error on the CPU", err.Error()}
	}
	defer func() {
		if reason := recover(); reason != nil {
			d = difference{"panic", fmt.Sprintf("%v\n%s", reason, debug.Stack())}
		}
	}()
	got, err := c.device.Run(p, l.memory)
	if err != nil {
		return difference{fmt.Sprintf("error %T", err), err.Error()}
	}
	if !bytes.Equal(got[input], want[input]) {
		return difference{"wrong memory", "the input was written"}
	}
	var wrong []string
	for _, region := range []memory.Address{output, spare, spare + areasAt} {
		for at := 0; at < len(want[region]); at += 4 {
			if g, w := binary.LittleEndian.Uint32(got[region][at:]), binary.LittleEndian.Uint32(want[region][at:]); g != w {
				wrong = append(wrong, fmt.Sprintf("at %v, item %d offset %d is %#x, want %#x", region, at/cellBytes-1, at%cellBytes, g, w))
			}
		}
	}
	if wrong == nil {
		return difference{}
	}
	lowering, _ := c.device.Lowering()
	return difference{"wrong memory", fmt.Sprintf("%s, %d dwords: %s", lowering, len(wrong), strings.Join(wrong[:min(len(wrong), 3)], "; "))}
}

// compareAll runs a program on one set of inputs after another, and leaves it at the first that differs.
func (c comparer) compareAll(p *program) (d difference) {
	source := p.source()
	for i := uint64(0); i < *inputs && d.class == ""; i++ {
		p.drawInputs(i)
		d = c.compare(&p.launch, source)
	}
	return d
}

func TestBackEndsAgree(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		if *file != "" {
			compareFile(t)
			return
		}
		lowerings, failed := map[string]int{}, 0
		for seed, end := *firstSeed, *firstSeed+*programs; seed < end && failed < *failures; {
			c := comparer{rig.Open(t, "cpu"), rig.Open(t, "vulkan")}
			for last := min(seed+programsPerDevice, end); seed < last && failed < *failures; seed++ {
				p, start := generate(seed), time.Now()
				d := c.compareAll(p)
				if spent := time.Since(start); spent > 5*time.Second || d.class != "" {
					lowering, _ := c.device.Lowering()
					t.Logf("seed %d, %s, took %.1f s %s", seed, lowering, spent.Seconds(), d.class)
				}
				if d.class == "" {
					lowering, _ := c.device.Lowering()
					lowerings[fmt.Sprintf("%s as %s", p.kind, lowering)]++
					continue
				}
				p.shrink(func() bool {
					smaller := c.compare(&p.launch, p.source())
					if smaller.class != d.class {
						return false
					}
					d = smaller
					return true
				})
				t.Errorf("%s: %s\n%s", d.class, d.detail, p.withSource(p.source()).Source)
				failed++
			}
			c.device.Close()
		}
		t.Logf("agreed, each on %d sets of inputs: %v", *inputs, lowerings)
	})
}

func compareFile(t *testing.T) {
	text, err := os.ReadFile(*file)
	if err != nil {
		t.Fatal(err)
	}
	l, source, err := readProgram(string(text))
	if err != nil {
		t.Fatalf("%s does not start as a printed program does: %v", *file, err)
	}
	if d := (comparer{rig.Open(t, "cpu"), rig.Open(t, "vulkan")}).compare(&l, source); d.class != "" {
		t.Errorf("%s: %s", d.class, d.detail)
	}
}

func readProgram(text string) (l launch, source string, err error) {
	header, source, _ := strings.Cut(strings.TrimSpace(text), "\n")
	var groups uint32
	var inputs uint64
	_, err = fmt.Sscanf(header, headerFormat, &l.seed, &inputs, &groups)
	l = newLaunch(l.seed)
	l.drawInputs(inputs)
	l.Groups = groups
	return l, source, err
}

// Its group of 21 leaves a folded module with lanes that never run. Their address is a
// constant far out of range, from which lavapipe would load whatever the branch says.
func TestALoadOfLanesThatDoNotExist(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		c := comparer{rig.Open(t, "cpu"), rig.Open(t, "vulkan")}
		if d := c.compareAll(generate(900555)); d.class != "" {
			t.Errorf("%s: %s", d.class, d.detail)
		}
	})
}
