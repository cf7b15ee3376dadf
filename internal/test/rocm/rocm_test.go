//go:build linux

package main

import (
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/test/suite"
)

func TestListLeavesOutChatterAndDisabledCases(t *testing.T) {
	got := parseList("Random seed: 1\n  indented chatter\na/b.  # TypeParam = int\n  c/0  # GetParam() = 4\n  DISABLED_d\nDISABLED_e.\n  f\ng.\n  h\n")
	if !slices.Equal(got, []string{"a/b.c/0", "g.h"}) {
		t.Errorf("the cases are %q", got)
	}
}

func TestVerdicts(t *testing.T) {
	const start, passed = "[ RUN      ] a.b\n", "[ RUN      ] a.a\n[       OK ] a.a (3 ms)\n"
	for _, c := range []struct {
		suite.Process
		want []suite.Verdict
	}{
		{suite.Process{Output: passed + start + "[  FAILED  ] a.b, where GetParam() = 1 (0 ms)\n[  FAILED  ] 1 test\n"}, []suite.Verdict{suite.Pass, suite.Wrong}},
		{suite.Process{Output: start + "[  SKIPPED ] a.b (0 ms)\n"}, []suite.Verdict{suite.Skip}},
		{suite.Process{Output: passed + start, Status: 139}, []suite.Verdict{suite.Pass, suite.Crash}},
		{suite.Process{Output: start + "wavelift: the GPU is lost: submission 2: fault: x\n[       OK ] a.b (3 ms)\n"}, []suite.Verdict{"fault"}},
		{suite.Process{Output: start + "wavelift: lds-race: x\n  at dispatch 1\n[       OK ] a.b (3 ms)\n"}, []suite.Verdict{suite.Wrong}},
		{suite.Process{Output: passed + start, TimedOut: true}, []suite.Verdict{suite.Pass}},
		{suite.Process{Output: start, TimedOut: true}, []suite.Verdict{suite.Timeout}},
	} {
		var got []suite.Verdict
		for _, o := range judge(c.Process) {
			got = append(got, o.Verdict)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.Process, got, c.want)
		}
	}
}
