package runners

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

type surveyArgs struct {
	Target   any        `arg:"tgt,required"`
	Function string     `arg:"fun,required"`
	Args     []any      `arg:"*args"`
	Sort     string     `arg:"survey_sort,keyword" default:"down"`
	Type     string     `arg:"tgt_type,keyword" default:"compound"`
	Keywords *value.Map `arg:"**kwargs"`
}

// pool is the minions that gave one result.
type pool struct {
	Minions []string `salt:"pool"`
	Result  string   `salt:"result"`
}

type matchArgs struct {
	Expression string `arg:"expr,required"`
	Minion     string `arg:"minion_id,required"`
}

func surveyRunners() []*runner {
	return []*runner{
		function.New("survey.hash", "Run a function, and group the minions by its result, the largest group first.", survey),
		function.New("survey.diff", "Like survey.hash, and print how each group differs from the first.", surveyDiff),
		function.New("match.compound_matches", "Say whether a minion's cached data fits a compound target; pillar must fit exactly.", compoundMatches),
	}
}

func survey(ctx context.Context, e *env, a surveyArgs) ([]pool, error) {
	answers, err := e.ask(ctx, localclient.Job{
		Target: a.Target, TargetType: a.Type, Function: a.Function, Args: function.Args{Positional: a.Args, Keywords: a.Keywords}.Wire(),
	})
	pools, byResult := []pool{}, map[string]int{}
	for minion, answer := range localclient.Values(answers).All() {
		result := pyval.Str(answer)
		if _, seen := byResult[result]; !seen {
			byResult[result], pools = len(pools), append(pools, pool{Result: result})
		}
		pools[byResult[result]].Minions = append(pools[byResult[result]].Minions, minion.(string))
	}
	slices.SortStableFunc(pools, func(one, other pool) int {
		if a.Sort == "up" {
			return len(one.Minions) - len(other.Minions)
		}
		return len(other.Minions) - len(one.Minions)
	})
	return pools, err
}

func surveyDiff(ctx context.Context, e *env, a surveyArgs) ([]pool, error) {
	pools, err := survey(ctx, e, a)
	if err != nil {
		return nil, err
	}
	lines := func(text string) (all []string) {
		for line := range pyval.Lines(text, false) {
			all = append(all, line+"\n")
		}
		return all
	}
	var report strings.Builder
	for i, one := range pools {
		fmt.Fprintf(&report, "minion pool :\n------------\n%s\npool size :\n----------\n    %d\n", pyval.Repr(value.From(one.Minions)), len(one.Minions))
		if i == 0 {
			fmt.Fprintf(&report, "pool result :\n------------\n    %s\n\n", one.Result)
			continue
		}
		heading := `differences from "` + pools[0].Minions[0] + `" results :`
		diff, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{ // writing to memory cannot fail
			A: lines(pools[0].Result), B: lines(one.Result), FromFile: pools[0].Minions[0], ToFile: one.Minions[0],
		})
		fmt.Fprintf(&report, "%s\n%s\n%s\n\n", heading, strings.Repeat("-", utf8.RuneCountInString(heading)-1), diff)
	}
	_, err = io.WriteString(e.options.Stdout, report.String())
	return pools, err
}

// compoundMatches is meant for peer_run, so it tells a minion nothing about why a target does not fit.
func compoundMatches(_ context.Context, e *env, a matchArgs) (*value.Map, error) {
	query := minioncache.Query{Target: a.Expression, Type: "compound", KnownOnly: true, ExactPillar: true}
	if e.config.MinionDataCache && minioncache.OpenFleet(e.config).Includes(query, a.Minion) {
		return value.NewMap("res", a.Minion), nil
	}
	return value.NewMap("res", false), nil
}
