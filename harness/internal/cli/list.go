package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/track"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/reports/x/result"
)

// listed is one element of `list --json`.
type listed struct {
	Name          string   `json:"name"`
	Summary       string   `json:"summary"`
	Tags          []string `json:"tags"`
	Issue         int      `json:"issue"`
	Defects       []string `json:"defects"`
	SeenFailingOn []string `json:"seen_failing_on"`
	SeenPassingOn []string `json:"seen_passing_on"`
}

func listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "list [NAME | @TAG | PATH ...]",
		Short:             "List scenarios and their seeded defects",
		Example:           "  saltsim list\n  saltsim list @core --json",
		ValidArgsFunction: completeScenarios,
		RunE: func(_ *cobra.Command, args []string) error {
			entries, err := selectOrAll(args)
			if err != nil {
				return err
			} else if asJSON {
				return broke(listJSON(entries))
			}
			return broke(listTable(entries))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func selectOrAll(selectors []string) ([]catalog.Entry, error) {
	if len(selectors) == 0 {
		return catalog.BuiltIn()
	}
	return catalog.Select(selectors)
}

func listJSON(entries []catalog.Entry) error {
	list := []listed{}
	for _, entry := range entries {
		item := listed{
			Name: entry.Name, Summary: entry.Summary, Tags: append([]string{}, entry.Tags...), Issue: entry.Upstream.Issue,
			Defects: []string{}, SeenFailingOn: []string{}, SeenPassingOn: []string{},
		}
		for _, defect := range entry.Defects {
			item.Defects = append(item.Defects, defect.Name)
		}
		sightings, err := track.Of(entry.Scenario)
		if err != nil {
			return err
		}
		for _, sighting := range sightings {
			seen := map[result.Verdict]*[]string{result.Fail: &item.SeenFailingOn, result.Pass: &item.SeenPassingOn}[sighting.Verdict]
			if seen != nil && entry.Source.Dir == "" && !slices.Contains(*seen, sighting.Version) {
				*seen = append(*seen, sighting.Version)
			}
		}
		list = append(list, item)
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(list)
}

func listTable(entries []catalog.Entry) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tISSUE\tTAGS\tSUMMARY")
	for _, entry := range entries {
		issue := "-"
		if entry.Upstream.Issue != 0 {
			issue = fmt.Sprint(entry.Upstream.Issue)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", entry.Name, issue, result.Plain(strings.Join(entry.Tags, ",")), result.Plain(entry.Summary))
	}
	fmt.Fprintln(table, "\nDEFECT\tSCENARIO\tFAILS")
	for _, entry := range entries {
		for _, defect := range entry.Defects {
			name := defect.Name
			if seeded, _ := defects.Lookup(name); seeded.Analogue {
				name += " (analogue)"
			}
			fmt.Fprintf(table, "%s\t%s\t%s\n", name, entry.Name, result.Plain(defect.Fails))
		}
	}
	return table.Flush()
}
