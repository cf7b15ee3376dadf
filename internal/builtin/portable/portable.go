// Package portable parses and type-checks packages that are written in the
// portable subset of Go. It needs no Go installation: the little that they may import
// from elsewhere is declared under std.
package portable

import (
	"bytes"
	"embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"sync"

	"github.com/wavelift/wavelift/internal/builtin"
)

// FileMark is the first line of a portable file, and EntryMark is a line in
// the comment of an entry point.
const (
	FileMark  = "//wavelift:portable"
	EntryMark = "//wavelift:builtin"
)

// BuiltinPath is the import path of package builtin.
const BuiltinPath = "github.com/wavelift/wavelift/internal/builtin"

//go:embed std
var std embed.FS

var stdFiles = map[string]string{"math": "std/math.txt", "math/bits": "std/bits.txt", BuiltinPath: "std/builtin.txt"}

// IsStandard reports whether any portable file may import a path.
func IsStandard(importPath string) bool { return stdFiles[importPath] != "" }

// File is the text of one file.
type File struct {
	Name string
	Text []byte
}

// Files returns the portable files of a directory, sorted by name.
func Files(dir fs.FS) ([]File, error) {
	names, err := fs.Glob(dir, "*.go")
	if err != nil {
		return nil, err
	}
	var files []File
	for _, name := range names {
		text, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, err
		}
		if first, _, _ := bytes.Cut(text, []byte("\n")); string(bytes.TrimSpace(first)) == FileMark {
			files = append(files, File{name, text})
		}
	}
	return files, nil
}

// Package is a package whose declarations are checked. Function and Effect check the
// bodies that they need. That writes to Info, and to Types, which the Load of an importing
// package reads. So no two calls of these three may run at once.
type Package struct {
	Types   *types.Package
	Info    *types.Info
	Entries []*types.Func // in the order of the source

	source       *builtin.Source
	imports      []*Package
	functions    map[*types.Func]*Function
	initializers map[*types.Var]ast.Expr
}

var (
	positions = token.NewFileSet()
	loaded    sync.Map // *builtin.Source or a standard path → func() (*Package, error)
)

// Errorf returns an error that starts with a file and line.
func Errorf(at token.Pos, format string, args ...any) error {
	return fmt.Errorf("%v: %s", positions.Position(at), fmt.Sprintf(format, args...))
}

func once(key any, load func() (*Package, error)) (*Package, error) {
	result, _ := loaded.LoadOrStore(key, sync.OnceValues(load))
	return result.(func() (*Package, error))()
}

// Load checks a package's declarations the first time that it is asked for.
func Load(source *builtin.Source) (*Package, error) {
	return once(source, func() (*Package, error) {
		files, err := Files(source.Files)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.Path, err)
		}
		if len(files) == 0 {
			return nil, fmt.Errorf("%s: no file starts with %s", source.Path, FileMark)
		}
		return check(source, files)
	})
}

func loadImport(from *builtin.Source, importPath string) (*Package, error) {
	for _, source := range from.Imports {
		if source.Path == importPath {
			return Load(source)
		}
	}
	if !IsStandard(importPath) {
		return nil, fmt.Errorf("it is not portable, or %s needs go generate", from.Path)
	}
	return once(importPath, func() (*Package, error) {
		text, err := std.ReadFile(stdFiles[importPath])
		if err != nil {
			return nil, err
		}
		return check(&builtin.Source{Path: importPath}, []File{{stdFiles[importPath], text}})
	})
}

type importer func(path string) (*types.Package, error)

func (i importer) Import(path string) (*types.Package, error) { return i(path) }

func check(source *builtin.Source, files []File) (*Package, error) {
	p := &Package{
		Info: &types.Info{
			Types:      map[ast.Expr]types.TypeAndValue{},
			Defs:       map[*ast.Ident]types.Object{},
			Uses:       map[*ast.Ident]types.Object{},
			Selections: map[*ast.SelectorExpr]*types.Selection{},
		},
		source:       source,
		functions:    map[*types.Func]*Function{},
		initializers: map[*types.Var]ast.Expr{},
	}
	var err error
	trees := make([]*ast.File, len(files))
	for i, file := range files {
		name := path.Join(path.Base(source.Path), file.Name)
		if trees[i], err = parser.ParseFile(positions, name, file.Text, parser.ParseComments|parser.SkipObjectResolution); err != nil {
			return nil, err
		}
	}
	config := p.config()
	config.IgnoreFuncBodies = true
	if p.Types, err = config.Check(source.Path, positions, trees, p.Info); err != nil {
		return nil, withAdvice(err)
	}
	for _, tree := range trees {
		for _, decl := range tree.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				if err := p.addFunction(tree, decl); err != nil {
					return nil, err
				}
			}
		}
	}
	for _, init := range p.Info.InitOrder {
		if len(init.Lhs) == 1 {
			p.initializers[init.Lhs[0]] = init.Rhs
		}
	}
	return p, nil
}

func (p *Package) config() *types.Config {
	return &types.Config{
		Sizes: &types.StdSizes{WordSize: 4, MaxAlign: 8}, // int has 32 bits on a device
		Importer: importer(func(importPath string) (*types.Package, error) {
			imported, err := loadImport(p.source, importPath)
			if err != nil {
				return nil, err
			}
			if p.Types == nil {
				p.imports = append(p.imports, imported)
			}
			return imported.Types, nil
		}),
	}
}

func withAdvice(err error) error {
	return fmt.Errorf("%w (portable files see only each other, and a part of what they import)", err)
}

func (p *Package) addFunction(file *ast.File, decl *ast.FuncDecl) error {
	fn := p.Info.Defs[decl.Name].(*types.Func)
	if decl.Recv == nil && fn.Name() == "init" {
		return Errorf(decl.Pos(), "init would not run on a device")
	}
	if decl.Body != nil {
		p.functions[fn] = &Function{Body: decl.Body, decl: decl, file: file}
	}
	if decl.Doc == nil {
		return nil
	}
	for _, line := range decl.Doc.List {
		if line.Text != EntryMark {
			continue
		}
		if decl.Recv != nil || !fn.Exported() {
			return Errorf(decl.Pos(), "the entry point %s must be an exported function", fn.Name())
		}
		p.Entries = append(p.Entries, fn)
	}
	return nil
}

// Home returns the package that declares an object which p can reach.
func (p *Package) Home(object types.Object) *Package {
	if object.Pkg() == p.Types {
		return p
	}
	for _, imported := range p.imports {
		if home := imported.Home(object); home != nil {
			return home
		}
	}
	return nil
}

// Initializer returns the expression that sets one of p's variables, or nil.
func (p *Package) Initializer(v *types.Var) ast.Expr { return p.initializers[v] }

// IsMemory reports whether t is builtin.Memory.
func IsMemory(t types.Type) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == "Memory" && named.Obj().Pkg().Path() == BuiltinPath
}
