package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const subjectEnv = "WAVELIFT_TEST_SUBJECT"

// TestSubject is what TestEachDriverGetsAProcess runs: it ends as its driver is named.
func TestSubject(t *testing.T) {
	if os.Getenv(subjectEnv) == "" {
		return
	}
	OnEachBackend(t, func(t *testing.T, backend string) {
		driver := os.Getenv("VK_DRIVER_FILES")
		t.Logf("ran %s[%s]%s", backend, driver, os.Getenv("WAVELIFT_VALIDATE"))
		switch driver {
		case "fails":
			t.Fail()
		case "skips":
			t.SkipNow()
		}
	})
}

func TestEachDriverGetsAProcess(t *testing.T) {
	for drivers, wanted := range map[string][]string{
		"": {"ran cpu[]\n", "ran vulkan[]\n", "PASS: TestSubject/vulkan "},
		"works fails skips": {"ran cpu[]\n", "ran vulkan[works]1", "ran vulkan[fails]1", "ran vulkan[skips]1",
			"PASS: TestSubject/vulkan-1", "FAIL: TestSubject/vulkan-2", "\n    --- SKIP: TestSubject/vulkan-3"},
	} {
		self, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		subject := exec.Command(self, "-test.v", "-test.run=TestSubject/./.|TestSubject")
		subject.Env = append(os.Environ(), subjectEnv+"=1", "VK_DRIVER_FILES=", "WAVELIFT_VALIDATE=",
			driversList+"="+strings.ReplaceAll(drivers, " ", string(os.PathListSeparator)))
		output, err := subject.CombinedOutput()
		if failed := err != nil; failed != strings.Contains(drivers, "fails") {
			t.Errorf("drivers %q: the run ended with %v", drivers, err)
		}
		for _, want := range wanted {
			if !strings.Contains(string(output), want) {
				t.Errorf("drivers %q: no %q in\n%s", drivers, want, output)
			}
		}
	}
}
