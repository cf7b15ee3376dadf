package main

import (
	"context"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/test/native"
)

//go:generate glslangValidator --quiet --target-env vulkan1.2 twins/saxpy.comp -o twins/saxpy.spv
//go:generate glslangValidator --quiet --target-env vulkan1.2 twins/sgemm.comp -o twins/sgemm.spv
//go:generate glslangValidator --quiet --target-env vulkan1.2 twins/mandelbrot.comp -o twins/mandelbrot.spv
//go:generate glslangValidator --quiet --target-env vulkan1.2 twins/reduction.comp -o twins/reduction.spv

// twins are the corpus's kernels and those of kernels.hip again, in GLSL.
//
//go:embed twins/*.spv
var twins embed.FS

// launch is a problem for a kernel and its twin. Both take the output, then
// the inputs, then the numbers.
type launch struct {
	groups, group           [3]uint32
	outputWords, inputWords uint32
	inputs                  int
	numbers                 []uint32
	// A native fma need not be fused, so the sides may differ in rounding.
	likeness
}

var kernels = []struct {
	name   string
	launch func(shrink uint32) launch
}{
	{"saxpy", func(shrink uint32) launch {
		n := 65535 / (shrink * shrink) * 256
		return launch{[3]uint32{n / 256, 1, 1}, [3]uint32{256, 1, 1}, n, n, 2, []uint32{math.Float32bits(1.7), n}, likeness{Type: "f32", Tolerance: 1e-6}}
	}},
	{"sgemm", sgemm},
	{"mandelbrot", func(shrink uint32) launch {
		n := 2048 / shrink
		numbers := []uint32{math.Float32bits(-1.5), math.Float32bits(-1), math.Float32bits(2 / float32(n)), 400}
		// The count of iterations is above 16 low bits of x. Near the set's edge rounding changes it.
		return launch{[3]uint32{n / 8, n / 8, 1}, [3]uint32{8, 8, 1}, n * n, 0, 0, numbers, likeness{Type: "u32", Tolerance: 0xffff, Outliers: int(n * n / 100)}}
	}},
}

func sgemm(shrink uint32) launch {
	n := 2048 / shrink
	return launch{[3]uint32{n / 32, n / 32, 1}, [3]uint32{16, 16, 1}, n * n, n * n, 2, []uint32{n, n}, likeness{Type: "f32", Tolerance: 1e-3}}
}

// input returns floats between -1 and 1, the same at each call.
func (l *launch) input(index int) []byte {
	random, data := rand.New(rand.NewPCG(1, uint64(index))), make([]byte, 0, 4*l.inputWords)
	for range l.inputWords {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(2*random.Float32()-1))
	}
	return data
}

// twin returns a workload's native side.
func (l launch) twin(name string) func(*bench, *native.Device) (native.Run, func() []byte, error) {
	return func(_ *bench, n *native.Device) (native.Run, func() []byte, error) {
		module, err := twins.ReadFile("twins/" + name + ".spv")
		if err != nil {
			return nil, nil, err
		}
		out := n.Buffer(4 * uint64(l.outputWords))
		buffers := []native.Resource{out}
		for i := range l.inputs {
			buffers = append(buffers, n.Upload(l.input(i)))
		}
		return n.Dispatch(wordsOf(module), l.groups, l.numbers, buffers...), func() []byte { return n.Download(out) }, nil
	}
}

func (b *bench) kernelWorkloads() (list []workload) {
	for _, k := range kernels {
		list = append(list, workload{
			name:   "clang-" + k.name,
			native: k.launch(b.shrink).twin(k.name),
			translated: func(b *bench, native []byte) (rows []row, failures error) {
				for _, float := range []wavelift.Float{wavelift.FloatExact, wavelift.FloatHost} {
					for _, wave := range []string{"w32", "w64"} {
						r := row{group: fmt.Sprintf("clang kernels, %s floats", float), name: fmt.Sprintf("clang-%s %s %s", k.name, wave, float)}
						if err := b.runKernel(&r, k.name, wave, float, k.launch(b.shrink), native); err != nil {
							failures = errors.Join(failures, fmt.Errorf("%s, %s floats: %w", wave, float, err))
						} else {
							rows = append(rows, r)
						}
					}
				}
				return rows, failures
			},
		})
	}
	return list
}

func (b *bench) runKernel(r *row, name, wave string, float wavelift.Float, l launch, native []byte) error {
	gpu, err := wavelift.Open(b.options(float))
	if err != nil {
		return err
	}
	defer gpu.Close()
	kernel, err := loadKernel(gpu, filepath.Join(b.corpus, "kernels", name, wave+".hsaco"), name)
	if err != nil {
		return err
	}
	result := make([]byte, 4*l.outputWords)
	out, err := gpu.MapAnywhere(result)
	if err != nil {
		return err
	}
	arguments := []any{out}
	for i := range l.inputs {
		at, err := gpu.MapAnywhere(l.input(i))
		if err != nil {
			return err
		}
		arguments = append(arguments, at)
	}
	for _, number := range l.numbers {
		arguments = append(arguments, number)
	}
	grid := wavelift.Grid{Group: l.group}
	for axis := range grid.Size {
		grid.Size[axis] = l.groups[axis] * l.group[axis]
	}

	for range repeats {
		began, before := time.Now(), gpu.Stats().DeviceTime
		if err := errors.Join(gpu.Launch(context.Background(), kernel, grid, arguments...), gpu.Finish()); err != nil {
			return err
		}
		r.note(gpu.Stats().DeviceTime-before, time.Since(began))
	}
	r.lowering = lowerings(gpu.Stats().Programs)
	if err := gpu.Read(out, result); err != nil {
		return err
	}
	return l.check(result, native)
}

func loadKernel(gpu *wavelift.GPU, path, name string) (*wavelift.Kernel, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	object, err := gpu.Load(file)
	if err != nil {
		return nil, err
	}
	return object.Kernel(name)
}
