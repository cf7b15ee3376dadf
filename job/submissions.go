package job

import (
	"context"

	"github.com/wavelift/wavelift"
)

// Submission is a submit step, for tools that look at command buffers.
type Submission struct {
	Step    int // from 1
	Label   string
	Queue   wavelift.Queue
	Index   int // among the compute queues
	Address wavelift.Address
	Dwords  uint32
}

// Submissions maps the job's first memory on a GPU that has none, and calls
// visit for each submit step. It carries out the write, map and unmap steps, and no others.
func (j *Job) Submissions(gpu *wavelift.GPU, visit func(Submission) error) error {
	r := &run{Job: j, gpu: gpu}
	err := r.setUpRegions()
	for i := 0; i < len(j.steps) && err == nil; i++ {
		switch s := j.steps[i].action.(type) {
		case *write, *remap:
			err = s.start(context.Background(), r)
		case *submit:
			err = visit(Submission{i + 1, j.steps[i].label, s.queue.kind, s.queue.index, s.address(r), s.dwords})
		}
	}
	return err
}
