//go:build linux

package main

import (
	"cmp"
	"compress/gzip"
	"encoding/xml"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/test/suite"
)

// test is a command line in piglit's folder.
type test struct {
	name    string
	program string
	args    []string
	window  bool // it draws in a window, not in a framebuffer object
}

func (t test) isShader() bool {
	return strings.HasPrefix(t.program, "shader_runner") && len(t.args) == 1 && !t.window
}

func (t test) isOpenCL() bool { return strings.HasPrefix(t.program, "cl-") }

// group is what tests that are much alike have in common: a folder of shaders, or a program.
func (t test) group() string {
	if t.isShader() {
		return path.Dir(t.args[0])
	}
	return t.program
}

// A profile gives a command as a list in Python's syntax.
var quoted = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)

// needWindows are programs that open a window even with -fbo, and abort if they cannot.
var needWindows = []string{"ppgtt_memory_alignment", "viewport-clamp"}

// readProfile returns the tests that any platform can run.
func readProfile(root, name string) (tests []test, err error) {
	file, err := os.Open(filepath.Join(root, "tests", name+".xml.gz"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var profile struct {
		Test []struct {
			Type   string `xml:"type,attr"`
			Name   string `xml:"name,attr"`
			Option []struct {
				Name  string `xml:"name,attr"`
				Value string `xml:"value,attr"`
			} `xml:"option"`
		}
	}
	text, err := gzip.NewReader(file)
	if err == nil {
		err = xml.NewDecoder(text).Decode(&profile)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	for _, t := range profile.Test {
		options := map[string]string{}
		for _, o := range t.Option {
			options[o.Name] = o.Value
		}
		var words []string
		for _, word := range quoted.FindAllStringSubmatch(options["command"], -1) {
			words = append(words, word[1]+word[2])
		}
		if t.Type == "cl_prog" {
			words = []string{"cl-program-tester", strings.Trim(options["filename"], "'")}
		}
		if t.Type == "gl_builtin" && len(words) > 1 {
			words[1] = path.Join("tests", words[1]) // a list of constants
		}
		if len(words) > 0 && options["require_platforms"] == "" {
			window := options["run_concurrent"] != "True" || slices.Contains(needWindows, words[0])
			tests = append(tests, test{t.Name, words[0], words[1:], window})
		}
	}
	return tests, nil
}

func sample(tests []test, seed uint64, count int) []test {
	return suite.Sample(tests, seed, count, func(t test) (string, string) { return t.name, t.group() })
}

// inBatches puts shaders together, since a driver takes longer to start than to run one.
func inBatches(tests []test) (batches [][]test) {
	const most = 40
	shaders := map[string][]test{}
	var programs []string
	for _, t := range tests {
		if !t.isShader() {
			batches = append(batches, []test{t})
			continue
		}
		shaders[t.program] = append(shaders[t.program], t)
		if len(shaders[t.program]) == 1 {
			programs = append(programs, t.program)
		}
	}
	for _, program := range programs {
		// Neighbours need the same kind of context.
		slices.SortFunc(shaders[program], func(a, b test) int { return cmp.Compare(a.name, b.name) })
		batches = slices.AppendSeq(batches, slices.Chunk(shaders[program], most))
	}
	return batches
}
