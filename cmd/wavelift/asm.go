package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift/internal/datafile"
)

func init() { commands = append(commands, asmCommand) }

func asmCommand() *cobra.Command {
	var flags targetFlags
	var output string
	cmd := &cobra.Command{
		Use:   "asm [FILE]",
		Short: "Turn assembly into machine code",
		Long: `Assemble a file in LLVM's syntax, or standard input, and print the machine code
as 32-bit words in hexadecimal.`,
		Example: `  wavelift asm shader.s -o shader.bin
  echo 'v_add_f32 v0, 1.0, v1' | wavelift asm`,
		Args: atMost(1, "one file, or assembly on standard input"),
		RunE: func(cmd *cobra.Command, args []string) error {
			sources := args
			if len(args) == 0 || args[0] == "-" {
				sources = []string{"/dev/stdin"}
			}
			if output != "-" {
				if err := newPlan(func() []string { return sources }).add("-o", output); err != nil {
					return err
				}
			}
			code, err := assemble(cmd.InOrStdin(), args, flags)
			if err != nil {
				return err
			}
			return writeCode(output, code)
		},
	}
	flags.add(cmd, "gfx1030", "32, or else 64")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write `FILE` as a job reads it: words if its name ends in .hex, gzip for .gz, or raw bytes; - is standard output")
	return cmd
}

func assemble(stdin io.Reader, args []string, flags targetFlags) (code []byte, err error) {
	target, err := flags.target()
	if err != nil {
		return nil, err
	}
	name, source, err := readSource(stdin, args)
	if err != nil {
		return nil, err
	}
	if text := datafile.DecodeText(source); flags.wave == 0 {
		code, err = datafile.Assemble(text, target.Chip)
	} else if err = datafile.CheckAssembly(text); err == nil {
		code, err = target.Assemble(text)
	}
	switch {
	case err == nil:
		return code, nil
	case bytes.ContainsRune(source, 0) && !datafile.IsText(source):
		return nil, fmt.Errorf("%s: it is not text: wavelift disasm reads machine code", name)
	}
	return nil, fmt.Errorf("%s: %w", name, err)
}

func readSource(stdin io.Reader, args []string) (name string, source []byte, err error) {
	if len(args) == 1 && args[0] != "-" {
		source, err = datafile.File{Path: args[0]}.ReadRaw(datafile.MaxText)
		return args[0], source, err
	}
	source, err = readStdin(stdin)
	return stdinName, source, err
}

func writeCode(output string, code []byte) (err error) {
	switch {
	case output == "-":
		_, err = os.Stdout.Write(code)
	case output != "":
		if code, err = datafile.Encode(output, code); err == nil {
			err = writeFiles(contents{output, code})
		}
	case len(code)%4 != 0:
		err = fmt.Errorf("%d bytes are not a whole number of words: write raw bytes with -o", len(code))
	default:
		_, err = os.Stdout.Write(datafile.HexWords(code))
	}
	return err
}
