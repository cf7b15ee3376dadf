package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strconv"
	"strings"
)

var scalars = map[string]string{
	"char": "byte", "float": "float32", "int": "int32", "size_t": "uintptr", "HANDLE": "uintptr",
	"uint8_t": "uint8", "uint16_t": "uint16", "uint32_t": "uint32", "uint64_t": "uint64",
	"int32_t": "int32", "int64_t": "int64",
	"VkFlags": "uint32", "VkFlags64": "uint64", "VkDeviceSize": "uint64", "VkDeviceAddress": "uint64",
}

// typeWriter declares the types that are asked for, and those they mention.
type typeWriter struct {
	defs       map[string]*typeDef
	enumerants map[string][]enumerant
	needed     map[string]bool
	structs    map[string]string // declarations by name
	enums      map[string]string
}

func newTypeWriter(r *registry) *typeWriter {
	w := &typeWriter{map[string]*typeDef{}, r.enumerants(), map[string]bool{}, map[string]string{}, map[string]string{}}
	for _, t := range r.Types {
		w.defs[t.name()] = t
	}
	return w
}

// constantName turns VK_QUEUE_COMPUTE_BIT into QueueComputeBit.
func constantName(c string) string {
	words := strings.Split(c, "_")[1:]
	for i, word := range words {
		if word != "KHR" && word != "EXT" {
			words[i] = word[:1] + strings.ToLower(word[1:])
		}
	}
	return strings.Join(words, "")
}

// goType is the Go type of a member or a parameter.
func (w *typeWriter) goType(d declaration) string {
	text := d.text()
	if strings.Contains(text, ":") {
		log.Fatalf("%s: bit fields are not supported", text)
	}
	prefix := ""
	for _, n := range w.dimensions(d) {
		prefix += fmt.Sprintf("[%d]", n)
	}
	prefix += strings.Repeat("*", strings.Count(text, "*"))
	if d.Type == "void" {
		return strings.TrimSuffix(prefix, "*") + "unsafe.Pointer"
	}
	return prefix + w.need(d.Type)
}

func (w *typeWriter) dimensions(d declaration) (sizes []int) {
	for _, match := range dimension.FindAllStringSubmatch(d.text(), -1) {
		size := match[1]
		for _, e := range w.enumerants["API Constants"] {
			if e.Name == size {
				size = e.Value
			}
		}
		n, err := strconv.Atoi(size)
		check(err)
		sizes = append(sizes, n)
	}
	return sizes
}

// need declares a C type and returns its Go name. A set of flags and its bits
// are one type.
func (w *typeWriter) need(c string) string {
	if scalar, ok := scalars[c]; ok {
		return scalar
	}
	c = strings.Replace(c, "FlagBits", "Flags", 1)
	t := w.defs[c]
	if t == nil {
		log.Fatalf("the registry has no type %s", c)
	}
	if t.Category == "funcpointer" {
		return "uintptr"
	}
	name := strings.TrimPrefix(c, "Vk")
	if w.needed[c] {
		return name
	}
	w.needed[c] = true
	switch t.Category {
	case "basetype":
		w.enums[name] = fmt.Sprintf("type %s %s\n", name, w.need(t.Base))
	case "handle":
		w.structs[name] = fmt.Sprintf("type %s uintptr\n", name)
	case "bitmask":
		w.enum(name, w.need(t.Base), w.enumerants[strings.Replace(c, "Flags", "FlagBits", 1)])
	case "enum":
		w.enum(name, "int32", w.enumerants[c])
	case "struct":
		w.structure(name, t)
	case "union":
		w.structs[name] = fmt.Sprintf("// %s is a union.\ntype %[1]s [%d]uint32\n", name, w.words(c))
	default:
		log.Fatalf("%s: types of category %q are not supported", c, t.Category)
	}
	return name
}

func (w *typeWriter) enum(name, base string, values []enumerant) {
	var b strings.Builder
	fmt.Fprintf(&b, "type %s %s\n", name, base)
	if len(values) > 0 && name != "StructureType" { // Tagged has those
		b.WriteString("\nconst (\n")
		for _, e := range values {
			fmt.Fprintf(&b, "%s %s = %s\n", constantName(e.Name), name, e.literal())
		}
		b.WriteString(")\n")
	}
	if name == "Result" {
		b.WriteString("\nvar resultNames = map[Result]string{\n")
		for _, e := range values {
			fmt.Fprintf(&b, "%s: %q,\n", constantName(e.Name), e.Name)
		}
		b.WriteString("}\n")
	}
	w.enums[name] = b.String()
}

func (w *typeWriter) structure(name string, t *typeDef) {
	var b strings.Builder
	fmt.Fprintf(&b, "type %s struct {\n_ structs.HostLayout\n", name)
	for _, m := range t.Members {
		fmt.Fprintf(&b, "%s %s\n", strings.ToUpper(m.Name[:1])+m.Name[1:], w.goType(m))
	}
	b.WriteString("}\n")
	if tag := t.Members[0].Tag; tag != "" {
		tags := w.enumerants["VkStructureType"]
		i := slices.IndexFunc(tags, func(e enumerant) bool { return e.Name == tag })
		if i < 0 {
			log.Fatalf("Vk%s belongs to an extension that is not wanted", name)
		}
		fmt.Fprintf(&b, "\nfunc (s %s) Tagged() *%[1]s { s.SType = %s; return &s }\n", name, tags[i].literal())
	}
	w.structs[name] = b.String()
}

// words is the size of a type that is made of 32-bit scalars.
func (w *typeWriter) words(c string) (total int) {
	if strings.HasSuffix(scalars[c], "32") {
		return 1
	}
	t := w.defs[c]
	if t == nil || len(t.Members) == 0 {
		log.Fatalf("a union that holds %s is not supported", c)
	}
	for _, m := range t.Members {
		size := w.words(m.Type)
		for _, n := range w.dimensions(m) {
			size *= n
		}
		if t.Category == "union" {
			total = max(total, size)
		} else {
			total += size
		}
	}
	return total
}

// finish returns the declarations, in order of name.
func (w *typeWriter) finish() (structs, enums string) {
	join := func(declarations map[string]string) (all string) {
		for _, name := range slices.Sorted(maps.Keys(declarations)) {
			all += declarations[name] + "\n"
		}
		return all
	}
	names := "// The names of extensions.\nconst (\n"
	for _, e := range w.enumerants[""] {
		if strings.HasSuffix(e.Name, "_EXTENSION_NAME") {
			names += fmt.Sprintf("%s = %s\n", constantName(e.Name), e.Value)
		}
	}
	return join(w.structs), names + ")\n\n" + join(w.enums)
}
