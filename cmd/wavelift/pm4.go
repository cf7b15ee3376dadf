package main

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift/internal/datafile"
	"github.com/wavelift/wavelift/internal/frontend/cp/listing"
	"github.com/wavelift/wavelift/isa"
)

func init() { commands = append(commands, pm4Command) }

func pm4Command() *cobra.Command {
	kinds := []listing.Kind{listing.Buffer, listing.Image, listing.Sampler}
	chosen := make([]bool, len(kinds))
	var asWords bool
	cmd := &cobra.Command{
		Use:   "pm4 [JOB | FILE | WORD...]",
		Short: "Print command packets with their registers and fields, or decode descriptors",
		Long: `Print the packets of a job, following its calls and chains, or those of a stream.

A stream is 32-bit words in hexadecimal or as raw little-endian bytes, in a file,
as arguments or on standard input. It may also be the text that this command
prints, or the shorter one of docs/command-text.md; --words turns that into words.
With --buffer, --image or --sampler, the words are descriptors instead.`,
		Example: `  wavelift pm4 examples/draw
  wavelift pm4 c0031500 8 1 1 41
  wavelift pm4 < commands.hex
  wavelift pm4 --words 'CB_COLOR0_INFO FORMAT=COLOR_8_8_8_8 BLEND_CLAMP=1'
  wavelift pm4 --buffer 00080000 00008001 00001000 31016fac`,
		RunE: func(cmd *cobra.Command, args []string) error {
			out := bufio.NewWriter(cmd.OutOrStdout())
			var err error
			if i := slices.Index(chosen, true); i >= 0 {
				err = printDescriptors(out, cmd.InOrStdin(), args, kinds[i])
			} else if asWords {
				err = printWords(out, cmd.InOrStdin(), args)
			} else {
				err = printPackets(cmd, out, args)
			}
			return cmp.Or(err, out.Flush())
		},
	}
	var names []string
	for i, kind := range kinds {
		names = append(names, kind.Name)
		cmd.Flags().BoolVar(&chosen[i], kind.Name, false, fmt.Sprintf("decode the words as %s descriptors, of %d words each", kind.Name, kind.Dwords))
	}
	cmd.Flags().BoolVar(&asWords, "words", false, "print a stream as words in hexadecimal")
	addAllowFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive(append(names, "words")...)
	return cmd
}

func printPackets(cmd *cobra.Command, out io.Writer, args []string) error {
	ctx := cmd.Context()
	if len(args) == 1 && namesJob(args[0]) {
		j, err := listing.OpenJob(args[0], allowed(cmd)...)
		if err != nil {
			return adviseAllow(err)
		}
		defer j.Memory.Close()
		return j.Print(ctx, out)
	}
	stream, err := readStream(cmd.InOrStdin(), args)
	if err != nil {
		return err
	}
	return listing.PrintStream(ctx, out, stream)
}

func printWords(out io.Writer, stdin io.Reader, args []string) error {
	words, err := readStream(stdin, args)
	if err != nil {
		return err
	}
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	_, err = out.Write(datafile.HexWords(data))
	return err
}

func parseStream(text string) ([]byte, error) {
	if !datafile.IsCommands(text) {
		return datafile.ParseHex(text)
	}
	parsed, err := datafile.ParseCommands(text, nil)
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.LittleEndian, parsed.Words)
}

func namesJob(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || strings.EqualFold(filepath.Ext(path), ".toml")
}

func printDescriptors(out io.Writer, stdin io.Reader, args []string, kind listing.Kind) error {
	words, err := readStream(stdin, args)
	if err != nil {
		return err
	}
	if len(words)%kind.Dwords != 0 {
		return fmt.Errorf("%s descriptors have %d words each, and %d were given", kind.Name, kind.Dwords, len(words))
	}
	for descriptor := range slices.Chunk(words, kind.Dwords) {
		fmt.Fprintln(out, kind.Describe(descriptor))
	}
	return nil
}

// readStream returns at least one word, from standard input, a file or the arguments.
func readStream(stdin io.Reader, args []string) ([]uint32, error) {
	data, err := wordReader{stdin, isa.GFX1030, parseStream}.read(args)
	switch {
	case err != nil:
		return nil, err
	case len(data) == 0:
		return nil, errors.New("the input has no words")
	case len(data)%4 != 0:
		return nil, fmt.Errorf("the input has %d bytes, which is not a whole number of 32-bit words", len(data))
	}
	words := make([]uint32, len(data)/4)
	_, err = binary.Decode(data, binary.LittleEndian, words)
	return words, err
}
