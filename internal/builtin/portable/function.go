package portable

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/wavelift/wavelift/internal/builtin"
)

// Function is a function or a method whose body has been checked.
type Function struct {
	Signature *types.Signature // has the variables that the body uses
	Body      *ast.BlockStmt

	decl *ast.FuncDecl
	file *ast.File
	err  error
}

// Function returns one of p's functions, or nil if it has no body. A program calls few
// of them, and checking all would take longer than most translations.
func (p *Package) Function(fn *types.Func) (*Function, error) {
	f := p.functions[fn]
	if f == nil {
		return nil, nil
	}
	if f.Signature == nil {
		p.checkBody(f)
	}
	return f, f.err
}

// checkBody adds a file to the package that has f once more, under the blank name.
func (p *Package) checkBody(f *Function) {
	file, again := &ast.File{Name: f.file.Name, FileStart: f.file.FileStart, FileEnd: f.file.FileEnd}, *f.decl
	again.Name = &ast.Ident{NamePos: f.decl.Name.Pos(), Name: "_"}
	for _, decl := range f.file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.IMPORT {
			file.Decls = append(file.Decls, decl)
		}
	}
	file.Decls = append(file.Decls, &again)

	config := p.config()
	config.DisableUnusedImportCheck = true
	if err := types.NewChecker(config, positions, p.Types, p.Info).Files([]*ast.File{file}); err != nil {
		f.err = withAdvice(err)
	}
	f.Signature = p.Info.Defs[again.Name].(*types.Func).Signature()
}

// Effect returns the strongest effect of the Memory methods that fn can reach.
func (p *Package) Effect(fn *types.Func) (effect builtin.Effect, err error) {
	seen := map[*types.Func]bool{}
	var visit func(fn *types.Func)
	visit = func(fn *types.Func) {
		home := p.Home(fn)
		if seen[fn] || home == nil {
			return
		}
		seen[fn] = true
		own, isAccess := effectOf(fn)
		if isAccess {
			effect = max(effect, own)
			return
		}
		f, failure := home.Function(fn)
		err = cmp.Or(err, failure)
		if f == nil {
			return
		}
		for node := range ast.Preorder(f.Body) {
			if name, ok := node.(*ast.Ident); ok {
				if callee, ok := home.Info.Uses[name].(*types.Func); ok {
					visit(callee)
				}
			}
		}
	}
	visit(fn)
	return effect, err
}

func effectOf(fn *types.Func) (effect builtin.Effect, isAccess bool) {
	switch receiver := fn.Signature().Recv(); {
	case receiver == nil || !IsMemory(receiver.Type()):
		return builtin.Reads, fn.Pkg().Path() == BuiltinPath && fn.Name() == "LoadWords"
	case fn.Name() == "Load32" || fn.Name() == "Unbound":
		return builtin.Reads, true
	}
	return builtin.Writes, true
}
