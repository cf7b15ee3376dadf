package testenv

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	driversList = "WAVELIFT_TEST_DRIVERS" // manifests, joined as in PATH
	childTest   = "WAVELIFT_TEST_CHILD"   // the subtest that this process was started for
)

// OnEachBackend runs test in a subtest "cpu", and then as OnEachDriver does.
// Backend is wavelift.Backend, or any other string.
func OnEachBackend[Backend ~string](t *testing.T, test func(t *testing.T, backend Backend)) {
	t.Helper()
	t.Run("cpu", func(t *testing.T) { test(t, "cpu") })
	OnEachDriver(t, func(t *testing.T) { test(t, "vulkan") })
}

// OnEachDriver runs test under the validation layer in the subtests "vulkan-1",
// "vulkan-2" and so on, one for each driver in WAVELIFT_TEST_DRIVERS. With no
// list there is one subtest, "vulkan", in the environment as it is. The test
// opens the device itself, and calls Missing if there is none.
//
// The loader picks its drivers once for a process, so a listed driver's subtest
// runs in a child. That child repeats whatever the enclosing tests do before
// this call, and nothing that test changes is seen after it.
func OnEachDriver(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	drivers := filepath.SplitList(os.Getenv(driversList))
	if len(drivers) == 0 {
		t.Run("vulkan", test)
	}
	for i, manifest := range drivers {
		t.Run(fmt.Sprint("vulkan-", i+1), func(t *testing.T) {
			switch os.Getenv(childTest) {
			case t.Name():
				test(t)
			case "":
				runInChild(t, manifest)
			default:
				t.Skip("this child was started for another test")
			}
		})
	}
}

func runInChild(t *testing.T, manifest string) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), self, childArguments(t.Name())...)
	child.Dir = packageDir
	child.Env = append(os.Environ(), childTest+"="+t.Name(), "WAVELIFT_VALIDATE=1",
		"VK_DRIVER_FILES="+manifest, "VK_ICD_FILENAMES="+manifest)
	raw, err := child.CombinedOutput()
	output := string(raw)
	report := fmt.Sprintf("with %s:\n%s", manifest, progressLines.ReplaceAllString(output, ""))
	switch {
	case err != nil:
		t.Errorf("%s(%v)", report, err)
	case strings.Contains(output, "--- SKIP: "+t.Name()+" ("):
		t.Skip(report)
	case !strings.Contains(output, "--- PASS: "+t.Name()+" ("):
		t.Errorf("the child did not reach this test %s", report)
	default:
		t.Log(report)
	}
}

var progressLines = regexp.MustCompile(`(?m)^(=== (RUN|PAUSE|CONT) .*| *--- PASS: .*|PASS|FAIL)\n`)

// childArguments selects one subtest, and passes on the package's own flags and
// what -run says about the levels below it.
func childArguments(name string) []string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	arguments := []string{"-test.v"}
	flag.Visit(func(f *flag.Flag) {
		switch {
		case f.Name == "test.run":
			// With alternatives, the levels of one would mix with those of the next.
			if asked := strings.Split(f.Value.String(), "/"); len(asked) > len(levels) && !strings.Contains(f.Value.String(), "|") {
				levels = append(levels, asked[len(levels):]...)
			}
		case f.Name == "test.short", f.Name == "test.timeout", f.Name == "test.skip", !strings.HasPrefix(f.Name, "test."):
			arguments = append(arguments, "-"+f.Name+"="+f.Value.String())
		}
	})
	return append(arguments, "-test.run="+strings.Join(levels, "/"))
}
