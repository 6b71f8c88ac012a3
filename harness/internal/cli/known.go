package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
)

// printKnownBugs says which bugs of the history a Salt has, and what mends each.
func printKnownBugs(out io.Writer, known run.KnownBugs) {
	salt := "Salt " + strings.Fields(cmp.Or(known.Version, known.Target))[0]
	if known.Target == "go" {
		salt = "saltgo"
	}
	decided := result.Count(len(known.Present)+len(known.Absent), "known bug")
	if len(known.Present) == 0 {
		fmt.Fprintf(out, "\n%s has none of the %s that this run could decide.\n", result.Plain(salt), decided)
	} else {
		fmt.Fprintf(out, "\n%s has %d of the %s that this run could decide:\n", result.Plain(salt), len(known.Present), decided)
	}
	for _, entry := range known.Present {
		fmt.Fprintf(out, "  %5d %s: %s\n        %s\n", entry.Upstream.Issue, entry.Name, entry.Summary, mending(entry.Upstream))
	}
	printNames(out, "It could not tell for", known.Undecided)
	printNames(out, "It skipped", known.Skipped)
}

func mending(bug scenario.Upstream) string {
	releases := slices.DeleteFunc(append([]string{bug.Fixed}, bug.AlsoFixed...), func(fix string) bool { return !strings.Contains(fix, ".") })
	switch {
	case len(releases) > 0:
		return "Mended in " + strings.Join(releases, ", ") + "."
	case bug.Fixed != "":
		return "No release mends it yet; commit " + bug.Fixed + " does."
	}
	return "No fix is known."
}

func printNames(out io.Writer, opening string, entries []catalog.Entry) {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	if len(names) > 0 {
		fmt.Fprintf(out, "%s %s.\n", opening, strings.Join(names, ", "))
	}
}
