package drm

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/client"
)

//go:embed c
var embedded embed.FS

// The libraries.
const (
	shim   = "libwavelift_drm.so"
	driver = "libwavelift_radv.so"
	calls  = "libwavelift_calls.so" // for exec --check
)

func sources() []fs.FS {
	own, _ := fs.Sub(embedded, "c")
	return []fs.FS{own, client.Source}
}

// build returns a folder with the libraries. It is in the user's cache, or in
// scratch where there is no cache.
func build(ctx context.Context, scratch string) (string, error) {
	cache, err := os.UserCacheDir()
	cache = filepath.Join(cache, "wavelift")
	if err != nil || os.MkdirAll(cache, 0o700) != nil {
		cache = scratch
	}
	dir := filepath.Join(cache, "radeon-"+fingerprint())
	if isBuilt(dir) {
		return dir, nil
	}
	work, err := os.MkdirTemp(cache, "building-")
	if err == nil {
		defer os.RemoveAll(work)
		err = produce(ctx, work)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(work, checksumFile), checksum(work), 0o666)
	}
	if err != nil { // The cache may be read-only, or full.
		dir = filepath.Join(scratch, "radeon")
		return dir, produce(ctx, dir)
	}
	// Another run may have been first, or left a damaged folder.
	if os.Rename(work, dir) != nil && !isBuilt(dir) {
		return dir, errors.Join(os.RemoveAll(dir), os.Rename(work, dir))
	}
	return dir, nil
}

// prebuilt has the libraries in a release, whose users then need no compiler. Otherwise it is nil.
var prebuilt fs.FS

func produce(ctx context.Context, dir string) error {
	if prebuilt != nil {
		return os.CopyFS(dir, prebuilt)
	}
	return Compile(ctx, dir)
}

const checksumFile = "checksum"

// isBuilt reads the libraries whole, since the loader would map a damaged one and crash.
func isBuilt(dir string) bool {
	want, err := os.ReadFile(filepath.Join(dir, checksumFile))
	return err == nil && bytes.Equal(want, checksum(dir))
}

func checksum(dir string) (text []byte) {
	for _, name := range []string{shim, driver, calls} {
		library, _ := os.ReadFile(filepath.Join(dir, name))
		text = fmt.Appendf(text, "%x  %s\n", sha256.Sum256(library), name)
	}
	return text
}

func fingerprint() string {
	sum := sha256.New()
	for _, source := range sources() {
		names, _ := fs.Glob(source, "*")
		for _, name := range names {
			text, _ := fs.ReadFile(source, name)
			sum.Write(text)
		}
	}
	return fmt.Sprintf("%s-%x", runtime.GOARCH, sum.Sum(nil)[:8])
}

// findCompiler returns a command and its first arguments.
func findCompiler() ([]string, error) {
	const why = "exec builds a small C library on first use"
	if chosen := strings.Fields(os.Getenv("CC")); len(chosen) > 0 {
		if _, err := exec.LookPath(chosen[0]); err != nil {
			return nil, fmt.Errorf("%s, but CC names the C compiler %s, which is not there", why, chosen[0])
		}
		return chosen, nil
	}
	for _, name := range []string{"cc", "gcc", "clang"} {
		if path, err := exec.LookPath(name); err == nil {
			return []string{path}, nil
		}
	}
	return nil, fmt.Errorf("%s, but there is no C compiler: install gcc or clang, or set CC", why)
}

// Compile writes the sources to a folder, and builds the libraries there with the compiler that CC names.
func Compile(ctx context.Context, dir string) error {
	compiler, err := findCompiler()
	if err != nil {
		return err
	}
	for _, source := range sources() {
		if err := os.CopyFS(dir, source); err != nil {
			return err
		}
	}
	all, _ := fs.Glob(os.DirFS(dir), "*.c")
	sourcesOf := map[string][]string{driver: {"driver.c", "objects.c"}, calls: {"calls.c"}}
	sourcesOf[shim] = slices.DeleteFunc(all, func(name string) bool {
		return slices.Contains(slices.Concat(sourcesOf[driver], sourcesOf[calls]), name)
	})
	for library, files := range sourcesOf {
		flags := []string{"-std=gnu11", "-O2", "-fno-strict-aliasing", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread", "-o", library}
		cmd := exec.CommandContext(ctx, compiler[0], slices.Concat(compiler[1:], flags, files, []string{"-ldl"})...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return errors.Join(ctx.Err(), fmt.Errorf("the C compiler %s cannot build %s: %w: %s", compiler[0], library, err, output))
		}
	}
	return nil
}
