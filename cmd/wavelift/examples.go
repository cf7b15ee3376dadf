package main

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavelift/wavelift/client"
	"github.com/wavelift/wavelift/examples"
)

func init() { commands = append(commands, examplesCommand) }

func examplesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "examples",
		Short: "Write the example jobs and programs into the working directory",
		Long: `Write two new folders into the working directory, as they are in the repository.
"examples" has the jobs and programs that the help and the guides use, and
"client" has the source of the C library.`,
		Example: `  wavelift examples
  wavelift run examples/draw --png out`,
		Args: atMost(0, "no argument"),
		RunE: writeExamples,
	}
}

func writeExamples(cmd *cobra.Command, _ []string) error {
	folders := []struct {
		name  string
		files fs.FS
	}{{"examples", examples.Files}, {"client", client.Source}}
	for _, folder := range folders {
		if _, err := os.Lstat(folder.name); err == nil {
			return fmt.Errorf("%s exists already: run this in another folder", folder.name)
		}
	}
	for _, folder := range folders {
		if err := os.CopyFS(folder.name, folder.files); err != nil {
			return cannotWrite(folder.name, err)
		}
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), "wrote examples and client")
	return err
}

// withExamplesNote has a command's help say where the files of its examples come from.
func withExamplesNote(cmd *cobra.Command) *cobra.Command {
	if strings.Contains(cmd.Example, "examples/") && cmd.Name() != "examples" {
		cmd.Example = "  wavelift examples   # writes the folder that the next lines use\n" + cmd.Example
	}
	return cmd
}
