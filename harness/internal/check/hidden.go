package check

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// hidden keeps the replacing of pillar values from changing a verdict.
type hidden struct {
	judge
	redaction *record.Redaction
	// digests are those of the checks as they now stand, and kept the verdicts that were reached on the real values.
	digests map[string]string
	kept    map[string]*record.Verdict
}

func (j judge) hiddenIn(header record.Header) hidden {
	h := hidden{judge: j, redaction: header.Redaction, kept: map[string]*record.Verdict{}}
	if h.redaction == nil {
		return h
	}
	h.digests = Digests(j.scenario, header)
	for _, v := range pick(j.entries, func(e record.Entry) *record.Verdict { return e.Verdict }) {
		h.kept[v.Check] = v
	}
	return h
}

// correct takes what a check made of the record, and gives what it would have made of the real values.
func (h hidden) correct(name string, c result.Check) result.Check {
	if h.redaction == nil {
		return c
	}
	c = h.onRealValues(name, c)
	if why := h.redaction.Withheld; why != "" && c.Verdict != result.Pass && strings.Contains(c.Message+c.Evidence, record.WithheldMask) {
		c.Evidence = strings.TrimSpace(c.Evidence + "\nWords that may be pillar are withheld: " + why + ".")
	}
	return c
}

func (h hidden) onRealValues(name string, c result.Check) result.Check {
	changed := h.digests[name] != h.redaction.Checks[name]
	if v := h.kept[name]; v != nil && !changed {
		c.Verdict, c.Message, c.Evidence = result.Verdict(v.Verdict), v.Message, v.Evidence
		return c
	}
	switch {
	case c.Verdict != result.Pass && c.Verdict != result.Fail:
	case changed && h.readsMasks(name):
		return inconclusive("the check has changed since the run, and the record hides values that it may need")
	case h.redaction.Draft && (h.readsMasks(name) || c.Verdict == result.Fail && record.HasMask(c.Message)):
		return inconclusive("the run ended before its pillar was known, so the record hides values that the check may need\n%s", c.Message)
	}
	return c
}

// readsMasks reports whether there are replaced values among the tags or the results that a check may look at.
func (h hidden) readsMasks(name string) bool {
	if name == NoErrors {
		return h.hidesErrors()
	}
	at := slices.IndexFunc(h.scenario.Checks, func(c scenario.Check) bool { return c.Name == name })
	if at < 0 {
		return false
	}
	c := h.scenario.Checks[at]
	if _, readsTags := c.Condition.(*Events); readsTags {
		for _, entry := range h.entries.Of(record.Events) {
			if record.HasMask(entry.Event.Tag) {
				return true
			}
		}
		return false
	}
	for _, step := range c.Condition.(Kind).resultSteps() {
		for op := range h.commands(step) {
			if record.HasMask(string(op.Result)) {
				return true
			}
		}
	}
	return false
}

// hidesErrors reports whether anything was replaced in the texts that tell an expected error from another.
func (h hidden) hidesErrors() bool {
	for _, entry := range h.entries.Of(record.Operations | record.Events) {
		if op := entry.Operation; op != nil && record.HasMask(string(op.Result)+op.Output) || op == nil && record.HasMask(entry.Event.Failure) {
			return true
		}
	}
	return false
}

// Digests tells, by name, whether a scenario's checks are still the same. The header is the one it was parsed from.
func Digests(s *scenario.Scenario, header record.Header) map[string]string {
	checks, untils := scenario.Expectations([]byte(header.Source), header.Params)
	digests := map[string]string{}
	for i, c := range s.Checks[:min(len(s.Checks), len(checks))] {
		text, _ := json.Marshal([]any{checks[i], untils}) // They hold only lists and text.
		digests[c.Name] = fmt.Sprintf("%.8x", sha256.Sum256(text))
	}
	return digests
}
