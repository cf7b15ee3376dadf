//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavelift/wavelift/internal/test/suite"
)

func TestVerdicts(t *testing.T) {
	const passed = `PIGLIT: {"result": "pass" }` + "\n"
	for want, runs := range map[suite.Verdict][]suite.Process{
		suite.Pass:    {{Output: passed}, {Output: `PIGLIT: {"result": "warn" }`, Status: 1}},
		suite.Skip:    {{Output: `PIGLIT: {"result": "skip" }`}},
		suite.Wrong:   {{Output: `PIGLIT: {"subtest": {"a" : "pass"}}` + "\n" + `PIGLIT: {"result": "fail" }`, Status: 1}},
		suite.Crash:   {{}, {Output: passed, Status: 139}, {Output: passed + "panic: x"}},
		suite.Timeout: {{Status: 137, TimedOut: true}},
		suite.Memory:  {{Status: -1, TimedOut: true, TooLarge: true}},
		"refused":     {{Output: passed + "wavelift: the GPU is lost: submission 2: refused: x [packet NOP]\n"}},
	} {
		for _, r := range runs {
			if got, _ := (run{r}).judge(); got != want {
				t.Errorf("%+v is %s, want %s", r, got, want)
			}
		}
	}
}

func TestBatchEndsAtAShaderWithNoVerdict(t *testing.T) {
	line := func(name, result string) string {
		return fmt.Sprintf(`PIGLIT: {"subtest": {"%s" : "%s"}}`+"\n", name, result)
	}
	start := line("a", "pass") + line("b", "fail") + line("c", "skip")
	for _, rest := range []string{"", line("e", "pass")} {
		got := run{suite.Process{Output: start + rest}}.subtests([]string{"x/a.shader_test", "x/b.shader_test", "y/c.shader_test", "y/d.shader_test", "y/e.shader_test"})
		if !slices.Equal(got, []suite.Verdict{suite.Pass, suite.Wrong, suite.Skip}) {
			t.Errorf("before %q: %v", rest, got)
		}
	}
}

func TestSampleCoversEveryGroupFirst(t *testing.T) {
	tests := []test{{name: "rare", program: "rare"}}
	for i := range 100 {
		tests = append(tests, test{name: fmt.Sprint(i), program: "common"})
	}
	same := func(a, b test) bool { return a.name == b.name }
	small, large := sample(tests, 5, 2), sample(tests, 5, 50)
	if small[0].program == small[1].program || !slices.EqualFunc(small, large[:2], same) || slices.EqualFunc(large, sample(tests, 6, 50), same) {
		t.Errorf("the samples are %v and %v", small, large)
	}
}

func TestALaterRunTakesWhatIsNotFinished(t *testing.T) {
	file := filepath.Join(t.TempDir(), "earlier")
	output := "pass\t1\ta\t\nknown-wrong\t1\tb\t\ntimeout\t9\tc\t\nwrong\t1\td\t\npass\t1\td\t\n# totals\n"
	if err := os.WriteFile(file, []byte(output), 0o666); err != nil {
		t.Fatal(err)
	}
	left, err := leftAfter(file, []test{{name: "a"}, {name: "b"}, {name: "c"}, {name: "d"}, {name: "e"}})
	if err != nil || len(left) != 2 || left[0].name != "c" || left[1].name != "e" {
		t.Errorf("%v are left (%v)", left, err)
	}
}
