package check

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/x/record"
)

func (j judge) notices() []*record.Notice {
	return pick(j.entries, func(e record.Entry) *record.Notice { return e.Notice })
}

// warnings are the notices that fail nothing. The shards of a fleet speak as one.
func (j judge) warnings() (all []string) {
	for _, notice := range j.notices() {
		node, _, _ := strings.Cut(notice.Node, "@")
		if text := node + ": " + firstLine(notice.Text); !notice.Crash && !notice.Incomplete && notice.Trace == "" && !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}

// crashedParts words the engines and beacons that failed, or is "".
func (j judge) crashedParts() string {
	var texts []string
	for _, notice := range j.notices() {
		if notice.Crash {
			texts = append(texts, notice.Node+" logged: "+notice.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
