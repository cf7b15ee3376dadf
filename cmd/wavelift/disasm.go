package main

import (
	"bufio"
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift/internal/amd/profile"
	"github.com/wavelift/wavelift/internal/amd/register"
	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/frontend/codeobject"
	"github.com/wavelift/wavelift/shader"
)

func init() { commands = append(commands, disasmCommand) }

func disasmCommand() *cobra.Command {
	var flags targetFlags
	cmd := &cobra.Command{
		Use:   "disasm [FILE | WORD...]",
		Short: "Print machine code as assembly",
		Long: `Print machine code in LLVM's syntax, laid out as llvm-objdump -d does.

FILE is a code object, raw bytes, or words as text; it may be gzipped. It may
also be a clang offload bundle or a HIP program or library, of which the code
objects for --gpu are listed, or a shader with the PS5's header.
WORDs are 32 bits each, in hexadecimal; if all have two digits, they are bytes.
With no argument, or with -, words or a code object come from standard input.`,
		Example: `  wavelift disasm examples/mandelbrot/mandelbrot.hsaco
  wavelift disasm --gpu ps5 --wave 64 shader.bin
  wavelift disasm d70f0700 00020501 bf810000`,
		RunE: func(cmd *cobra.Command, args []string) error {
			target, err := flags.target()
			if err != nil {
				return err
			}
			name := "-"
			if len(args) == 1 {
				name = args[0]
			}
			l := disassembly{ctx: cmd.Context(), out: bufio.NewWriter(cmd.OutOrStdout()), target: target}
			objects, err := codeobject.UnbundleFile(name, target.Chip)
			if objects == nil && err == nil {
				input := wordReader{cmd.InOrStdin(), target.Chip, datafile.ParseCode}
				if l.text.Bytes, err = input.read(args); err != nil {
					return err
				}
				objects, err = codeobject.Unbundle(bytes.NewReader(l.text.Bytes), int64(len(l.text.Bytes)), target.Chip)
			}
			headed, noHeader := shader.LoadAGC(l.text.Bytes)
			switch {
			case noHeader == nil:
				listAGC(l, headed, flags)
			case !errors.Is(noHeader, shader.ErrNoHeader):
				return fmt.Errorf("%s: %w", name, noHeader)
			case err != nil:
				return fmt.Errorf("%s: %w", name, err)
			case objects != nil:
			case len(l.text.Bytes) == 0:
				return usageError(cmd, errors.New("the input holds no machine code"))
			case codeobject.Recognise(l.text.Bytes):
				objects = [][]byte{l.text.Bytes}
			default:
				l.print()
			}
			for _, object := range objects {
				if err := listObject(l, name, object, flags); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
			return cmp.Or(l.out.Flush(), l.ctx.Err())
		},
	}
	flags.add(cmd, "a code object's own, or gfx1030", "that of a code object's kernels, or 32")
	return cmd
}

// listAGC prints a header's registers as comments, and then the code.
func listAGC(l disassembly, a *shader.AGC, flags targetFlags) {
	if flags.gpu == "" {
		l.target.Chip = profile.PS5.Chip
	}
	l.target.Wave64, l.text.Bytes = cmp.Or(flags.wave, int(a.Wave)) == 64, a.Code
	fmt.Fprintf(l.out, "// %s, wave%d\n", a.Kind, a.Wave)
	for _, name := range slices.Sorted(maps.Keys(a.Registers)) {
		fmt.Fprintln(l.out, "//", register.Named(name).Assignment(a.Registers[name]))
	}
	l.print()
}

func listObject(l disassembly, name string, data []byte, flags targetFlags) error {
	file, err := codeobject.Open(data)
	if err != nil {
		return err
	}
	if flags.gpu == "" {
		l.target.Chip = file.Chip
	}
	l.kernelWaves, l.debug = flags.wave == 0, file.Debug
	fmt.Fprintf(l.out, "\n%s:\tfile format elf64-amdgpu\n", name)
	for _, l.text = range file.Texts() {
		labels := l.text.Labels
		// Functions have no wave size on record: those that lead take the first kernel's.
		if i := slices.IndexFunc(labels, func(label codeobject.Label) bool { return label.Wave != 0 }); i >= 0 && l.kernelWaves {
			l.target.Wave64 = labels[i].Wave == 64
		}
		if len(labels) == 0 || labels[0].Address != l.text.Address {
			l.text.Labels = slices.Insert(labels, 0, codeobject.Label{Name: l.text.Name, Address: l.text.Address, Type: elf.STT_SECTION})
		}
		fmt.Fprintf(l.out, "\nDisassembly of section %s:\n", l.text.Name)
		l.print()
	}
	return nil
}
