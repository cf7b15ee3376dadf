package source

import (
	"cmp"
	"debug/elf"
	"slices"
	"strings"
)

// Variable is one that an ELF file defines.
type Variable struct {
	Name          string
	Address, Size uint64
	// Room is the bytes from Address on in which there is nothing else.
	Room uint64
}

// Variables returns them by address. A file that was stripped gives none, since its table would have gaps.
func (f *File) Variables() (variables []Variable) {
	const pageBytes = 4096
	defer ignoreDamage()
	symbols, _ := f.elf.Symbols()
	for _, s := range symbols {
		if f.isVariable(s) {
			variables = append(variables, Variable{Name: Printable(Demangle(s.Name)), Address: s.Value, Size: s.Size})
		}
	}
	slices.SortFunc(variables, func(a, b Variable) int { return cmp.Compare(a.Address, b.Address) })
	for i := range variables {
		v := &variables[i]
		end := (v.Address + v.Size + pageBytes - 1) &^ (pageBytes - 1)
		if i+1 < len(variables) {
			end = min(end, variables[i+1].Address)
		}
		v.Room = max(end-v.Address, v.Size)
	}
	return variables
}

func (f *File) isVariable(s elf.Symbol) bool {
	// The compiler gives each unit a byte that only names it, and each kernel a descriptor.
	if elf.ST_TYPE(s.Info) != elf.STT_OBJECT || s.Size == 0 || int(s.Section) >= len(f.elf.Sections) || strings.HasPrefix(s.Name, "__hip_cuid_") || strings.HasSuffix(s.Name, ".kd") {
		return false
	}
	// Literals lie among the constants and have no symbols, so only the last is known to have room after it.
	section := f.elf.Sections[s.Section]
	return section.Name == ".data" || section.Name == ".bss" || section.Name == ".rodata" && s.Value+s.Size == section.Addr+section.Size
}

// Function is where one's code is. Its size is 0 if there is none.
type Function struct{ Address, Size uint64 }

// Function finds a function by its symbol.
func (f *File) Function(symbol string) Function {
	f.lock.Lock()
	defer f.lock.Unlock()
	defer ignoreDamage()
	found, known := f.functions[symbol]
	if !known {
		symbols, _ := f.elf.Symbols()
		if i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == symbol && elf.ST_TYPE(s.Info) == elf.STT_FUNC }); i >= 0 {
			found = Function{symbols[i].Value, symbols[i].Size}
		}
		f.functions[symbol] = found
	}
	return found
}
