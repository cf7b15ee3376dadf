package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/datafile"
)

const defaultName = "job.toml"

// NamesOneJob reports whether a path is a job's file or folder, not a tree.
func NamesOneJob(path string) bool {
	if !isFolder(path) {
		return true
	}
	if _, err := os.Stat(filepath.Join(path, defaultName)); err == nil {
		return true
	}
	found, _ := Find(path) // Load has the better message for a folder with none
	return len(found) == 0 || len(found) == 1 && filepath.Dir(found[0]) == filepath.Clean(path)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Find returns the job files that some files and trees hold, each once.
func Find(paths ...string) ([]string, error) {
	var jobs []string
	for _, root := range paths {
		before := len(jobs)
		if !isFolder(root) {
			jobs = append(jobs, filepath.Clean(root))
			continue
		}
		// With the separator, a root that is a link is followed.
		start := root + string(filepath.Separator)
		err := filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && path != start && strings.HasPrefix(entry.Name(), "."):
				return filepath.SkipDir
			case !entry.IsDir() && IsJob(path):
				jobs = append(jobs, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		} else if len(jobs) == before {
			return nil, fmt.Errorf("%s holds no job", root)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(jobs, func(path string) (again bool) {
		again, seen[path] = seen[path], true
		return again
	}), nil
}

var jobKeys = regexp.MustCompile(`(?m)^\s*(gpu\s*=|format\s*=\s*\d|\[\[\s*(memory|step|expect)\s*\]\])`)

// IsJob passes over the TOML files of other tools. It does not parse, because
// a broken job must fail and not vanish.
func IsJob(path string) bool {
	if !strings.EqualFold(filepath.Ext(path), ".toml") {
		return false
	} else if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return false
	}
	raw, err := datafile.File{Path: path}.ReadRaw(datafile.MaxText)
	return err != nil || filepath.Base(path) == defaultName || jobKeys.MatchString(datafile.DecodeText(raw))
}
