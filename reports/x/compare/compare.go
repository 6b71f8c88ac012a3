// Package compare sets two runs side by side, and marks the differences that lie beyond their own spread.
//
// The JSON format is stable; this Go API, like everything under x, may change in any release.
package compare

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// Format is the version of comparison.json that this release writes.
const Format = 1

// Side is one of the two runs, with its plays by folder.
type Side struct {
	Name  string
	Run   result.Run
	Plays map[string]*timeline.Play
}

// Comparison is the content of comparison.json. B is judged against A.
type Comparison struct {
	Format int `json:"format"`
	// Verdict is a failure for a regression, and inconclusive if B lacks a verdict that A has.
	Verdict result.Verdict `json:"verdict"`
	A       string         `json:"a"`
	B       string         `json:"b"`
	// Tolerance is the share by which a figure may get worse.
	Tolerance float64 `json:"tolerance"`
	Command   string  `json:"command,omitempty"`
	Pairs     []Pair  `json:"scenarios"`
}

// Outcome says how B differs from A.
type Outcome string

// The outcomes, gravest first.
const (
	Regression Outcome = "regression"
	// Unjudged is a check or a scenario that has a verdict in A and none in B, or fails in B for another reason.
	Unjudged Outcome = "inconclusive"
	// Worse is beyond the spread, and within the tolerance.
	Worse  Outcome = "worse"
	Better Outcome = "better"
	// Negligible spreads lie apart by no more than those of like runs do.
	Negligible Outcome = "negligible"
	// Same is within the spread, and TooFew is for a figure whose spread is not known.
	Same   Outcome = "same"
	TooFew Outcome = "too-few-samples"
)

func gravity(a, b Outcome) int {
	order := []Outcome{Regression, Unjudged, Worse, Better, Negligible, Same, TooFew}
	return slices.Index(order, a) - slices.Index(order, b)
}

// Pair is one scenario in both runs.
type Pair struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	// Absent says which run lacks the scenario, if one does.
	Absent string `json:"absent,omitempty"`
	// Settings are those that differ, and Checks those whose verdicts do.
	Settings []Setting `json:"settings,omitempty"`
	Checks   []Check   `json:"checks,omitempty"`
	Figures  []Figure  `json:"figures,omitempty"`
	// Overlays are the plays of each run's first attempt.
	Overlays []Overlay `json:"-"`
}

// Setting is something that the runs were given.
type Setting struct {
	Name string `json:"name"`
	A    string `json:"a"`
	B    string `json:"b"`
}

// Overlay is the same play in both runs.
type Overlay struct {
	Title string
	A, B  *timeline.Play
}

// attempts are the outcomes of one scenario on one target.
type attempts struct {
	outcomes []result.Scenario
	plays    map[string]*timeline.Play
}

// Of compares the scenarios that have the same name. Where a run has one on several targets, they pair by target.
func Of(a, b Side, tolerance float64) (Comparison, error) {
	c := Comparison{Format: Format, Verdict: result.Pass, A: a.Name, B: b.Name, Tolerance: tolerance}
	key := keyOf(a.Run, b.Run)
	var names []string
	group := func(side Side) map[string]attempts {
		groups := map[string]attempts{}
		for _, s := range side.Run.Scenarios {
			if s.Verdict == result.Skip {
				continue
			}
			if groups[key(s)] = (attempts{append(groups[key(s)].outcomes, s), side.Plays}); !slices.Contains(names, key(s)) {
				names = append(names, key(s))
			}
		}
		return groups
	}
	inA, inB := group(a), group(b)
	common := 0
	for _, name := range names {
		switch {
		case inB[name].outcomes == nil:
			c.Pairs = append(c.Pairs, Pair{Name: name, Outcome: Unjudged, Absent: "B"})
		case inA[name].outcomes == nil:
			c.Pairs = append(c.Pairs, Pair{Name: name, Outcome: Same, Absent: "A"})
		default:
			common++
			c.Pairs = append(c.Pairs, pairOf(name, inA[name], inB[name], tolerance))
		}
	}
	if common == 0 {
		return Comparison{}, fmt.Errorf("%s and %s have no scenario in common", a.Name, b.Name)
	}
	slices.SortStableFunc(c.Pairs, func(a, b Pair) int { return gravity(a.Outcome, b.Outcome) })
	switch c.Pairs[0].Outcome {
	case Regression:
		c.Verdict = result.Fail
	case Unjudged:
		c.Verdict = result.Inconclusive
	}
	return c, nil
}

func keyOf(runs ...result.Run) func(result.Scenario) string {
	several := map[string]bool{}
	for _, run := range runs {
		first := map[string]string{}
		for _, s := range run.Scenarios {
			if target, seen := first[s.Name]; seen && target != s.Target {
				several[s.Name] = true
			}
			first[s.Name] = s.Target
		}
	}
	return func(s result.Scenario) string {
		if several[s.Name] {
			return s.Name + " on " + s.Target
		}
		return s.Name
	}
}

func pairOf(name string, a, b attempts, tolerance float64) Pair {
	// With one transport each, the transport may be the very thing that is compared.
	byPlay := len(a.outcomes[0].Records) > 1 || len(b.outcomes[0].Records) > 1
	pair := Pair{Name: name, Outcome: Same, Checks: checksOf(a, b, byPlay), Figures: figuresOf(a, b, byPlay, tolerance)}
	settingsA, settingsB := a.settings(), b.settings()
	all := maps.Clone(settingsA)
	maps.Copy(all, settingsB)
	for _, setting := range slices.Sorted(maps.Keys(all)) {
		if settingsA[setting] != settingsB[setting] {
			pair.Settings = append(pair.Settings, Setting{setting, orDefault(settingsA[setting]), orDefault(settingsB[setting])})
		}
	}
	for _, playA := range a.playsOf(0) {
		for _, playB := range b.playsOf(0) {
			if title := playA.TitleIn(a.outcomes[0]); !byPlay {
				pair.Overlays = append(pair.Overlays, Overlay{"", playA, playB})
			} else if title == playB.TitleIn(b.outcomes[0]) {
				pair.Overlays = append(pair.Overlays, Overlay{title, playA, playB})
			}
		}
	}
	if changes := pair.Changes(); len(changes) > 0 {
		pair.Outcome = changes[0].Outcome
	}
	return pair
}

func orDefault(setting string) string {
	if setting == "" {
		return "the default"
	}
	return setting
}

func (a attempts) playsOf(attempt int) []*timeline.Play {
	var plays []*timeline.Play
	for _, folder := range a.outcomes[attempt].Records {
		if play := a.plays[folder]; play != nil {
			plays = append(plays, play)
		}
	}
	return plays
}

func (a attempts) settings() map[string]string {
	first := a.outcomes[0]
	settings := map[string]string{"Salt": first.Salt(), "runtime": first.Runtime, "attempts": strconv.Itoa(len(a.outcomes))}
	if plays := a.playsOf(0); len(plays) > 0 {
		maps.Copy(settings, plays[0].Params)
		settings["transport"], settings["seed"] = plays[0].Transport, strconv.FormatUint(plays[0].Seed, 10)
	}
	settings["minions"] = strconv.Itoa(first.Minions)
	return settings
}

// WriteJSON writes comparison.json.
func (c Comparison) WriteJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(c)
}
