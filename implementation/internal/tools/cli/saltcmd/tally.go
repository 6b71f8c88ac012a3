package saltcmd

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
)

// A tally counts a job's returns.
type tally struct {
	returned       int
	silent, failed []string
}

func (t *tally) add(answer localclient.Return) {
	if answer.Silent {
		t.silent = append(t.silent, answer.Minion)
		return
	}
	t.returned++
	if answer.Retcode != 0 {
		t.failed = append(t.failed, answer.Minion)
	}
}

func (t *tally) total() int { return t.returned + len(t.silent) }

func (t *tally) verdict() error {
	if len(t.silent)+len(t.failed) > 0 {
		return command.Failf(command.StatusFailed, "ERROR: Minions returned with non-zero exit code")
	}
	if t.returned == 0 {
		return errNoReturn()
	}
	return nil
}

func (t *tally) print(w io.Writer, withNames bool) {
	rule := strings.Repeat("-", 43)
	fmt.Fprintf(w, "\n\n%s\nSummary\n%s\n", rule, rule)
	fmt.Fprintln(w, "# of minions targeted:", t.total())
	fmt.Fprintln(w, "# of minions returned:", t.returned)
	fmt.Fprintln(w, "# of minions that did not return:", len(t.silent))
	fmt.Fprintln(w, "# of minions with errors:", len(t.failed))
	if withNames && len(t.silent) > 0 {
		fmt.Fprintln(w, "Minions not responding:", strings.Join(t.silent, " "))
	}
	if withNames && len(t.failed) > 0 {
		fmt.Fprintln(w, "Minions with failures:", strings.Join(t.failed, " "))
	}
	fmt.Fprintln(w, rule)
}

const (
	barWidth       = 40
	redrawInterval = 100 * time.Millisecond
)

// showProgress draws a bar on standard error in place of the returns, and ends with the summary.
func (r *run) showProgress(answers returns, expected int) error {
	var counts tally
	var drawn time.Time
	draw := func() {
		total := max(expected, counts.returned, 1)
		fmt.Fprintf(r.inv.Stderr, "\r%3d%% |%-*s| Returns: [%d/%d]", 100*counts.returned/total,
			barWidth, strings.Repeat("#", barWidth*counts.returned/total), counts.returned, total)
		drawn = time.Now()
	}
	draw()
	for answer, err := range answers {
		if err != nil {
			return err
		}
		counts.add(answer)
		if time.Since(drawn) > redrawInterval {
			draw()
		}
	}
	draw()
	fmt.Fprintln(r.inv.Stderr)
	counts.print(r.inv.Stdout, r.verbose)
	return counts.verdict()
}
