package randomdraw

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavelift/wavelift/internal/backend"
	"github.com/wavelift/wavelift/internal/backend/vulkan"
	"github.com/wavelift/wavelift/internal/gpu"
	"github.com/wavelift/wavelift/internal/stop"
	"github.com/wavelift/wavelift/internal/test/scene"
	"github.com/wavelift/wavelift/internal/test/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 13*familyCases, "seed of the first case")
	cases     = flag.Uint64("cases", 4*familyCases, "how many cases to try")
	failures  = flag.Int("failures", 3, "stop after this many")
	shrinks   = flag.Bool("shrink", true, "shrink each failure")
	show      = flag.Bool("show", false, "print each seed before it runs, in case the driver crashes")
	given     choices
)

func init() {
	flag.Var(&given, "choices", "make these choices, as a failure printed them, and no others")
}

// casesPerDevice bounds the pipelines that pile up in a driver.
const casesPerDevice = 200 * familyCases

// outcome is how a case went. Shrinking keeps the class of a difference.
type outcome struct{ refusal, class, detail string }

type comparer struct {
	cpu    reference
	device *scene.Machine
}

func newComparer(t *testing.T) comparer {
	return comparer{reference{openReference(t), t.Context()}, scene.Open(t, gpu.Vulkan)}
}

func (c comparer) close() {
	c.cpu.Close()
	c.device.Close()
}

var refusalCause = regexp.MustCompile(`^a draw with | is not supported.*|( with the operand)? 0x\w+`)

func (c comparer) compare(k *testCase) (o outcome) {
	defer func() {
		if reason := recover(); reason != nil {
			o = outcome{class: "panic", detail: fmt.Sprintf("%v\n%s", reason, debug.Stack())}
		}
	}()
	want, err := c.cpu.Run(c.cpu.ctx, &k.Scene)
	if err != nil {
		return outcome{class: "error on the CPU", detail: err.Error()}
	}
	got, err := c.device.Run(c.cpu.ctx, &k.Scene)
	if refusal, refused := errors.AsType[*stop.Refusal](err); refused {
		return outcome{refusal: refusalCause.ReplaceAllString(refusal.Reasons[0].What, "")}
	}
	if err == nil {
		o.detail, err = c.cpu.judge(k, got, want)
	}
	if err != nil {
		return outcome{class: fmt.Sprintf("error %T", err), detail: err.Error()}
	} else if o.detail != "" {
		o.class = "wrong result"
	}
	return o
}

// report fails the test with the smallest form of a case that it can find.
func (c comparer) report(t *testing.T, seed uint64, k *testCase, o outcome) {
	if *shrinks {
		shrink(k.choices, func(given choices) choices {
			smaller := generate(seed, given)
			result := c.compare(smaller)
			if result.class != o.class {
				return nil
			}
			k, o = smaller, result
			return k.choices
		})
	}
	t.Errorf("seed %d: %s: %s\n%v", seed, o.class, o.detail, k)
}

// tally is what a run came to.
type tally struct {
	agreed, exact, refused, failed, pipelines int
	causes                                    map[string]int
	draws                                     [backend.Routes]uint64
	compiling, reusing                        time.Duration // in the cases that made a pipeline, and in the others
	reused                                    int
}

func (s *tally) String() string {
	each := s.reusing / time.Duration(max(s.reused, 1))
	ran := s.agreed + s.refused + s.failed
	var b strings.Builder
	fmt.Fprintf(&b, "%d cases agreed, %d of them with exact inputs; %d were refused, and %d failed\n", s.agreed, s.exact, s.refused, s.failed)
	fmt.Fprintf(&b, "a case took %v, and each of %d pipelines %v more\n", each.Round(10*time.Microsecond), s.pipelines,
		((s.compiling - each*time.Duration(ran-s.reused)) / time.Duration(max(s.pipelines, 1))).Round(time.Millisecond))
	for route, n := range s.draws[:backend.Software] {
		fmt.Fprintf(&b, "%7d draws by %v\n", n, backend.Route(route))
	}
	for _, cause := range slices.SortedFunc(maps.Keys(s.causes), func(a, b string) int { return cmp.Or(s.causes[b]-s.causes[a], strings.Compare(a, b)) }) {
		fmt.Fprintf(&b, "%7d refused for %s\n", s.causes[cause], cause)
	}
	return b.String()
}

// run tries seeds up to an end on one device, and returns the next.
func (s *tally) run(t *testing.T, seed, end uint64) uint64 {
	c := newComparer(t)
	defer c.close()
	for ; seed < end && s.failed < *failures; seed++ {
		if *show {
			fmt.Println("seed", seed)
		}
		start, before := time.Now(), c.device.Stats()
		k := generate(seed, given)
		o := c.compare(k)
		spent, after := time.Since(start), c.device.Stats()
		if made := after.Pipelines - before.Pipelines; made != 0 {
			s.pipelines, s.compiling = s.pipelines+made, s.compiling+spent
		} else {
			s.reused, s.reusing = s.reused+1, s.reusing+spent
		}
		for route := range s.draws {
			s.draws[route] += after.Draws[route] - before.Draws[route]
		}
		switch {
		case o.refusal != "":
			s.refused++
			s.causes[o.refusal]++
		case o.class != "":
			s.failed++
			c.report(t, seed, k, o)
			seed += familyCases - 1 - seed%familyCases // the rest would repeat it
		default:
			s.agreed++
			if !k.inexact {
				s.exact++
			}
		}
	}
	return seed
}

