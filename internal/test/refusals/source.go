package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// A declaration is a function, or one line of a var or const block.
type declaration struct {
	ast.Node
	file, name string
	globals    map[string]ast.Expr // of its package
}

// parse returns the product's declarations, in the order of their files.
func parse(root fs.FS) (all []*declaration, err error) {
	globals := map[string]map[string]ast.Expr{}
	err = fs.WalkDir(root, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && file != "." && (name[0] == '.' || notProduct[name]) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") || strings.HasSuffix(file, "_gen.go") {
			return nil
		}
		text, err := fs.ReadFile(root, file)
		if err != nil {
			return err
		}
		tree, err := parser.ParseFile(token.NewFileSet(), file, text, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		dir := path.Dir(file)
		if globals[dir] == nil {
			globals[dir] = map[string]ast.Expr{}
		}
		for _, decl := range tree.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				all = append(all, &declaration{decl, file, decl.Name.Name, globals[dir]})
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					if spec, ok := spec.(*ast.ValueSpec); ok && len(spec.Values) == len(spec.Names) {
						for i, name := range spec.Names {
							globals[dir][name.Name] = spec.Values[i]
							all = append(all, &declaration{spec.Values[i], file, name.Name, globals[dir]})
						}
					}
				}
			}
		}
		return nil
	})
	return all, err
}

// notProduct names the folders whose code refuses no guest work. gospv refuses Go source.
var notProduct = map[string]bool{"test": true, "testdata": true, "gen": true, "examples": true, "gospv": true}

// definition returns the expression that gives a name its value or its values, or nil.
func (d *declaration) definition(name *ast.Ident) ast.Expr {
	found := d.globals[name.Name]
	is := func(x ast.Expr) bool {
		other, ok := x.(*ast.Ident)
		return ok && other.Name == name.Name && other.Pos() < name.Pos()
	}
	for node := range ast.Preorder(d.Node) {
		switch node := node.(type) {
		case *ast.Field:
			for _, parameter := range node.Names {
				if is(parameter) {
					found = nil
				}
			}
		case *ast.RangeStmt:
			if is(node.Value) {
				found = node.X
			}
		case *ast.AssignStmt:
			for i, left := range node.Lhs {
				if is(left) && node.End() < name.Pos() && len(node.Lhs) == len(node.Rhs) {
					found = node.Rhs[i]
				}
			}
		}
	}
	return found
}

// blank stands for the part of a message that is known only at run time.
const blank = "…"

var verb = regexp.MustCompile(`%[-+#0-9.\[\]]*[a-zA-Z]`)

// placeholders say what an operand of a message is, by the last name in it.
var placeholders = map[string]string{
	"Name()": "_device_", "Opcode": "_opcode_", "Opcode()": "_opcode_", "op": "_opcode_", "id": "_register_", "rsrc2": "COMPUTE_PGM_RSRC2",
	"stage": "_stage_", "Stage": "_stage_", "Chip": "_GPU_", "chip": "_GPU_",
}

// message returns the text of a format and its operands.
func (d *declaration) message(args []ast.Expr) string {
	operands := args[1:]
	return verb.ReplaceAllStringFunc(d.text(args[0]), func(verb string) string {
		if len(operands) == 0 || strings.Contains(verb, "[") {
			return blank
		}
		operand := operands[0]
		operands = operands[1:]
		if call, ok := operand.(*ast.CallExpr); ok {
			return cmp.Or(placeholders[nameOf(call.Fun)+"()"], blank)
		}
		return cmp.Or(placeholders[nameOf(operand)], blank)
	})
}

// text returns as much of a string's value as the source shows.
func (d *declaration) text(x ast.Expr) string {
	switch x := x.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(x.Value); err == nil {
			return text
		}
	case *ast.BinaryExpr:
		return d.text(x.X) + d.text(x.Y)
	case *ast.CallExpr:
		if name := nameOf(x.Fun); name == "Sprintf" || name == "Errorf" {
			return d.message(x.Args)
		}
	case *ast.Ident:
		if literal, ok := d.globals[x.Name].(*ast.BasicLit); ok {
			return d.text(literal)
		}
	}
	return blank
}

// phrases returns the strings of several words in the declaration.
func (d *declaration) phrases() (all []string) {
	ast.Inspect(d.Node, func(node ast.Node) bool {
		switch node.(type) {
		case *ast.BasicLit, *ast.BinaryExpr:
			if text := d.message([]ast.Expr{node.(ast.Expr)}); hasWords(text) && strings.Contains(text, " ") {
				all = append(all, text)
				return false
			}
		}
		return true
	})
	return all
}

func hasWords(text string) bool { return strings.Trim(text, blank+" :") != "" }

var hardwareName = regexp.MustCompile(`^[A-Z][A-Z0-9_x]+$`)

// names follows an expression back to the registers, packets and fields that it is made of.
func (d *declaration) names(x ast.Expr) (registers, packets, fields []string) {
	seen := map[ast.Expr]bool{}
	var visit func(node ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			switch nameOf(node.X) {
			case "register":
				if hardwareName.MatchString(node.Sel.Name) {
					registers = append(registers, node.Sel.Name)
				}
			case "pm4":
				packets = append(packets, node.Sel.Name)
			}
			return false
		case *ast.BasicLit:
			if text := d.text(node); hardwareName.MatchString(text) {
				fields = append(fields, text)
			}
		case *ast.CallExpr: // The function's own name leads nowhere.
			for _, arg := range node.Args {
				ast.Inspect(arg, visit)
			}
			return false
		case *ast.Ident:
			if value := d.definition(node); value != nil && !seen[value] {
				seen[value] = true
				ast.Inspect(value, visit)
			}
		}
		return true
	}
	ast.Inspect(x, visit)
	return registers, packets, fields
}

// nameOf returns the last name of x, as Refuse is of stop.Refuse.
func nameOf(x ast.Expr) string {
	switch x := x.(type) {
	case *ast.Ident:
		return x.Name
	case *ast.SelectorExpr:
		return x.Sel.Name
	}
	return ""
}
