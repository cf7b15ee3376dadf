package source

import (
	"cmp"
	"debug/elf"
	"slices"
	"strings"
)

// Variable is one that an ELF file defines, and that may be written.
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
		if elf.ST_TYPE(s.Info) == elf.STT_OBJECT && s.Size > 0 && int(s.Section) < len(f.elf.Sections) {
			// The compiler gives each unit a byte that only names it.
			if name := f.elf.Sections[s.Section].Name; (name == ".data" || name == ".bss") && !strings.HasPrefix(s.Name, "__hip_cuid_") {
				variables = append(variables, Variable{Name: Printable(Demangle(s.Name)), Address: s.Value, Size: s.Size})
			}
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
