// Package source maps machine code to the source that it was compiled from, by
// the DWARF of its ELF file. Nothing is read until something is asked.
package source

import (
	"debug/dwarf"
	"debug/elf"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"
)

// Language is what a program was written in. Advice uses its terms.
type Language uint8

// The languages.
const (
	Assembly Language = iota // or one that is not known
	HIP
	OpenCL
	GLSL
)

// Demangle returns a C++ symbol's name without its parameters, and any other symbol as it is.
func Demangle(symbol string) string {
	const longest = 10 // as a power of two: a template library's names can fill pages
	return strings.ReplaceAll(demangle.Filter(symbol, demangle.NoParams, demangle.MaxLength(longest)), "(anonymous namespace)::", "")
}

// File is the debug information of an ELF file, which may have none. Any goroutine may use it.
type File struct {
	elf  *elf.File
	data func() *dwarf.Data

	lock      sync.Mutex
	units     map[dwarf.Offset]*unit
	functions map[string]Function
}

// Of returns the debug information of an ELF file, which it keeps.
func Of(file *elf.File) *File {
	return &File{elf: file, units: map[dwarf.Offset]*unit{}, functions: map[string]Function{}, data: sync.OnceValue(func() *dwarf.Data {
		defer ignoreDamage()
		data, _ := file.DWARF()
		return data
	})}
}

// ignoreDamage is deferred around debug/dwarf, which may panic on a damaged file.
// The code runs as well without its debug information.
func ignoreDamage() { _ = recover() }

// unitAt returns the compilation unit that has an address, or an empty one.
func (f *File) unitAt(address uint64) (u *unit) {
	u = new(unit)
	if f.data() == nil {
		return u
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	defer ignoreDamage()
	reader := f.data().Reader()
	entry, err := reader.SeekPC(address)
	if err != nil {
		return u
	} else if known := f.units[entry.Offset]; known != nil {
		return known
	}
	f.units[entry.Offset] = u
	u.read(f.data(), entry, reader)
	return u
}

// Stack returns where the instruction at an address is from, or nil.
func (f *File) Stack(address uint64) Stack { return f.unitAt(address).stack(address) }

// Kernel is what a code object says of a kernel's source. A nil one knows nothing.
type Kernel struct {
	File  *File
	Entry uint64 // the address in the file
	// Language and Parameters are as the code object's metadata has them. DWARF may know better.
	Language   Language
	Parameters []Parameter
	// ArgumentSGPR is the first of the two user SGPRs that point at the arguments, or -1.
	ArgumentSGPR int
}

// Parameter is one of a kernel's explicit parameters.
type Parameter struct {
	Name         string // or ""
	Offset, Size uint64 // among the arguments
}

// Stack returns where the instruction at an offset from the entry is from, or nil.
func (k *Kernel) Stack(offset int64) Stack {
	if k == nil {
		return nil
	}
	return k.File.Stack(k.Entry + uint64(offset))
}

// WrittenIn returns the kernel's language.
func (k *Kernel) WrittenIn() Language {
	if k == nil {
		return Assembly
	} else if language := k.File.unitAt(k.Entry).language; language != Assembly {
		return language
	}
	return k.Language
}

// ParameterName returns the name of parameter i, or "".
func (k *Kernel) ParameterName(i int) string {
	if function := k.File.unitAt(k.Entry).root.childAt(k.Entry); function != nil && len(function.parameters) == len(k.Parameters) {
		return function.parameters[i]
	}
	return k.Parameters[i].Name
}