// TestPastDifferences keeps the cases that have shown a fault.
func TestPastDifferences(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		c := newComparer(t)
		defer c.close()
		for name, past := range map[string]struct {
			seed    uint64
			choices string
			refused bool // by some devices
		}{
			"a second blend state after loading stencils":          {1344, "colours=7, stencil=1, state 0: colour 1: blend=1", false},
			"a triangle of millions of pixels":                     {469, "draw 0: far away=1, wild=1", false},
			"a wide line through the guard band":                   {2418, "draw 0: guard band=1, draw 0: line width=8, draw 0: vertices=2, draw 0: y scale=4, state 0: topology=26, wild=1", false},
			"a short line in steep perspective":                    {8697, "draw 1: any w=1, draw 1: cut=1, draw 1: grid=4, draw 1: perspective=1, draw 1: reach=2, draws=2, state 0: diamonds=1, state 0: topology=27, wild=1", false},
			"a pixel before a line's start, where 1/w is negative": {31028244, "draw 1: grid=4, draw 1: perspective=1, draw 1: reach=2, draw 1: state=1, draw 1: vertices=20, draw 2: repeats=1, draws=2, state 1: diamonds=1, state 1: smooth=1, state 1: topology=29, two states=1", false},
			"a depth below 0 before a line's start":                {43024648, "depth=3, draw 0: any w=1, draw 0: cut=1, draw 0: grid=5, draw 0: perspective=1, draw 0: sloped=1, state 0: diamonds=1, state 0: no depth clamp=1, state 0: topology=30, wild=1", true},
			"a negative w before a line's start":                   {31028249, "draw 1: grid=4, draw 1: perspective=1, draw 1: reach=2, draw 1: state=1, draw 1: vertices=9, draws=2, state 1: diamonds=1, state 1: reads z and w=1, state 1: topology=29, two states=1", true},
			"a colour that a product rounds to a tie":              {44024153, "colour 1: format=48, colours=8, draw 0: index limits=1, draw 0: index offset=1, draw 0: vertices=3, state 0: index bytes=4", false},
			"unfilled triangles with no area":                      {102, "draw 1: vertices=9, draws=1, state 0: back fill=2, state 0: index bytes=6, state 0: tessellation=2, state 0: unfilled=1", false},
			"samples beside the guard band":                        {5221, "draw 0: guard band=1, draw 0: sloped=1, draw 0: x offset=11, draw 0: x scale=5, samples=2, wild=1", true},
			"depth and w at the centre of a sample's pixel":        {900281, "draw 0: perspective=1, draw 0: sloped=1, draw 0: vertices=6, samples=2, state 0: each sample=1, state 0: reads z and w=1, wild=1", false},
			"depth and w at a sample":                              {900281, "draw 0: perspective=1, draw 0: sloped=1, draw 0: vertices=6, samples=2, state 0: each sample=1, state 0: position at sample=1, state 0: reads z and w=1, wild=1", false},
			"reading a depth before its clamp":                     {402081, "depth=2, draw 0: state=1, draw 0: vertices=6, state 1: bias=1, state 1: depth range=5, state 1: reads z and w=1, state 1: topology=33, state 1: units=2, two states=1", true},
			"reading a depth beyond its range":                     {402081, "depth=2, draw 0: vertices=6, state 0: depth range=4, state 0: depth test=4, state 0: reads z and w=1, state 0: z order=1", false},
			"logic on 10-bit integers":                             {3003120, "colour 0: format=22, logic=1", true},
			"depth bounds beside stencils":                         {3100642, "depth=2, draw 0: state=1, state 1: bounds=1, stencil=1, two states=1", true},
			"depth bounds and an exported depth":                   {3103480, "depth=3, state 0: bounds=1, state 0: exports depth=1", true},
			"an unfilled triangle of no area, behind the eye":      {351542, "draw 0: behind the eye=1, draw 0: cut=1, draw 0: sloped=1, draw 0: vertices=14, state 0: front fill=2, state 0: index bytes=3, state 0: unfilled=1, state 0: vertex sizes=1, wild=1", false},
			"one depth in perspective, with no clamp":              {452530, "depth=2, draw 0: any w=1, draw 0: many indices=1, draw 0: perspective=1, state 0: depth range=5, state 0: depth test=4, state 0: index bytes=4, state 0: no depth clamp=1, wild=1", false},
			"a sprite's constant":                                  {3001454, "draw 0: any w=1, draw 0: perspective=1, draw 0: point height=19, draw 0: point width=29, draw 0: sloped=1, draw 0: vertices=2, state 0: smooth=1, state 0: sprite=1, state 0: topology=24, wild=1", false},
			"a centre on the side of a line that runs backwards":   {201685, "draw 0: vertices=11, state 0: index bytes=3, state 0: topology=30", false},
			"the face of a triangle with a w of 0":                 {252322, "draw 0: behind the eye=1, draw 0: cut=1, draw 0: sloped=1, state 0: front fill=2, state 0: tessellation=3, state 0: unfilled=1, state 0: winding=1, wild=1", false},
			"a tie in the alpha of sRGB":                           {750292, "colour 0: format=2, draw 0: perspective=1, draw 0: vertices=14, state 0: topology=4", false},
			"one blend constant for bytes and floats":              {4003390, "colour 0: format=47, colour 1: gap=1, colours=7, state 0: colour 0: COLOR source=6, state 0: colour 0: blend=1, state 0: colour 2: COLOR source=9, state 0: colour 2: blend=1, state 0: no near plane=1", false},
			"lines of unfilled triangles over each other":          {701379, "draw 2: index limits=1, draw 2: index offset=1, draw 2: vertices=16, draws=2, state 0: back fill=1, state 0: face=1, state 0: front fill=2, state 0: topology=35, state 0: unfilled=1", false},
			"floats exported to 10 and 11 bits":                    {1, "colour 0: format=10, draw 0: vertices=23", false},
			"floats exported to halves":                            {1, "colour 0: format=6, draw 0: vertices=23", false},
			"a sliver behind the eye, with no near plane":          {4202247, "depth=3, draw 0: behind the eye=1, draw 0: first instance=2, draw 0: grid=2, draw 0: perspective=1, draw 0: reach=2, draw 0: vertices=6, state 0: index bytes=4, state 0: instances=1, state 0: no near plane=1, state 0: topology=16, wild=1", false},
			"ties of a biased depth of 0, on the near plane":       {20003316, "depth=1, draw 1: many indices=1, draw 1: vertices=4, draw 2: repeats=1, draws=2, samples=3, state 0: bias=1, state 0: depth test=3, state 0: index bytes=3, state 0: units=1", false},
			"samples beside the scissor":                           {20003316, "draw 0: PA_SC_VPORT_SCISSOR_0=1, draw 1: repeats=1, draws=2, samples=3", true},
			"a query of early tests and discards":                  {4354, "state 0: discards=1, state 0: early tests=1", true},
		} {
			var given choices
			if err := given.Set(past.choices); err != nil {
				t.Fatal(err)
			}
			k := generate(past.seed, given)
			if o := c.compare(k); o.class != "" || o.refusal != "" && !past.refused || k.choices.String() != given.String() {
				t.Errorf("%s: %+v\n%v", name, o, k)
			}
		}
	})
}

