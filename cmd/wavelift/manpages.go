//go:build manpages

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// Only scripts/release builds this command, so users' binaries carry no Markdown renderer.
func init() { commands = append(commands, manPagesCommand) }

func manPagesCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "manpages FOLDER",
		Hidden: true,
		Args:   oneArgument("a folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			root.DisableAutoGenTag = true
			return doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "wavelift", Manual: "wavelift manual"}, args[0])
		},
	}
}
