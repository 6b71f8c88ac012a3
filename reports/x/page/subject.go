package page

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// clues lead from the words of a sentence to the charts that show it, for the standard checks and for thresholds.
// The first that matches counts.
var clues = []struct {
	words  []string
	topics []timeline.Topic
}{
	{[]string{"descriptors"}, []timeline.Topic{timeline.Kinds}},
	{[]string{"memory"}, []timeline.Topic{timeline.Memory}},
	{[]string{"runnable", "generator"}, []timeline.Topic{timeline.CPU}},
	{[]string{"p50", "p95", "p99", "max"}, []timeline.Topic{timeline.Delay, timeline.CPU}},
	{[]string{"failed", "dropped"}, []timeline.Topic{timeline.Failures}},
	{[]string{"CPU", "cpu"}, []timeline.Topic{timeline.CPU}},
	{[]string{"returns", "signed"}, []timeline.Topic{timeline.Traffic, timeline.Failures, timeline.Online}},
	{[]string{"unasked"}, []timeline.Topic{timeline.Memory}},
}

// subjectOf also finds that of a proof, whose sentence starts with the name of the check that it is about.
func subjectOf(play *timeline.Play, c result.Check) timeline.Subject {
	if subject, known := play.Subjects[c.Name]; known {
		return subject
	}
	name, _, _ := strings.Cut(c.Message, " ")
	return play.Subjects[name]
}

// withLimit takes the limit of a latency from a threshold's name, such as ping.p99<2s.
func withLimit(panel timeline.Panel, c result.Check) timeline.Panel {
	_, text, _ := strings.Cut(c.Name, "<")
	if limit, err := time.ParseDuration(strings.Trim(text, "= ")); err == nil && panel.Topic == timeline.Delay {
		panel.Limit = limit.Seconds()
	}
	return panel
}

// telling picks the panels that show what a check found. Of several on one topic, it takes the first that is named.
func telling(play *timeline.Play, c result.Check) []timeline.Panel {
	subject := subjectOf(play, c)
	words := regexp.MustCompile(`[\pL\d_@-]+`).FindAllString(c.Message+" "+c.Name, -1)
	for _, clue := range clues {
		if subject.Topics == nil && slices.ContainsFunc(clue.words, func(word string) bool { return slices.Contains(words, word) }) {
			subject.Topics = clue.topics
		}
	}
	if subject.Node != "" {
		words = []string{subject.Node}
	}
	// Under load, whether the master was busy is the first question, and whether the minions made it worse the last.
	var panels []timeline.Panel
	for _, topic := range slices.Concat([]timeline.Topic{timeline.WholeCPU}, subject.Topics, []timeline.Topic{timeline.Resends}) {
		for _, of := range append(words, "") {
			if i := slices.IndexFunc(play.Panels, func(p timeline.Panel) bool { return p.Topic == topic && p.Of == of }); i >= 0 {
				panels = append(panels, withLimit(play.Panels[i], c))
				break
			}
		}
	}
	return panels
}
