package plan

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// The subjects of a threshold that are neither an operation nor a daemon.
const (
	ReturnsSubject = "returns"
	// OperationsSubject is all the plan's operations together.
	OperationsSubject = "operations"
)

// ResentFigure counts the requests that minions sent again, whichever operation they were for.
const ResentFigure = "resent"

// Unit is what a figure is measured in.
type Unit int

// The units. A Count may be limited by a percentage too.
const (
	Count Unit = iota
	Number
	Seconds
	Cores
	Bytes
	BytesPerHour
	NumberPerHour
)

var (
	allFigures       = map[string]Unit{"failed": Count, "errors": Count, "dropped": Count, ResentFigure: Number}
	operationFigures = map[string]Unit{
		"p50": Seconds, "p95": Seconds, "p99": Seconds, "max": Seconds, "count": Number, "rate": Number, "per-minion": Number,
		"failed": Count, "errors": Count, "dropped": Count,
	}
	returnFigures = map[string]Unit{
		"delivered": Count, "never-received": Count, "unanswered": Count, "doubled": Count, "lost": Count, "missing": Count,
	}
	daemonFigures = map[string]Unit{
		"cpu": Cores, "memory": Bytes, "descriptors": Number, "memory-growth": BytesPerHour, "descriptor-growth": NumberPerHour,
	}
)

// Threshold is a check on one figure of the load steps, written [STEP:]SUBJECT.FIGURE<LIMIT.
type Threshold struct {
	// Text is the threshold without its spaces, and names the check.
	Text string
	// Step, if set, is the only step whose figures count.
	Step, Subject, Figure string
	// Percentile is set for a latency; that of max is 100.
	Percentile float64
	Unit       Unit
	Comparison string
	// Limit is in the figure's unit or, with Share, a part of 1.
	Limit float64
	Share bool
}

