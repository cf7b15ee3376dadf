package main

import (
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
)

func init() { commands = append(commands, completionCommand) }

func completionCommand() *cobra.Command {
	shells := map[string]func(*cobra.Command, io.Writer) error{
		"bash":       func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"fish":       func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) },
		"powershell": (*cobra.Command).GenPowerShellCompletionWithDesc,
		"zsh":        (*cobra.Command).GenZshCompletion,
	}
	return &cobra.Command{
		Use:   "completion bash|fish|powershell|zsh",
		Short: "Print a script that completes commands, flags, jobs and regions in a shell",
		Example: `  source <(wavelift completion bash)
  wavelift completion zsh > "${fpath[1]}/_wavelift"
  wavelift completion fish > ~/.config/fish/completions/wavelift.fish
  wavelift completion powershell | Out-String | Invoke-Expression`,
		ValidArgs: slices.Sorted(maps.Keys(shells)),
		Args:      cobra.MatchAll(oneArgument("bash, fish, powershell or zsh"), cobra.OnlyValidArgs),
		RunE:      func(cmd *cobra.Command, args []string) error { return shells[args[0]](cmd.Root(), cmd.OutOrStdout()) },
	}
}

func completeJobs(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"toml"}, cobra.ShellCompDirectiveFilterFileExt
}

// completeChoices offers a flag's values. Registering fails only for a flag
// that does not exist, which the tests would show.
func completeChoices(cmd *cobra.Command, flag string, choices ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// completeRegions offers the regions of the job on the command line, each with a suffix.
func completeRegions(cmd *cobra.Command, flag, suffix string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) == 1 {
			if j, err := loadJob(cmd, args[0]); err == nil {
				for _, name := range j.Regions() {
					names = append(names, name+suffix)
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	})
}
