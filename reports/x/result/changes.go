package result

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type causePatterns struct{ varying, word *regexp.Regexp }

var causes = sync.OnceValue(func() causePatterns {
	return causePatterns{
		// Counts, ids, paths and asides differ between two runs that fail alike.
		varying: regexp.MustCompile(`\band \d+ other \w+|; most is in .*|; it revived .*|the first,|results were wrong|\S*[\d/]\S*|\b[KMG]i?B\b|\bbytes\b`),
		word:    regexp.MustCompile(`\pL{3,}`),
	}
})

// causeWords are the words with which a failure is explained: its message, and the further errors that its evidence
// lists.
func (c Check) causeWords() []string {
	text := c.Message
	for line := range strings.Lines(c.Evidence) {
		if strings.HasPrefix(line, "step ") || strings.Contains(line, "failed state ") {
			text += "\n" + line
		}
	}
	words := causes().word.FindAllString(causes().varying.ReplaceAllString(text, ""), -1)
	for i, word := range words {
		words[i] = strings.TrimSuffix(word, "s")
	}
	return words
}

// FailsOtherwise reports whether a failure has a reason that none of some earlier ones had.
func (c Check) FailsOtherwise(earlier []Check) bool {
	var known []string
	for _, other := range earlier {
		known = append(known, other.causeWords()...)
	}
	return slices.ContainsFunc(c.causeWords(), func(word string) bool { return !slices.Contains(known, word) })
}

// SpanningVariant starts the variant of a scenario that goes from one target to another in one play.
const SpanningVariant = "going from "

// Upgrade is what going from a run's first target to another does.
type Upgrade struct {
	// Headline names the scenarios that change, and Details has a sentence for each check that does.
	Headline string
	Details  []string
}

// The ways in which a check can change, gravest first.
const (
	breaks    = "breaks"
	otherwise = "fails for a different reason in"
	fixes     = "fixes"
	unknown   = "cannot tell for"
)

// Upgrades compares each further target with the first, check by check. A scenario that fails on both may still
// hold a check that the second one breaks.
func (r Run) Upgrades() []Upgrade {
	var targets, names []string
	outcomes := map[[2]string][]Scenario{}
	for _, s := range r.Scenarios {
		// One that goes from one Salt to another has nothing to be compared with.
		if strings.HasPrefix(s.Variant, SpanningVariant) {
			continue
		}
		targets, names = appendNew(targets, s.Target), appendNew(names, s.Name)
		outcomes[[2]string{s.Name, s.Target}] = append(outcomes[[2]string{s.Name, s.Target}], s)
	}
	var upgrades []Upgrade
	for _, target := range targets[min(1, len(targets)):] {
		var upgrade Upgrade
		changed := map[string][]string{}
		for _, name := range names {
			before, after := outcomes[[2]string{name, targets[0]}], outcomes[[2]string{name, target}]
			if len(before) == 0 || len(after) == 0 {
				continue
			}
			kinds, details := changesOf(before, after)
			for _, kind := range kinds {
				changed[kind] = appendNew(changed[kind], name)
			}
			upgrade.Details = append(upgrade.Details, details...)
		}
		var parts []string
		for _, kind := range []string{breaks, otherwise, fixes, unknown} {
			if len(changed[kind]) > 0 {
				parts = append(parts, kind+" "+strings.Join(changed[kind], ", "))
			}
		}
		upgrade.Headline = fmt.Sprintf("From %s to %s: %s.", targets[0], target, cmp.Or(strings.Join(parts, "; "), "no check changes"))
		upgrades = append(upgrades, upgrade)
	}
	return upgrades
}

// changesOf takes the attempts at one scenario on two targets.
func changesOf(before, after []Scenario) (kinds, details []string) {
	labels, was := checksByLabel(before, nil)
	labels, is := checksByLabel(after, labels)
	for _, label := range labels {
		from, to := gravest(was[label]), gravest(is[label])
		about := before[0].Name + ", " + label
		switch {
		case from.Verdict == Fail && to.Verdict == Fail:
			if to.FailsOtherwise(was[label]) {
				kinds = append(kinds, otherwise)
				details = append(details, fmt.Sprintf("%s fails on both, for different reasons. Before: %s. After: %s", about, from.Message, to.Message))
			}
		case from.Verdict == Pass && to.Verdict == Fail:
			kinds, details = append(kinds, breaks), append(details, about+" passed, and now fails: "+to.Message)
		case from.Verdict == Fail && to.Verdict == Pass:
			kinds, details = append(kinds, fixes), append(details, about+" failed, and now passes")
		case to.Verdict == Fail:
			kinds, details = append(kinds, unknown), append(details, about+" had no verdict, and now fails: "+to.Message)
		case from.Verdict == Inconclusive, to.Verdict == Inconclusive, from.Verdict == Fail:
			kinds = append(kinds, unknown)
		}
	}
	skipped := func(s Scenario) bool { return s.Verdict == Skip }
	if slices.ContainsFunc(before, skipped) || slices.ContainsFunc(after, skipped) {
		kinds = append(kinds, unknown)
	}
	// What a failure leaves in doubt says nothing more.
	if slices.Contains(kinds, breaks) || slices.Contains(kinds, fixes) && !slices.ContainsFunc(after, func(s Scenario) bool { return s.Verdict != Pass }) {
		kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == unknown })
	}
	return kinds, details
}

func checksByLabel(attempts []Scenario, labels []string) ([]string, map[string][]Check) {
	checks := map[string][]Check{}
	for _, s := range attempts {
		for _, c := range s.Checks {
			label := s.Label(c)
			labels, checks[label] = appendNew(labels, label), append(checks[label], c)
		}
	}
	return labels, checks
}

func gravest(checks []Check) Check {
	if len(checks) == 0 {
		return Check{Verdict: Skip}
	}
	return slices.MinFunc(checks, func(a, b Check) int { return Gravity(a.Verdict, b.Verdict) })
}

func appendNew(all []string, one string) []string {
	if slices.Contains(all, one) {
		return all
	}
	return append(all, one)
}
