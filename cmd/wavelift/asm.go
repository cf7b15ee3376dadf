package main

import (
	"encoding/binary"
	"fmt"
	"io"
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
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			code, err := assemble(cmd.InOrStdin(), args, flags)
			if err != nil {
				return err
			}
			if output == "" || strings.EqualFold(filepath.Ext(output), ".hex") {
				if code, err = hexWords(code); err != nil {
					return err
				}
			}
			if output != "" {
				return writeFiles(map[string][]byte{output: code})
			}
			_, err = cmd.OutOrStdout().Write(code)
			return err
		},
	}
	flags.add(cmd, "gfx1030", "32, or else 64")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write `FILE`: words if its name ends in .hex, and otherwise raw bytes")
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
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return code, nil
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
