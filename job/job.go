// Package job reads and runs job files, which say what is in guest memory,
// what the GPU is asked to do, and what must come of it. docs/job-format.md
// describes them.
package job

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavelift/wavelift"
	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/internal/frontend/cp"
	"github.com/wavelift/wavelift/pm4"
)

const (
	format      = 1
	defaultName = "job.toml"
	maxJobBytes = datafile.MaxJobFile
)

// Job is a job file that has been read and checked, with its data files.
type Job struct {
	Path   string          // of the job file
	GPU    string          // as in wavelift.Options
	Filter wavelift.Filter // FilterExact unless the file has the key
	About  string

	folders  datafile.Folders // that it may read
	profile  *profile.Profile
	regions  []*region
	steps    []step
	expects  []expectation
	mustStop Status // or ""
}

// Load reads a job from its file, or from a folder: its job.toml, or else its
// only TOML file. An error means bad input, and names the file, the line and
// the key. What is sound but not supported is left for Run to refuse, since a
// job may expect that.
//
// A job may read files only in its own folder, in the working directory and in
// the folders that allow names, and below those. Any other is ErrOutside.
func Load(path string, allow ...string) (*Job, error) {
	path, err := findJobFile(path)
	if err != nil {
		return nil, err
	}
	folders, err := readableFolders(path, allow)
	if err != nil {
		return nil, err
	}
	file, err := folders.Find(path)
	if err != nil {
		return nil, err
	}
	raw, err := file.ReadRaw(maxJobBytes)
	if err != nil {
		return nil, err
	}
	if codeobject.IsCompiled(raw) {
		return nil, fmt.Errorf("%s is compiled code, not a job: name it as the object of a job's step, with a kernel and its arguments", path)
	}
	return parse(path, raw, folders)
}

func findJobFile(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, nil
	}
	file := filepath.Join(path, defaultName)
	if _, err := os.Stat(file); !errors.Is(err, os.ErrNotExist) {
		return file, nil
	}
	entries, _ := os.ReadDir(path)
	var others []string
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".toml") {
			others = append(others, entry.Name())
		}
	}
	if len(others) == 1 {
		return filepath.Join(path, others[0]), nil
	} else if len(others) > 1 {
		return "", fmt.Errorf("%s has no %s: name one of %s", path, defaultName, strings.Join(others, ", "))
	}
	return "", fmt.Errorf("%s has no %s", path, defaultName)
}

// loader holds what is needed only while a job is read.
type loader struct {
	*Job
	named   map[string]*region
	fixed   []*region             // by address
	objects map[string]*object    // by path
	files   map[string][]byte     // of write steps and expectations, by path
	symbols map[string]pm4.Region // for the commands of steps
	total   uint64                // bytes of regions and files

	// As the steps so far leave them:
	backed, sparse layout
	waiting        [cp.Queues]bool

	expectTables int
}

func parse(path string, raw []byte, folders datafile.Folders) (*Job, error) {
	root, err := parseDocument(path, datafile.DecodeText(raw))
	if err != nil {
		return nil, err
	}
	// Another format may have other keys, so its number is the better message.
	if n := root.unsigned("format", math.MaxInt64); root.has("format") && n != format {
		root.fail("format", "this release reads format %d, not %d", format, n)
	}
	root.allow("format", "gpu", "filter", "about", "memory", "step", "expect")
	root.require("format", "gpu")
	j := &Job{Path: path, folders: folders, GPU: root.string("gpu"), About: root.string("about")}
	if j.profile, err = profile.Named(j.GPU); err != nil {
		root.fail("gpu", "%w", err)
	}
	j.Filter = wavelift.FilterExact
	if root.has("filter") {
		j.Filter = wavelift.Filter(root.string("filter"))
		if err := j.Filter.Check(); err != nil {
			root.fail("filter", "%w", err)
		}
	}
	if root.err != nil {
		return nil, root.err
	}

	l := &loader{Job: j, named: map[string]*region{}, objects: map[string]*object{}, files: map[string][]byte{}}
	l.readRegions(root.tables("memory"))
	l.symbols = symbolsOf(l.regions, nil)
	each(root.tables("step"), l.readStep)
	each(root.tables("expect"), l.readExpectation)
	if root.err != nil {
		return nil, root.err
	}
	return j, nil
}

// each reads tables until one has an error.
func each(tables []table, read func(table)) {
	for _, t := range tables {
		if t.err == nil {
			read(t)
		}
	}
}

// Regions returns the names of the job's memory regions, in the file's order.
func (j *Job) Regions() []string {
	names := make([]string, len(j.regions))
	for i, r := range j.regions {
		names[i] = r.name
	}
	return names
}

// Size returns how many bytes a region has, or 0 if there is none of that name.
func (j *Job) Size(name string) uint64 {
	if i := slices.IndexFunc(j.regions, func(r *region) bool { return r.name == name }); i >= 0 {
		return j.regions[i].Size
	}
	return 0
}

// readFile returns the contents of a table's "file". Tables share them.
func (l *loader) readFile(t table) []byte {
	file := l.file(t, "file")
	data, known := l.files[file.Path]
	if known || t.err != nil {
		return data
	}
	var err error
	if text := commandSource(file, t); text != nil {
		data, err = text.bytes(l.profile.Chip, symbolsOf(l.fixed, nil))
	} else {
		data, err = file.Read(l.profile.Chip, min(maxRegionBytes, l.room()))
	}
	if err == nil && uint64(len(data)) > l.room() {
		err = &datafile.TooLongError{Limit: l.room()}
	}
	if err != nil {
		t.fail("file", "%w", err)
	}
	l.total += uint64(len(data))
	l.files[file.Path] = data
	return data
}
