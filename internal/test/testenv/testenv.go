// Package testenv finds what tests need from outside the Go toolchain.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wavelift/wavelift/internal/diskcache"
)

// Missing skips the test, or fails it when CI=true, where nothing may be absent.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s (CI=true forbids a skip)", reason)
	}
	t.Skip(reason)
}

// Slow skips a test that takes long even with warm caches, unless CI=true or WAVELIFT_TEST_SLOW=1.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("CI") != "true" && os.Getenv("WAVELIFT_TEST_SLOW") != "1" {
		t.Skip("this test is slow: set WAVELIFT_TEST_SLOW=1")
	}
}

// Tool returns the path of NAME-19 or NAME, or calls Missing. It looks on
// PATH, then where .ci/run installs.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name + "-19", name, "/opt/wavelift-ci/bin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, name+" is not installed")
	return ""
}

// Corpus returns the folder of "kernels", "driver", "bench" or "console".
// The console's jobs are not part of the repository: they are looked for in
// ../shared/corpus beside it, and their absence is a skip even in CI.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	if name == "console" {
		return SharedCorpus(t, name)
	}
	dir := filepath.Join(Root(t), "testdata", "corpus", name)
	if _, err := os.Stat(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// SharedCorpus returns a folder of ../shared/corpus, or skips the test.
func SharedCorpus(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(Root(t), "..", "shared", "corpus", name)
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the %s corpus is not at %s", name, dir)
	}
	return dir
}

// packageDir is where the test binary started, before any test moved it.
var packageDir, _ = os.Getwd()

// Root returns the module's folder.
func Root(t testing.TB) string {
	t.Helper()
	for dir := packageDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod is in or above %s", packageDir)
		}
	}
}

// Tests count translations, which the user's cache would spare them.
func init() {
	if os.Getenv(diskcache.Variable) == "" {
		os.Setenv(diskcache.Variable, "off")
	}
}
