package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/saltsim/saltsim/harness/internal/load"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/reports/x/result"
)

// statusLasts is how long after its last status a load step is taken to be running.
const statusLasts = 2 * time.Second

// loadView is a table that redraws itself on a terminal, and a line every few seconds elsewhere.
type loadView struct {
	*progress

	mu sync.Mutex
	// height is the number of lines on the terminal.
	height          int
	heading, states string
	heard, printed  time.Time
}

func (v *loadView) display() run.Display {
	display := v.progress.display()
	display.Progress = func(_, activity string, done, total int) { v.activity(activity, done, total) }
	return display
}

// activity shows what the rest of the run is doing, unless the table is on the terminal.
func (v *loadView) activity(activity string, done, total int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.height == 0 || time.Since(v.heard) > statusLasts {
		v.erase()
		v.update(activity, done, total)
	}
}

func (v *loadView) show(status load.Status) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.heard = time.Now()
	heading, summary := describeStatus(status)
	if !v.live {
		// A soak would otherwise print thousands of lines.
		states := statesOf(status)
		if heading != v.heading || states != v.states || time.Since(v.printed) >= max(plainInterval, status.Elapsed/60)-time.Second/2 {
			v.heading, v.states, v.printed = heading, states, time.Now()
			v.say("%s: %s%s; %s", heading, summary, briefly(status), strings.Join(usageOf(status), "; "))
		}
		return
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", result.Plain(heading), summary)
	result.Terminal{Out: &text}.Table(liveTable(status))
	text.WriteString(strings.Join(usageOf(status), "\n"))
	v.draw(strings.Split(text.String(), "\n"))
}

// draw cuts the lines to the terminal, since what has wrapped or scrolled away cannot be erased.
func (v *loadView) draw(lines []string) {
	if width, height, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 && height > 1 {
		lines = lines[:min(len(lines), height-1)]
		for i, line := range lines {
			lines[i] = string([]rune(line)[:min(len([]rune(line)), width-1)])
		}
	}
	var frame strings.Builder
	v.eraseTo(&frame)
	fmt.Fprint(os.Stderr, frame.String(), eraseLine, strings.Join(lines, "\n"), "\n")
	v.height = len(lines)
}

func (v *loadView) erase() { v.eraseTo(os.Stderr) }

func (v *loadView) eraseTo(out io.Writer) {
	if v.height > 0 {
		fmt.Fprintf(out, "\r\x1b[%dA\x1b[J", v.height)
	}
	v.height = 0
}

func (v *loadView) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.erase()
	v.clear()
}

func describeStatus(s load.Status) (heading, summary string) {
	if heading = s.Step; s.Stages > 1 {
		heading += fmt.Sprintf(", stage %d of %d", s.Stage, s.Stages)
	}
	online := fmt.Sprintf("%d of %d minions online", s.Online, s.Wanted)
	switch elapsed := s.Elapsed.Round(time.Second); {
	case s.Recovering:
		return heading + ", load taken off", fmt.Sprintf("%s, waiting for the master to recover, %s", elapsed, online)
	case s.SigningIn:
		return heading + ", signing in", fmt.Sprintf("%s, %s", elapsed, online)
	case elapsed > s.Duration:
		return heading, fmt.Sprintf("%s, waiting for the last answers, %s", elapsed, online)
	default:
		return heading, fmt.Sprintf("%s of %s, %s", elapsed, s.Duration, online)
	}
}

func briefly(s load.Status) (text string) {
	for _, op := range s.Operations {
		if op.Name == plan.AuthOperation || op.Name == plan.PublishOperation || strings.HasSuffix(op.Name, plan.AllSuffix) ||
			op.Name == plan.SignInOperation && !s.SigningIn {
			continue
		}
		text += fmt.Sprintf("; %s %d, %s", op.Name, op.Count, perSecond(op))
		if op.Recent.Count > 0 {
			text += ", recent p99 " + result.Latency(op.Recent.P99.Seconds())
		}
		if op.InFlight > 0 {
			text += fmt.Sprintf(", %d in flight for up to %s", op.InFlight, result.Latency(op.Oldest.Seconds()))
		}
		if dropped := op.Dropped + op.Skipped; op.Failed+dropped > 0 {
			text += fmt.Sprintf(", %d failed, %d dropped", op.Failed, dropped)
		}
	}
	return text
}

func usageOf(s load.Status) []string {
	var usage []string
	for _, d := range s.Daemons {
		usage = append(usage, fmt.Sprintf("%s %.0f%% CPU, %s, %d descriptors", d.Node, 100*d.CPU, result.Memory(d.Memory), d.Descriptors))
	}
	usage = append(usage, fmt.Sprintf("generator %.0f%% CPU, lag %s", 100*s.GeneratorCPU, result.Latency(s.Lag.Seconds())))
	if len(s.Resent) > 0 {
		usage = append(usage, "sent again so far: "+result.Commonest(s.Resent))
	}
	if states := statesOf(s); states != "" {
		usage = append(usage, "thresholds: "+states)
	}
	return usage
}

func statesOf(s load.Status) string {
	var states []string
	for _, t := range s.Thresholds {
		state := string(t.State)
		if t.State == load.Broken || t.State == load.Overdue {
			state = strings.ToUpper(state)
		}
		states = append(states, result.Plain(t.Name)+" "+state)
	}
	return strings.Join(states, ", ")
}

func perSecond(op load.OperationStatus) string { return fmt.Sprintf("%.1f/s", op.PerSecond()) }

// liveTable sets the last seconds beside the whole stage, whose percentiles hide a master that has just stopped.
func liveTable(s load.Status) result.Table {
	table := result.Table{Head: []string{"operation", "count", "wrong", "p99", "10s: rate", "p50", "p99", "in flight", "oldest"}}
	latency := func(took time.Duration, samples int) string {
		if samples == 0 {
			return "-"
		}
		return result.Latency(took.Seconds())
	}
	for _, op := range s.Operations {
		table.Rows = append(table.Rows, []string{
			op.Name, fmt.Sprint(op.Count), fmt.Sprint(op.Failed + op.Errors + op.Dropped + op.Skipped), latency(op.P99, op.Count),
			perSecond(op), latency(op.Recent.P50, op.Recent.Count), latency(op.Recent.P99, op.Recent.Count),
			fmt.Sprint(op.InFlight), latency(op.Oldest, op.InFlight),
		})
	}
	return table
}
