package main

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/test/native"
	"github.com/wavelift/wavelift/job"
)

const mi = 1 << 20

// A script does natively what the Vulkan program did from which a job was recorded.
type script func(*scene) (timed native.Run, result func() []byte)

var scripts = []struct {
	name, group string
	script
}{
	{"saxpy", computeJobs, transform([]uint64{16 * mi, 16 * mi}, 16*mi, 16384, 1, math.Float32bits(3))},
	{"sgemm-plain", computeJobs, transform([]uint64{mi, mi}, mi, 32, 128, 1024)},
	{"sgemm-tiled", computeJobs, transform([]uint64{mi, mi}, mi, 64, 64, 1024)},
	{"mandelbrot", computeJobs, transform(nil, 4*mi, 256, 256, 400)},
	{"nbody", computeJobs, transform([]uint64{4 * 65536}, 65536, 512, 1, 4096)},
	{"wave-sum", computeJobs, transform([]uint64{16 * mi}, 16384, 16384, 1)},
	{"histogram", computeJobs, transform([]uint64{16 * mi}, 256*2048, 2048, 1, 16*mi)},
	{"tree-walk", computeJobs, func(s *scene) (native.Run, func() []byte) {
		nodes, out := s.words(8*mi).Address(), s.words(4*mi)
		root := []uint32{uint32(nodes), uint32(nodes >> 32)}
		s.dispatch(16384, 1, root)()
		return s.dispatch(65535, 1, root, out), s.digest(out, 64*65535)
	}},
	{"shadow-filter", computeJobs, func(s *scene) (native.Run, func() []byte) {
		depths, out := s.texture(1024, 1024, true, func(x, y int) float64 { return float64((x%64*5+y%64*3)%17) / 16 }), s.words(2*mi)
		return s.dispatch(256, 128, nil, depths, out), s.digest(out, 2*mi)
	}},
	{"ray-march", computeJobs, func(s *scene) (native.Run, func() []byte) {
		speeds, out := s.texture(2, 1024, false, func(_, y int) float64 { return 1500 + 120*math.Pow(float64(y)/1024-0.3, 2) }), s.words(mi/4)
		return s.dispatch(4096, 1, []uint32{200}, speeds, out), s.digest(out, mi/4)
	}},
	{"bitonic-sort", computeJobs, transform([]uint64{4 * mi}, 4*mi, 4096, 1, 1024)},
	{"prefix-sum", computeJobs, transform([]uint64{16 * mi}, 16*mi, 2048, 1, 8192)},
	{"stencil", computeJobs, transform([]uint64{16 * mi}, 16*mi, 8, 256, 256)},
	{"fft", computeJobs, transform([]uint64{8 * mi}, 8*mi, 8192, 1)},
	{"interpreter", computeJobs, transform([]uint64{4096}, mi, 16384, 1, 64)},
	{"attention", computeJobs, transform([]uint64{mi, mi / 2, mi / 2}, mi, 512, 1, 512)},
	{"half-network", computeJobs, transform([]uint64{4 * mi, 256}, mi, 4096, 1, 8)},
	{"sparse-product", computeJobs, transform([]uint64{mi + 1, 8*mi + 8, 8*mi + 8, mi}, mi, 8192, 1)},
	{"chacha", computeJobs, transform([]uint64{256}, 4*mi, 4096, 1, 20)},
	{"quantised-product", computeJobs, transform([]uint64{8 * mi, 8192}, 8192, 8192, 1, 1024)},
	{"blur", computeJobs, transform([]uint64{4 * mi}, 4*mi, 128, 128, 2048)},
	{"ray-spheres", computeJobs, transform([]uint64{512}, mi, 128, 128, 128)},
	{"heavy-pixels", drawJobs, func(s *scene) (native.Run, func() []byte) {
		return s.draw(1024, 128, 3, [][]uint32{{48}})
	}},
	{"small-draws", drawJobs, func(s *scene) (native.Run, func() []byte) {
		numbers := make([][]uint32, 10000)
		for i := range numbers {
			numbers[i] = []uint32{uint32(i)}
		}
		return s.draw(256, 256, 6, numbers)
	}},
}

const computeJobs, drawJobs = "recorded dispatches", "recorded draws"

// transform is one dispatch from generated inputs to an output. Their sizes are in words.
func transform(inputs []uint64, output, columns, rows uint32, constants ...uint32) script {
	return func(s *scene) (native.Run, func() []byte) {
		var buffers []native.Resource
		for _, size := range inputs {
			buffers = append(buffers, s.generated(size))
		}
		out := s.words(uint64(output))
		return s.dispatch(columns, rows, constants, append(buffers, out)...), s.digest(out, output)
	}
}

