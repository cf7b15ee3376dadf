package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/wavelift/wavelift/internal/datafile"
)

// ErrOutside is in Load's error when a job names a file that it may not read.
var ErrOutside = datafile.ErrOutside

func readableFolders(jobFile string, allow []string) (folders datafile.Folders, err error) {
	if _, err := os.Lstat(jobFile); err != nil {
		return nil, fmt.Errorf("%s: %w", jobFile, errors.Unwrap(err))
	}
	if err := folders.Add(filepath.Dir(jobFile)); err != nil {
		return nil, err
	}
	_ = folders.Add(".") // It may have been removed.
	for _, dir := range allow {
		if err := folders.Add(dir); err != nil {
			return nil, fmt.Errorf("cannot allow %w", err)
		}
	}
	return folders, nil
}

// file returns the file that a key names.
func (l *loader) file(t table, key string) datafile.File {
	name := t.string(key)
	if name == "" {
		t.fail(key, "the file's name is empty")
	}
	file, err := l.folders.Find(beside(l.Path, name))
	if err == nil && exists(file.Path) {
		return file
	}
	if strings.ContainsFunc(name, unicode.IsControl) {
		t.fail(key, "the name %q has a control character: %s", name, backslashAdvice)
	}
	if file, err = l.folders.Find(beside(l.Path, withSlashes(name))); err != nil {
		t.fail(key, "%w", err)
	}
	return file
}

const backslashAdvice = `in "..." a backslash starts an escape, so write a path with / or in '...'`

func withSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func beside(jobFile, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(jobFile), name)
}

var fileKeys = regexp.MustCompile(`\b(?:file|object)\s*=\s*["']([^"'\n]+)`)

// Files returns the paths of a job's file and of the files that it names, and
// reads none of those. Of a job that has errors it returns what it can make out.
func Files(path string) []string {
	path, err := findJobFile(path)
	if err != nil {
		return nil
	}
	paths := []string{path}
	add := func(name string) { paths = append(paths, beside(path, name), beside(path, withSlashes(name))) }
	raw, _ := datafile.File{Path: path}.ReadRaw(maxJobBytes)
	text := datafile.DecodeText(raw)
	for _, match := range fileKeys.FindAllStringSubmatch(text, -1) {
		add(match[1])
	}
	// Only the decoder knows quoted keys and escapes.
	if root, err := parseDocument(path, text); err == nil {
		for _, t := range slices.Concat(root.tables("memory"), root.tables("step"), root.tables("expect")) {
			add(t.string("file"))
			add(t.string("object"))
		}
	}
	slices.Sort(paths)
	return slices.Compact(slices.DeleteFunc(paths, func(named string) bool { return named == filepath.Dir(path) }))
}
