package check

import (
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

var siteComplete = standard{
	StandardCheck: scenario.StandardCheck{Waivable: true, About: document.About{
		Name: "site-complete", Doc: "Shows only if minions got less pillar or fewer states than the site should give them: a source was " +
			"[left out](your-site.md#what-is-left-out), or the master could not load or decrypt one. It is then inconclusive.",
	}},
	judge: judge.siteComplete,
}

func (j judge) siteComplete() result.Check {
	var texts []string
	for _, notice := range j.notices() {
		if notice.Incomplete {
			texts = append(texts, notice.Node+": "+firstLine(notice.Text))
		}
	}
	if len(texts) == 0 {
		return result.Check{}
	}
	return inconclusive("%s", strings.Join(texts, "\n"))
}
