package listing

import (
	"fmt"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/internal/memory"
	"github.com/wavelift/wavelift/job"
)

// Job is the part of a job that concerns the command processor.
type Job struct {
	GPU    *profile.Profile
	Memory *wavelift.GPU // Replay lays it out as for a run; nothing is run on it

	job *job.Job
}

// Submission is a submit step.
type Submission struct {
	Step   int // counted from 1 over all steps
	Label  string
	Queue  cp.Queue
	At     memory.Address
	Dwords uint32
}

var queues = map[wavelift.Queue]cp.Queue{wavelift.Graphics: cp.Graphics, wavelift.Compute: cp.Compute, wavelift.DMA: cp.DMA}

// OpenJob reads a job as job.Load does. The caller must close Memory.
func OpenJob(path string, allow ...string) (*Job, error) {
	loaded, err := job.Load(path, allow...)
	if err != nil {
		return nil, err
	}
	j := &Job{job: loaded}
	if j.GPU, err = profile.Named(loaded.GPU); err != nil {
		return nil, err
	}
	if j.Memory, err = wavelift.Open(wavelift.Options{GPU: loaded.GPU, Backend: wavelift.CPU}); err != nil {
		return nil, err
	}
	return j, nil
}

// Replay carries out the steps that write and map, and calls submit for each submit step.
// It can be called once.
func (j *Job) Replay(submit func(Submission) error) error {
	return j.job.Submissions(j.Memory, func(s job.Submission) error {
		if err := submit(Submission{s.Step, s.Label, queues[s.Queue] + cp.Queue(s.Index), s.Address, s.Dwords}); err != nil {
			return fmt.Errorf("step %d: %w", s.Step, err)
		}
		return nil
	})
}
