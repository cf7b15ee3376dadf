package main

import (
	"errors"
	"fmt"
	"go/ast"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/wavelift/wavelift/pm4"
)

// A refusal is a message, or a register or packet with some of its fields.
type refusal struct {
	file    string
	message string
	owner   string
	packet  bool // the owner is one
	fields  []string
}

// A helper is a function through which a package refuses.
type helper struct {
	argument int    // the first that has a message
	template string // %s is the message
}

// helpers are keyed by a package and a function's name.
var helpers = map[string]helper{
	"Refuse":                                   {1, "%s"},
	"internal/amd/metadata.refuse":             {1, "a surface whose metadata %s"},
	"internal/backend/vulkan.refuse":           {0, aliased},
	"internal/backend/vulkan.unsupported":      {1, aDraw},
	"internal/backend/vulkan/pipelines.refuse": {0, aDraw},
	"internal/compiler/lift.refuse":            {0, "%s"},
	"internal/compiler/spirv.refuse":           {0, "%s"},
	"internal/frontend/cp.refuse":              {0, "%s"},
	"internal/frontend/cp.unsupported":         {0, aDraw},
	"shader.refuse":                            {0, aModule},
}

const (
	aliased = "work that may write some bytes and reach them at another address, if %s"
	aDraw   = "a draw with %s"
	aModule = "a vertex or fragment shader of its own, if %s"
)

// reasons are the declarations whose strings reach a refusal as errors or results.
var reasons = map[string]string{
	"internal/backend/vulkan.Stop":                   "%s",
	"internal/backend/vulkan.beyondHost":             aDraw,
	"internal/backend/vulkan/textures.PrepareDepths": aDraw,
	"internal/builtin/texture.ConfigOf":              "%s",
	"internal/builtin/texture.problemNames":          "%s",
	"internal/frontend/cp.requireParameter":          aDraw,
}

// notReasons are the other strings of those declarations.
var notReasons = []string{"no problem", "the pixel program waits for " + blank}

// errorFiles are those in which every new error ends as a refusal.
var errorFiles = map[string]string{
	"internal/backend/vulkan/buffers/aliases.go":      aliased,
	"internal/backend/vulkan/pipelines/depthrange.go": aDraw,
	"internal/backend/vulkan/pipelines/formats.go":    aDraw,
	"internal/backend/vulkan/textures/image.go":       aDraw,
	"internal/backend/vulkan/textures/targets.go":     aDraw,
	"internal/compiler/stage/plain.go":                aModule,
}

// fieldHelpers refuse by names, and the page lists those at their calls.
var fieldHelpers = []string{"refuseSet", "refuseValue", "refuseUnless", "refuseAny", "refuseBits", "refuseField", "defineRefused"}

type finder struct {
	*declaration
	packets map[string]pm4.Opcode // those that are handled
	found   []refusal
}

// find returns the refusals in some declarations. It is an error if a table above names one that is gone.
func find(all []*declaration, packets map[string]pm4.Opcode) ([]refusal, error) {
	f, seen := finder{packets: packets}, map[string]bool{}
	for _, f.declaration = range all {
		key := path.Dir(f.file) + "." + f.name
		seen[key], seen[f.file] = true, true
		if template, ok := reasons[key]; ok {
			for _, phrase := range f.phrases() {
				if !slices.Contains(notReasons, phrase) {
					f.add(template, phrase)
				}
			}
			continue
		}
		if _, isHelper := helpers[key]; isHelper || slices.Contains(fieldHelpers, f.name) {
			continue
		}
		for node := range ast.Preorder(f.Node) {
			switch node := node.(type) {
			case *ast.CallExpr:
				f.call(node)
			case *ast.CompositeLit:
				f.literal(node)
			}
		}
	}
	var gone []error
	for _, table := range []map[string]string{reasons, errorFiles} {
		for key := range table {
			if !seen[key] {
				gone = append(gone, fmt.Errorf("%s is gone: say in find.go where its refusals are now", key))
			}
		}
	}
	return f.found, errors.Join(gone...)
}

func (f *finder) add(template, message string) {
	if hasWords(message) {
		f.found = append(f.found, refusal{file: f.file, message: fmt.Sprintf(template, message)})
	}
}