var (
	thresholdForm   = regexp.MustCompile(`^(?:([^\s:<>=]+)\s*:\s*)?([^\s:<>=]+?)\.(p\d+(?:\.\d+)?|[^\s.:<>=]+)\s*(<=|>=|==|<|>)\s*([^<>=]+)$`)
	spaceBeforeUnit = regexp.MustCompile(`\s+(\D)`)
	percentile      = regexp.MustCompile(`^p[\d.]+$`)
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Threshold) UnmarshalText(text []byte) error {
	parts := thresholdForm.FindStringSubmatch(strings.TrimSpace(string(text)))
	if parts == nil {
		return fmt.Errorf("expected a figure, one of < <= == >= > and a limit, such as ping.p99<2s, got %q", text)
	}
	read := Threshold{Text: strings.Join(strings.Fields(parts[0]), ""), Step: parts[1], Subject: parts[2], Figure: parts[3], Comparison: parts[4]}
	if err := read.readFigure(); err != nil {
		return fmt.Errorf("%s: %w", read.Text, err)
	}
	if example, ok := read.readLimit(spaceBeforeUnit.ReplaceAllString(parts[5], "$1")); !ok {
		return fmt.Errorf("%s: %s takes a limit such as %s, not %q", read.Text, read.Figure, example, parts[5])
	}
	*t = read
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (t Threshold) MarshalText() ([]byte, error) { return []byte(t.Text), nil }

func (t *Threshold) readFigure() error {
	if t.Figure == "max" {
		t.Unit, t.Percentile = Seconds, 100
		return nil
	}
	if percentile.MatchString(t.Figure) {
		t.Unit = Seconds
		if t.Percentile, _ = amount(t.Figure[1:]); t.Percentile <= 0 || t.Percentile > 100 {
			return errors.New("a percentile lies above 0 and up to 100, as in p99.9")
		}
		return nil
	}
	var known []string
	for _, figures := range []map[string]Unit{operationFigures, allFigures, returnFigures, daemonFigures} {
		if unit, ok := figures[t.Figure]; ok {
			t.Unit = unit
			return nil
		}
		known = slices.AppendSeq(known, maps.Keys(figures))
	}
	return suggest.Unknown("figure", t.Figure, known)
}

func (t *Threshold) readLimit(text string) (example string, ok bool) {
	number, percent := strings.CutSuffix(text, "%")
	gain, hourly := strings.CutSuffix(text, "/h")
	switch t.Unit {
	case Seconds:
		limit, err := time.ParseDuration(text)
		t.Limit = limit.Seconds()
		return "2s or 500ms", err == nil && limit >= 0
	case Cores:
		t.Limit, ok = amount(number)
		t.Limit /= 100
		return "150%, where 100% is one core", ok && percent
	case Bytes, BytesPerHour:
		var limit document.Size
		ok = limit.UnmarshalText([]byte(gain)) == nil && !strings.Contains(gain, " ")
		t.Limit = float64(limit)
		if t.Unit == Bytes {
			return "2GB", ok && !hourly
		}
		return "50MB/h", ok && hourly
	case NumberPerHour:
		t.Limit, ok = amount(gain)
		return "20/h", ok && hourly
	case Count:
		if t.Limit, ok = amount(number); percent {
			t.Limit, t.Share = t.Limit/100, true
		}
		return "0 or 1%", ok
	}
	if t.Figure == "rate" {
		text = strings.TrimSuffix(text, "/s")
	}
	t.Limit, ok = amount(text)
	return "100", ok
}

// Fits says why a plan has no such figure.
func (t *Threshold) Fits(s *scenario.Scenario) error {
	var steps, subjects []string
	for _, step := range StepsOf(s) {
		steps = append(steps, step.Name)
		if t.Step == "" || t.Step == step.Name {
			subjects = append(subjects, step.Measured()...)
		}
	}
	switch {
	case len(steps) == 0:
		return errors.New("there is no load step")
	case t.Step != "" && !slices.Contains(steps, t.Step):
		return suggest.Unknown("load step", t.Step, steps)
	}
	var daemons []string
	for _, node := range slices.Concat(s.NodesWith(scenario.Master), s.NodesWith(scenario.API)) {
		daemons = append(daemons, node.Name)
	}
	figures := operationFigures
	switch {
	case t.Subject == ReturnsSubject:
		figures = returnFigures
	case t.Subject == OperationsSubject:
		figures = allFigures
	case slices.Contains(daemons, t.Subject):
		figures = daemonFigures
	case !slices.Contains(subjects, t.Subject):
		return suggest.Unknown("subject", t.Subject, slices.Concat(subjects, daemons, []string{ReturnsSubject, OperationsSubject}))
	case t.Percentile > 0:
		return nil
	}
	if _, has := figures[t.Figure]; !has {
		return fmt.Errorf("%s has no %s, only %s", t.Subject, t.Figure, strings.Join(slices.Sorted(maps.Keys(figures)), ", "))
	}
	if t.IsGrowth() && !t.IsCeiling() {
		return errors.New("growth takes < or <=")
	}
	return nil
}

// IsOfDaemon reports whether the figure is one of a daemon's resources.
func (t *Threshold) IsOfDaemon() bool {
	_, is := daemonFigures[t.Figure]
	return is
}

// IsGrowth reports whether the figure is a gain per hour.
func (t *Threshold) IsGrowth() bool { return t.Unit == BytesPerHour || t.Unit == NumberPerHour }

// IsCeiling reports whether the figure must stay low.
func (t *Threshold) IsCeiling() bool { return strings.HasPrefix(t.Comparison, "<") }

// Holds reports whether a value keeps to the limit.
func (t *Threshold) Holds(value float64) bool {
	return value < t.Limit && t.IsCeiling() || value > t.Limit && strings.HasPrefix(t.Comparison, ">") ||
		value == t.Limit && strings.HasSuffix(t.Comparison, "=")
}

// Replaces reports whether a threshold from the command line takes the place of one of the plan.
func (t *Threshold) Replaces(other *Threshold) bool {
	return t.Subject == other.Subject && t.Figure == other.Figure && (t.Step == "" || t.Step == other.Step)
}
