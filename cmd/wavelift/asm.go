package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
			if len(args) == 1 && sameFile(args[0], output) {
				return fmt.Errorf("-o %s would replace the source", output)
			}
			code, err := assemble(cmd.InOrStdin(), args, flags)
			if err != nil {
				return err
			}
			if output == "" || strings.EqualFold(filepath.Ext(output), ".hex") {
				if code, err = hexWords(code); err != nil {
					return err
				}
			}
			if output != "" && output != "-" {
				return writeFiles(map[string][]byte{output: code})
			}
			_, err = cmd.OutOrStdout().Write(code)
			return err
		},
	}
	flags.add(cmd, "gfx1030", "32, or else 64")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write `FILE`: words if its name ends in .hex, and otherwise raw bytes; - is standard output")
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
	} else {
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

// sameFile reports whether two names lead to one regular file.
func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

func readSource(stdin io.Reader, args []string) (name string, source []byte, err error) {
	if len(args) == 1 && args[0] != "-" {
		source, err = datafile.ReadRaw(args[0], datafile.MaxText)
		return args[0], source, err
	}
	source, err = readStdin(stdin)
	return stdinName, source, err
}

func hexWords(code []byte) (text []byte, err error) {
	const wordsPerLine = 8
	if len(code)%4 != 0 {
		return nil, fmt.Errorf("%d bytes are not a whole number of words: write raw bytes with -o", len(code))
	}
	for line := range slices.Chunk(code, 4*wordsPerLine) {
		for word := range slices.Chunk(line, 4) {
			text = fmt.Appendf(text, "%08x ", binary.LittleEndian.Uint32(word))
		}
		text[len(text)-1] = '\n'
	}
	return text, nil
}
