package record

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Span is a run of submissions, counted from 1. It is a flag's value.
type Span struct {
	First, Last int
}

// Everything is the span of a whole run.
var Everything = Span{1, math.MaxInt}

// Holds reports whether submission n is in s.
func (s Span) Holds(n int) bool { return s.First <= n && n <= s.Last }

// Set reads "N", "N-M" or "N-".
func (s *Span) Set(text string) error {
	first, last, isRun := strings.Cut(text, "-")
	if !isRun {
		last = first
	} else if last == "" {
		last = strconv.Itoa(math.MaxInt)
	}
	var errs [2]error
	s.First, errs[0] = strconv.Atoi(first)
	s.Last, errs[1] = strconv.Atoi(last)
	if errors.Join(errs[:]...) != nil || s.First < 1 || s.Last < s.First {
		return errors.New("it is not N, N-M or N-, with 1 <= N <= M")
	}
	return nil
}

func (s Span) String() string {
	if s.Last == math.MaxInt {
		return fmt.Sprintf("%d-", s.First)
	}
	return fmt.Sprintf("%d-%d", s.First, s.Last)
}

// Type names the value in a command's help.
func (Span) Type() string { return "N-M" }
