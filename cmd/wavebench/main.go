// Wavebench times translated work beside the same shaders compiled natively, on
// one Vulkan device. docs/performance.md describes it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/backend/vulkan"
	"github.com/wavelift/wavelift/internal/diskcache"
	"github.com/wavelift/wavelift/internal/test/native"
)

// repeats is how often each side runs, as in the recorded jobs. The best counts.
const repeats = 5

// bench is what the flags chose.
type bench struct {
	corpus string
	device int
	hip    string
	only   *regexp.Regexp
	shrink uint32 // divides each side of the kernels' problems
	out    io.Writer

	deviceName string
}

// workload is one native shader, and the translated work that does the same.
type workload struct {
	name string
	// native prepares the timed work, and what reads its result afterwards.
	native func(*bench, *native.Device) (timed native.Run, result func() []byte, err error)
	// translated gets the native result, to check the two sides.
	translated func(b *bench, native []byte) ([]row, error)
}

// row is the best run of one translated variant.
type row struct {
	group, name  string // a group has a geometric mean
	device, wall time.Duration
	lowering     string
}

func main() {
	os.Setenv(diskcache.Variable, "off") // a row names the lowerings of what it translated
	b := &bench{out: os.Stdout, only: regexp.MustCompile(""), shrink: 1}
	flag.StringVar(&b.corpus, "corpus", "testdata/corpus", "the `folder` that holds bench/ and kernels/")
	flag.IntVar(&b.device, "device", -1, "the `index` in \"wavelift devices\", or -1 for the best")
	flag.StringVar(&b.hip, "hip", "", "a `command` that runs twins/kernels.hip under \"wavelift exec\"")
	flag.Func("run", "time only the workloads whose names match a `regexp`", func(text string) (err error) {
		b.only, err = regexp.Compile(text)
		return err
	})
	flag.BoolFunc("small", "give the clang kernels a quarter of each side, for slow devices", func(string) error {
		b.shrink = 4
		return nil
	})
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := b.run(); err != nil {
		fmt.Fprintln(os.Stderr, "wavebench:", err)
		os.Exit(1)
	}
}

// run goes on after a workload fails, and returns all failures.
func (b *bench) run() error {
	var groups []string
	var failures []error
	ratios := map[string][]float64{}
	for _, w := range slices.Concat(recordedWorkloads(), b.kernelWorkloads(), b.hipWorkloads()) {
		if !b.only.MatchString(w.name) {
			continue
		}
		native, rows, err := b.measure(w)
		if errors.Is(err, vulkan.ErrNoDevice) {
			return err
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", w.name, err))
		}
		for _, r := range rows {
			if groups == nil {
				fmt.Fprintf(b.out, "%s, best of %d, in ms\n\n%-28s %9s %10s %7s %10s  %s\n", b.deviceName, repeats, "", "native", "translated", "ratio", "wall", "lowering")
			}
			if ratios[r.group] == nil {
				groups = append(groups, r.group)
			}
			ratio := float64(r.device) / float64(native)
			ratios[r.group] = append(ratios[r.group], ratio)
			fmt.Fprintf(b.out, "%-28s %9.3f %10.3f %7.2f %10.3f  %s\n", r.name, milliseconds(native), milliseconds(r.device), ratio, milliseconds(r.wall), r.lowering)
		}
	}
	if groups == nil && failures == nil {
		return fmt.Errorf("no workload's name matches %q", b.only)
	}
	fmt.Fprintln(b.out)
	for _, group := range groups {
		mean, worst := summarise(ratios[group])
		fmt.Fprintf(b.out, "%s: geometric mean %.2f, worst %.2f, of %d\n", group, mean, worst, len(ratios[group]))
	}
	return errors.Join(failures...)
}

func (b *bench) measure(w workload) (native time.Duration, rows []row, err error) {
	native, result, err := b.measureNative(w)
	if err != nil {
		return 0, nil, fmt.Errorf("the native side: %w", err)
	}
	rows, err = w.translated(b, result)
	return native, rows, err
}

func (b *bench) measureNative(w workload) (best time.Duration, result []byte, err error) {
	n, err := native.Open(b.device)
	if err != nil {
		return 0, nil, err
	}
	defer n.Close()
	b.deviceName = n.Name()
	timed, read, err := w.native(b, n)
	if err != nil {
		return 0, nil, err
	}
	best = math.MaxInt64
	for range repeats {
		best = min(best, timed())
	}
	return best, read(), n.Err()
}

func (b *bench) options(float wavelift.Float) wavelift.Options {
	o := wavelift.Options{Backend: wavelift.Vulkan, Float: float, Filter: wavelift.FilterHost} // as the native side has
	if b.device >= 0 {
		o.Device = strconv.Itoa(b.device)
	}
	return o
}

// note counts one run.
func (r *row) note(device, wall time.Duration) {
	if r.wall == 0 {
		r.device, r.wall = device, wall
	}
	r.device, r.wall = min(r.device, device), min(r.wall, wall)
}

func summarise(ratios []float64) (geometricMean, worst float64) {
	var logs float64
	for _, r := range ratios {
		logs, worst = logs+math.Log(r), max(worst, r)
	}
	return math.Exp(logs / float64(len(ratios))), worst
}

func milliseconds(d time.Duration) float64 { return 1e3 * d.Seconds() }
