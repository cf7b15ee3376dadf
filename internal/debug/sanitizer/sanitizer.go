// Package sanitizer checks the work of running programs, in terms of their own allocations and calls.
package sanitizer

import (
	"sync"

	"github.com/wavelift/wavelift/internal/debug/check"
)

// Sanitizer gathers the findings of any number of processes.
type Sanitizer struct {
	Workgroups uint64 // as in check.Options
	// Kernel, if not "", leaves out the dispatches and draws whose program or call does not have it in its name.
	Kernel string
	// Found is told of each cause once, and by one goroutine at a time.
	Found func(*check.Finding)

	lock    sync.Mutex
	seen    map[check.Cause]bool
	total   check.Result
	callers callers
}

// Result is all that has been found so far.
func (s *Sanitizer) Result() *check.Result {
	s.lock.Lock()
	defer s.lock.Unlock()
	r := s.total
	r.Conclude()
	return &r
}

func (s *Sanitizer) add(r *check.Result) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.total.Workgroups += r.Workgroups
	s.total.Unchecked += r.Unchecked
	s.total.Refusals = s.appendNew(s.total.Refusals, r.Refusals)
	s.total.Findings = s.appendNew(s.total.Findings, r.Findings)
}

func (s *Sanitizer) appendNew(known, findings []check.Finding) []check.Finding {
	if s.seen == nil {
		s.seen = map[check.Cause]bool{}
	}
	for _, f := range findings {
		if !s.seen[f.Cause] {
			s.seen[f.Cause], known = true, append(known, f)
			s.Found(&f)
		}
	}
	return known
}
