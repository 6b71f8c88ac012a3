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
	height         int
	heading        string
	heard, printed time.Time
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
		if heading != v.heading || time.Since(v.printed) >= max(plainInterval, status.Elapsed/60)-time.Second/2 {
			v.heading, v.printed = heading, time.Now()
			v.say("%s: %s%s; %s", heading, summary, briefly(status), strings.Join(usageOf(status), "; "))
		}
		return
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", result.Plain(heading), summary)
	var operations []result.LoadOperation
	for _, op := range status.Operations {
		operations = append(operations, result.LoadOperationOf(op, status.Elapsed))
	}
	result.Terminal{Out: &text}.Operations(operations)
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
		text += fmt.Sprintf("; %s %d, p99 %s", op.Name, op.Count, result.Latency(op.P99.Seconds()))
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
	return append(usage, fmt.Sprintf("generator %.0f%% CPU, lag %s", 100*s.GeneratorCPU, result.Latency(s.Lag.Seconds())))
}