// TestPastSeeds keeps the cases that do not shrink.
func TestPastSeeds(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		c := newComparer(t)
		defer c.close()
		for seed, name := range map[uint64]string{
			4004543: "many ties of depths under a logic operation",
			4402198: "many ties of depths that count in a stencil",
			7005820: "an unfilled triangle of which a plane leaves one edge",
			8014482: "a query of discards under an additive blend",
			8014844: "a tessellated sliver that the guard band cuts",
			5008439: "a triangle of no area, cut by both depth planes",
		} {
			if o := c.compare(generate(seed, nil)); o.class != "" {
				t.Errorf("%s: %+v", name, o)
			}
		}
	})
}

// The triangle's 1/w is exactly 0 at the centre of a pixel that it partly covers.
func TestACentroidBesideACentreAtInfinity(t *testing.T) {
	testenv.OnEachDriver(t, func(t *testing.T) {
		c := newComparer(t)
		defer c.close()
		k := generate(1781, choices{"draw 0: perspective": 1, "draw 0: reach": 2, "draw 0: vertices": 23, "samples": 3,
			"state 0: index bytes": 5, "state 0: smooth": 1, "state 0: weights": 2})
		devices, _ := vulkan.Devices()
		if o := c.compare(k); o.class != "" || o.refusal != "" && !strings.Contains(devices[0].Driver, "Mesa 22.") {
			t.Errorf("%+v\n%v", o, k)
		}
	})
}

func TestBackEndsAgree(t *testing.T) {
	t.Setenv("WAVELIFT_CACHE", "off")
	testenv.OnEachDriver(t, func(t *testing.T) {
		s := &tally{causes: map[string]int{}}
		for seed, end := *firstSeed, *firstSeed+*cases; seed < end && s.failed < *failures; {
			seed = s.run(t, seed, min(seed+casesPerDevice, end))
		}
		t.Log(s)
		if *cases >= 20*familyCases && s.refused > s.agreed {
			t.Error("most cases were refused")
		}
	})
}
