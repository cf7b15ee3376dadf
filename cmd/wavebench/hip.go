package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/wavelift/wavelift/internal/test/native"
)

func reduction(shrink uint32) launch {
	const groups = 2048
	n := 64 << 20 / (shrink * shrink)
	return launch{[3]uint32{groups / shrink, 1, 1}, [3]uint32{256, 1, 1}, groups / shrink, n, 1, []uint32{n}, likeness{Type: "f32", Tolerance: 1e-3}}
}

var oneGroup = launch{[3]uint32{1, 1, 1}, [3]uint32{256, 1, 1}, 1, 256, 1, []uint32{256}, likeness{Type: "f32", Tolerance: 1e-4}}

// hipWorkloads run twins/kernels.hip. The time between its events has all that the runtime,
// the shim and the server add, so a run of launches shares the cost of waiting for the last.
func (b *bench) hipWorkloads() []workload {
	if b.hip == "" {
		return nil
	}
	inARow := max(200/b.shrink/b.shrink, 2)
	timed := func(name, kernel string, l launch, launches uint32) workload {
		return workload{name, l.twin(kernel), func(b *bench, native []byte) ([]row, error) {
			r := row{group: "HIP", name: name}
			err := b.runHIP(&r, kernel, l, launches, native)
			if err != nil {
				return nil, err
			}
			return []row{r}, nil
		}}
	}
	return []workload{
		timed("hip-sgemm", "sgemm", sgemm(b.shrink), inARow),
		timed("hip-reduction", "reduction", reduction(b.shrink), inARow),
		byWallClock(timed("hip-launch", "reduction", oneGroup, 1)),
		byWallClock(timed("hip-launch-in-a-row", "reduction", oneGroup, 10*inARow)),
	}
}

// byWallClock compares the host's times instead, from the start of a submission to the end of the wait.
func byWallClock(w workload) workload {
	return workload{w.name,
		func(b *bench, n *native.Device) (native.Run, func() []byte, error) {
			run, result, err := w.native(b, n)
			return func() time.Duration {
				began := time.Now()
				run()
				return time.Since(began)
			}, result, err
		},
		func(b *bench, native []byte) ([]row, error) {
			rows, err := w.translated(b, native)
			for i := range rows {
				rows[i].group, rows[i].device = "HIP's launches, by the wall clock", rows[i].wall
			}
			return rows, err
		},
	}
}

func (b *bench) runHIP(r *row, kernel string, l launch, launches uint32, native []byte) error {
	words := append(strings.Fields(b.hip), kernel)
	for _, n := range slices.Concat([]uint32{launches}, l.groups[:2], l.group[:2], []uint32{l.outputWords, l.inputWords, uint32(l.inputs)}, l.numbers) {
		words = append(words, fmt.Sprint(n))
	}
	var inputs []byte
	for i := range l.inputs {
		inputs = append(inputs, l.input(i)...)
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(inputs), os.Stderr
	output, err := cmd.Output()
	var seconds struct{ Events, Wall float64 }
	result := output[:max(len(output)-binary.Size(seconds), 0)]
	if _, short := binary.Decode(output[len(result):], binary.LittleEndian, &seconds); err != nil || short != nil {
		return fmt.Errorf("%s: %w", b.hip, cmp.Or(err, short))
	}
	r.note(time.Duration(1e9*seconds.Events), time.Duration(1e9*seconds.Wall))
	return l.check(result, native)
}
