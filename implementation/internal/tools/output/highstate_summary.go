package output

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// summary adds the totals under a minion's states.
func (r *runReport) summary(host string) {
	total := r.succeeded + r.pending + r.failed
	width := len("Succeeded: ")
	if total > 0 {
		width += len(strconv.Itoa(max(r.succeeded, r.pending, r.failed, r.warned)))
	}
	rule := strings.Repeat("-", width)
	count := func(color, label string, n any) {
		r.add(color, fmt.Sprintf("%s: %*s", label, max(width-len(label)-2, 0), pyval.Str(n)))
	}
	failColor := r.colors.Cyan
	if r.failed > 0 {
		failColor = r.colors.Red
	}

	r.add(r.colors.Cyan, "\nSummary for "+host+"\n"+rule)
	count(r.colors.Green, "Succeeded", r.succeeded+r.pending)
	var notes []string
	if r.pending > 0 {
		notes = append(notes, fmt.Sprintf("%sunchanged=%d%s", r.colors.LightYellow, r.pending, r.colors.End))
	}
	if r.changed > 0 {
		notes = append(notes, fmt.Sprintf("%schanged=%d%s", r.colors.Green, r.changed, r.colors.End))
	}
	if len(notes) > 0 {
		r.lines[len(r.lines)-1] += " (" + strings.Join(notes, ", ") + ")"
	}
	count(failColor, "Failed", r.failed)
	if r.options.Config.StateOutputPct && total > 0 {
		percent := func(n int) float64 { return math.Round(float64(n)/float64(total)*10000) / 100 }
		count(r.colors.Green, "Success %", percent(total-r.failed))
		count(failColor, "Failure %", percent(r.failed))
	}
	if r.warned > 0 {
		count(r.colors.LightRed, "Warnings", r.warned)
	}
	r.add(r.colors.Cyan, fmt.Sprintf("%s\nTotal states run: %*d", rule, width-7, total))
	if !r.options.Config.StateOutputProfile.Off {
		elapsed, unit := r.serialTime+r.parallelTime, "ms"
		if elapsed > 999 {
			elapsed, unit = elapsed/1000, "s"
		}
		r.add(r.colors.Cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, elapsed, unit))
	}
}
