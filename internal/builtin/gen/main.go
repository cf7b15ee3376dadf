// Command gen writes builtins_gen.go for the package in the current directory:
// a builtin.Function for each entry point, and the embedded portable source.
package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/internal/builtin"
	"github.com/wavelift/wavelift/internal/builtin/portable"
)

const outputName = "builtins_gen.go"

func main() {
	log.SetFlags(0)
	text, err := generate(".")
	if err == nil {
		err = os.WriteFile(outputName, text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// generate returns the generated file of the package in dir.
func generate(dir string) ([]byte, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	m, err := findModule(dir)
	if err != nil {
		return nil, err
	}
	source, err := m.source(path.Join(m.path, filepath.ToSlash(strings.TrimPrefix(dir, m.dir))), nil)
	if err != nil {
		return nil, err
	}
	return render(source)
}

type module struct {
	dir, path string
	sources   map[string]*builtin.Source
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+(\S+)`)

func findModule(start string) (*module, error) {
	for dir := start; ; dir = filepath.Dir(dir) {
		if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			if match := moduleLine.FindSubmatch(text); match != nil {
				return &module{dir, string(match[1]), map[string]*builtin.Source{}}, nil
			}
		}
		if dir == filepath.Dir(dir) {
			return nil, fmt.Errorf("no go.mod is in or above %s", start)
		}
	}
}

// source reads a package, and those of the module that it imports, from disk.
func (m *module) source(importPath string, importers []string) (*builtin.Source, error) {
	if slices.Contains(importers, importPath) {
		return nil, fmt.Errorf("%s imports itself", importPath)
	}
	if source := m.sources[importPath]; source != nil {
		return source, nil
	}
	source := &builtin.Source{Path: importPath, Files: os.DirFS(filepath.Join(m.dir, strings.TrimPrefix(importPath, m.path)))}
	m.sources[importPath] = source
	files, err := portable.Files(source.Files)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		tree, err := parser.ParseFile(token.NewFileSet(), file.Name, file.Text, parser.ImportsOnly)
		if err != nil {
			return nil, err
		}
		for _, spec := range tree.Imports {
			wanted := strings.Trim(spec.Path.Value, `"`)
			if portable.IsStandard(wanted) || !strings.HasPrefix(wanted, m.path+"/") {
				continue
			}
			imported, err := m.source(wanted, append(importers, importPath))
			if err != nil {
				return nil, err
			}
			if !slices.Contains(source.Imports, imported) {
				source.Imports = append(source.Imports, imported)
			}
		}
	}
	return source, nil
}