func (f *finder) call(call *ast.CallExpr) {
	name, dir := nameOf(call.Fun), path.Dir(f.file)
	_, isMethod := call.Fun.(*ast.SelectorExpr)
	h, isHelper := helpers[dir+"."+name]
	if !isHelper {
		h, isHelper = helpers[name]
	}
	switch template, endsAsRefusal := errorFiles[f.file]; {
	case name == "refuseSet", name == "unsupported" && !isMethod:
		f.register(call.Args[0], call.Args[1:])
	case name == "refuseValue", name == "refuseUnless":
		f.register(call.Args[0], call.Args[1:2])
	case name == "refuseAny":
		for _, id := range call.Args {
			registers, _, _ := f.names(id)
			f.found = append(f.found, refusal{file: f.file, owner: strings.Join(registers, ", "), fields: []string{anyField}})
		}
	case name == "refuseField":
		f.packetField(call.Args[0])
	case isHelper:
		f.add(h.template, f.message(call.Args[h.argument:]))
	case endsAsRefusal && (name == "New" || name == "Errorf"):
		f.add(template, f.message(call.Args))
	}
}

// literal finds the stops that a program meets as it runs, and reasons that are gathered in a list.
func (f *finder) literal(literal *ast.CompositeLit) {
	name := nameOf(literal.Type)
	if name != "Problem" && name != "Reason" && name != "Unsupported" || len(literal.Elts) == 0 {
		return
	}
	what := literal.Elts[0]
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			switch nameOf(pair.Key) {
			case "Fault", "Hang":
				return
			case "What":
				what = pair.Value
			}
		}
	}
	f.add("%s", f.message([]ast.Expr{what}))
}

// The page's words for fields and owners that the source does not name in one place.
const (
	anyField      = "any bit"
	someFields    = "some fields"
	undefinedBits = "undefined bits"
)

func (f *finder) register(id ast.Expr, names []ast.Expr) {
	registers, _, _ := f.names(id)
	var fields []string
	for _, name := range names {
		_, _, more := f.names(name)
		fields = append(fields, more...)
	}
	if len(names) == 0 {
		fields = []string{undefinedBits}
	} else if len(fields) == 0 {
		fields = []string{someFields}
	}
	if len(registers) != 1 {
		registers = narrow(registers, registersWith(fields))
	}
	if len(registers) == 0 {
		f.add(aDraw, "a reserved or unsupported value in a field")
		return
	}
	f.found = append(f.found, refusal{file: f.file, owner: strings.Join(registers, ", "), fields: fields})
}

// narrow returns the candidates that are of the same stage as the registers which the source names.
func narrow(named, candidates []string) []string {
	if len(named) == 0 {
		return candidates
	}
	stage := named[0][strings.LastIndex(named[0], "_"):]
	return slices.DeleteFunc(candidates, func(name string) bool { return !strings.HasSuffix(name, stage) })
}

func (f *finder) packetField(field ast.Expr) {
	_, constants, fields := f.names(field)
	var packets []string
	for _, constant := range constants {
		if op, ok := f.packets[constant]; ok {
			packets = append(packets, op.String())
		}
	}
	if len(fields) == 0 {
		f.add("%s", "a packet with a reserved or unsupported value in a field")
		return
	}
	if len(packets) == 0 {
		packets = packetsWith(f.packets, fields[0])
	}
	f.found = append(f.found, refusal{file: f.file, owner: strings.Join(packets, ", "), packet: true, fields: fields})
}

var refusalInC = regexp.MustCompile(`\brefuse\("([^"]+)"`)

// findInShim returns what the shims refuse of the kernel's interfaces.
func findInShim(root fs.FS) (found []refusal, err error) {
	files, err := fs.Glob(root, "internal/host/drm/c/*.c")
	for _, file := range files {
		text, err := fs.ReadFile(root, file)
		if err != nil {
			return nil, err
		}
		for _, match := range refusalInC.FindAllSubmatch(text, -1) {
			found = append(found, refusal{file: file, message: verb.ReplaceAllString(string(match[1]), blank)})
		}
	}
	return found, err
}
