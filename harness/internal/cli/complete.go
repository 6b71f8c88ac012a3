package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
)

func completeFlag(cmd *cobra.Command, name string, choices ...string) {
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

// completeScenarios offers names and tags. Where none fits, the shell offers files.
func completeScenarios(_ *cobra.Command, _ []string, begun string) ([]cobra.Completion, cobra.ShellCompDirective) {
	entries, _ := catalog.BuiltIn()
	var choices []cobra.Completion
	for _, entry := range entries {
		choices = append(choices, cobra.CompletionWithDesc(entry.Name, entry.Summary))
		for _, tag := range entry.Tags {
			choices = append(choices, "@"+tag)
		}
	}
	slices.Sort(choices)
	choices = slices.DeleteFunc(slices.Compact(choices), func(choice string) bool { return !strings.HasPrefix(choice, begun) })
	return choices, cobra.ShellCompDirectiveDefault
}

// describeCompletion gives cobra's own command examples, as every other has.
func describeCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if cmd, _, err := root.Find([]string{"completion"}); err == nil {
		cmd.Example = "  source <(saltsim completion bash)\n  saltsim completion fish > ~/.config/fish/completions/saltsim.fish"
	}
}
