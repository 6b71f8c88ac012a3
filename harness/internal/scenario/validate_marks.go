package scenario

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	urlMark     = regexp.MustCompile(`@URL\([^()@]*\)@`)
	addressMark = regexp.MustCompile(`@ADDRESS\([^()@]*\)@`)
)

// URLMark stands for the address of a helper.
func URLMark(helper string) string { return "@URL(" + helper + ")@" }

// AddressMark stands for the IP address at which a master listens.
func AddressMark(master string) string { return "@ADDRESS(" + master + ")@" }

// marks wants each to stand for something that is known by then.
func (v *Validator) marks() {
	for _, node := range v.Nodes {
		v.addressesIn(node.Line, node)
	}
	for _, file := range v.Files {
		v.addressesIn(file.Line, file)
	}
	// In a scenario that keeps nothing, what looks like the mark of a value is text.
	keeps := v.KeepsValues()
	var kept []string
	for _, step := range v.AllSteps() {
		v.addressesIn(step.Line, step.Action)
		if keeps {
			v.valuesIn(step.Line, []any{step.Action, step.Faults}, kept, false)
			v.valuesIn(step.Line, step.Until, kept, true)
			kept = v.keep(step, kept)
		}
	}
	if !keeps {
		return
	}
	for _, check := range v.Checks {
		v.valuesIn(check.Line, check.Condition, kept, true)
	}
	for _, filter := range v.Needs.Filters {
		if len(v.Kept(filter.Where)) > 0 {
			v.Problem(v.Line, "%s: where cannot use a kept value, but the tag can", filter.Name)
		}
	}
	for _, search := range v.Needs.Searches {
		if len(v.Kept(search.Text)) > 0 {
			v.Problem(v.Line, "%s: text cannot use a kept value", search.Name)
		}
	}
}

func (v *Validator) addressesIn(line int, part any) {
	v.EachOf(line, "git or http node", nodesIn(part, urlMark), Git, Web)
	v.EachOf(line, "master", nodesIn(part, addressMark), Master)
}

func nodesIn(part any, kind *regexp.Regexp) (nodes []string) {
	for _, mark := range marksIn(part, kind) {
		_, node, _ := strings.Cut(strings.TrimSuffix(mark, ")@"), "(")
		nodes = append(nodes, node)
	}
	return nodes
}

// valuesIn, for a part that is judged, also wants the values not to change in the run.
func (v *Validator) valuesIn(line int, part any, kept []string, isJudged bool) {
	for _, name := range namesIn(part) {
		v.OneOf(line, "value of an earlier step", name, kept)
		keeper := v.keeperOf(name)
		if isJudged && keeper != nil && slices.ContainsFunc(v.Around(keeper), func(group *Step) bool { return group != keeper && group.Repeat != nil }) {
			v.Problem(line, "%s changes with each round, so no check or until can use it", name)
		}
	}
}

func (v *Validator) keep(step *Step, kept []string) []string {
	if len(step.Keep) > 0 && !step.HasResults {
		v.Problem(step.Line, "keep goes with a step that gives a result")
	}
	for _, name := range slices.Sorted(maps.Keys(step.Keep)) {
		switch mark := "@" + name + "@"; {
		case valueMark.FindString(mark) != mark:
			v.Problem(step.Line, "keep: write %q in capitals, digits and underscores", name)
		case mark == RootMark || slices.Contains(kept, name):
			v.Problem(step.Line, "keep: the name %s is taken", name)
		}
		kept = append(kept, name)
	}
	return kept
}