func recordedWorkloads() (list []workload) {
	for _, entry := range scripts {
		name := "bench-" + entry.name
		list = append(list, workload{
			name: name,
			native: func(b *bench, n *native.Device) (native.Run, func() []byte, error) {
				shaders, err := readShaders(filepath.Join(b.corpus, "bench", name))
				if err != nil {
					return nil, nil, err
				}
				timed, result := entry.script(&scene{n, shaders})
				return timed, result, nil
			},
			translated: func(b *bench, native []byte) ([]row, error) {
				folder := filepath.Join(b.corpus, "bench", name)
				if err := checkExpected(folder, native); err != nil {
					return nil, fmt.Errorf("the native result: %w", err)
				}
				return b.runJob(folder, row{group: entry.group, name: name})
			},
		})
	}
	return list
}

// readShaders returns a job's modules in the order of their first use. The
// sources are numbered so, and each module is named by its source's hash.
func readShaders(folder string) (shaders [][]uint32, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("%w (-corpus names the data folder)", err)
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), fmt.Sprintf("shader%d.", len(shaders))) {
			continue
		}
		source, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		module, err := os.ReadFile(filepath.Join(folder, fmt.Sprintf("%.6x.spv", sha1.Sum(source))))
		if err != nil {
			return nil, fmt.Errorf("%s has no module: %w", entry.Name(), err)
		}
		shaders = append(shaders, wordsOf(module))
	}
	return shaders, nil
}

// checkExpected holds a result to a job's only expectation.
func checkExpected(folder string, result []byte) error {
	text, err := os.ReadFile(filepath.Join(folder, "job.toml"))
	if err != nil {
		return err
	}
	var file struct{ Expect [1]likeness }
	if err := toml.Unmarshal(text, &file); err != nil {
		return err
	}
	want, err := datafile.Read(filepath.Join(folder, "expected.bin.gz"), profile.GFX1030.Chip, 16*mi)
	if err != nil {
		return err
	}
	return file.Expect[0].check(result, want)
}

func (b *bench) runJob(folder string, r row) ([]row, error) {
	j, err := job.Load(folder)
	if err != nil {
		return nil, err
	}
	report, err := j.Run(context.Background(), b.options(wavelift.FloatExact))
	switch {
	case err != nil:
		return nil, err
	case report.Stop != nil:
		return nil, errors.New(report.Stop.String())
	case report.Status != job.OK:
		return nil, errors.New(strings.Join(report.Mismatches, "; "))
	}
	var timed []wavelift.Program
	programs := report.Programs
	for _, step := range report.Steps {
		translated := programs[:step.Counters.Translations]
		programs = programs[len(translated):]
		if step.Label == "timed" {
			timed = append(timed, translated...)
			r.note(time.Duration(step.DeviceSeconds*1e9), time.Duration(step.WallSeconds*1e9))
		}
	}
	r.lowering = lowerings(timed)
	return []row{r}, nil
}

// lowerings lists those that any of the programs has.
func lowerings(programs []wavelift.Program) string {
	var names []string
	for _, p := range programs {
		names = append(names, p.Lowering)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// scene is a script's device, and the shaders that it has yet to use.
type scene struct {
	*native.Device
	shaders [][]uint32
}

func (s *scene) nextShader() (module []uint32) {
	if len(s.shaders) > 0 {
		module, s.shaders = s.shaders[0], s.shaders[1:]
	}
	return module
}

func (s *scene) words(count uint64) *native.Buffer { return s.Buffer(4 * count) }

func (s *scene) dispatch(x, y uint32, constants []uint32, resources ...native.Resource) native.Run {
	return s.Dispatch(s.nextShader(), [3]uint32{x, y, 1}, constants, resources...)
}

// generated is an input that the next shader fills.
func (s *scene) generated(count uint64) *native.Buffer {
	b := s.words(count)
	s.dispatch(1024, 1, nil, b)()
	return b
}

// digest has the last shader reduce the first words of an output to 1,024.
func (s *scene) digest(out *native.Buffer, count uint32) func() []byte {
	return func() []byte {
		result := s.words(1024)
		s.dispatch(16, 1, []uint32{count}, out, result)()
		return s.Download(result)
	}
}

func (s *scene) texture(width, height int, shadow bool, texel func(x, y int) float64) *native.Image {
	texels := make([]float32, width*height)
	for i := range texels {
		texels[i] = float32(texel(i%width, i/width))
	}
	return s.Texture(image.Pt(width, height), texels, shadow)
}

// draw is a pass over a square target, a corner of which is the result.
func (s *scene) draw(side, corner int, vertices uint32, constants [][]uint32) (native.Run, func() []byte) {
	target := s.Target(image.Pt(side, side))
	return s.Draw(target, s.nextShader(), s.nextShader(), vertices, constants), func() []byte { return s.Pixels(target, image.Pt(corner, corner)) }
}
