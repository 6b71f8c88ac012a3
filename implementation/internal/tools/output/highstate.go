package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// detailIndent is the column at which a state's comment and changes start.
const detailIndent = 14

// highstate lays out the results of state runs, by minion.
func highstate(data any, options Options) (string, error) {
	hosts, ok := unwrapRun(data).(*value.Map)
	if !ok {
		return "", ErrShape
	}
	var blocks []string
	for host, results := range hosts.All() {
		if host == "retcode" && hosts.Len() > 1 { // an orchestration's
			continue
		}
		report := newRunReport(options)
		text, ok := report.host(pyval.Str(host), results)
		if !ok {
			return "", ErrShape
		}
		blocks = append(blocks, text)
	}
	return strings.Join(blocks, "\n"), nil
}

// unwrapRun takes off the envelopes in which runners return a state run.
func unwrapRun(data any) any {
	for _, envelope := range []string{"return", "data"} {
		if outer, ok := data.(*value.Map); ok && outer.Has(envelope) {
			data = outer.At(envelope)
		}
	}
	if outer, ok := data.(*value.Map); ok && outer.Len() == 1 {
		if job, ok := outer.At(outer.Keys()[0]).(*value.Map); ok && job.Has("jid") && job.Has("fun") {
			return unwrapRun(job)
		}
	}
	return data
}

// runReport gathers the lines and the totals of one minion's run.
type runReport struct {
	options   Options
	colors    Palette
	lines     []string
	hostColor string

	succeeded, pending, failed, changed, warned int
	serialTime, parallelTime                    float64
}

func newRunReport(options Options) *runReport {
	return &runReport{options: options, colors: options.Palette(), hostColor: options.Palette().Green}
}

func (r *runReport) add(color, text string) { r.lines = append(r.lines, color+text+r.colors.End) }

// host lays out one minion's answer, and is false if that is not the answer of a state run.
func (r *runReport) host(name string, answer any) (string, bool) {
	switch answer := answer.(type) {
	case string, int64, bool:
		for _, line := range splitLines(pyval.Str(answer)) {
			r.add(r.colors.Green, "    "+r.options.Harmless(line))
		}
		r.hostColor, r.changed = r.colors.Cyan, 1
	case []any:
		r.hostColor = r.colors.LightRed
		r.add("    "+r.hostColor, "Data failed to compile:")
		for _, problem := range answer {
			r.add(r.hostColor, "----------\n    "+r.options.Harmless(pyval.Str(problem)))
		}
	case *value.Map:
		states := statesOf(answer)
		if len(states) == 0 && answer.Len() > 0 {
			return "", false
		}
		for _, state := range states {
			r.state(state)
		}
		r.summary(r.options.Harmless(name))
	}
	return strings.Join(append([]string{r.hostColor + r.options.Harmless(name) + ":" + r.colors.End}, r.lines...), "\n"), true
}

// stateResult is one state's result, with the parts of its tag.
type stateResult struct {
	*value.Map
	function, id, name string
}

func statesOf(results *value.Map) []stateResult {
	var states []stateResult
	for tag, result := range results.All() {
		parts := strings.Split(pyval.Str(tag), "_|-")
		if fields, ok := result.(*value.Map); ok && fields.Has("result") && len(parts) >= 4 {
			last := len(parts) - 1
			states = append(states, stateResult{fields, parts[0] + "." + parts[last], parts[1], strings.Join(parts[2:last], "_|-")})
		}
	}
	slices.SortStableFunc(states, func(a, b stateResult) int { return cmp.Compare(a.number("__run_num__"), b.number("__run_num__")) })
	return states
}

func (s stateResult) number(key string) (n float64) {
	_, _ = fmt.Sscan(pyval.Str(s.At(key)), &n) // a duration may be "1.5 ms", or missing
	return n
}

func (r *runReport) state(s stateResult) {
	changes, changed := r.changes(s)
	outcome := s.At("result")
	color := r.count(s, changed)
	if outcome == true && !changed && (r.options.Config.StateVerbose.Off || r.options.Config.StateOutputDiff) {
		return
	}
	mode := r.options.Config.StateOutput
	mode, byID := strings.CutSuffix(strings.ToLower(mode), "_id")
	if byID {
		s.name = s.id
	}
	filtered := func(results any) bool {
		return mode == "filter" && strings.Contains(pyval.Str(cmp.Or[any](results, "")), pyval.Str(outcome))
	}
	switch {
	case mode == "terse", mode == "mixed" && outcome != false, mode == "changes" && outcome == true && !changed,
		filtered(r.options.Config.StateOutputTerse):
		r.terse(s, color)
	case !filtered(r.options.Config.StateOutputExclude):
		r.full(s, color, changes)
	}
}

// count adds a state to the totals, and returns its colour.
func (r *runReport) count(s stateResult, changed bool) string {
	if s.Has("__parallel__") {
		r.parallelTime = max(r.parallelTime, s.number("duration"))
	} else {
		r.serialTime += s.number("duration")
	}
	color := r.colors.Green
	if changed {
		color = r.colors.Cyan
		r.changed++
	}
	switch s.At("result") {
	case false:
		r.failed++
		color, r.hostColor = r.colors.Red, r.colors.Red
	case nil:
		r.pending++
		color, r.hostColor = r.colors.LightYellow, r.colors.LightYellow
	default:
		r.succeeded++
	}
	return color
}

func indented(text string) string {
	margin := "\n" + strings.Repeat(" ", detailIndent)
	return margin + strings.ReplaceAll(text, "\n", margin)
}

// changes lays out what a state changed. Orchestration states hold whole runs there.
func (r *runReport) changes(s stateResult) (text string, changed bool) {
	changes, isMap := s.At("changes").(*value.Map)
	if !pyval.Truthy(s.At("changes")) {
		return "", false
	} else if !isMap {
		return "Invalid Changes data: " + r.options.Harmless(pyval.Str(s.At("changes"))), true
	}
	if slices.Contains([]any{"state.orch", "state.orchestrate", "state.sls"}, any(pyval.Str(s.At("name")))) {
		if inner, err := highstate(changes, r.options); err == nil {
			return strings.Repeat(" ", detailIndent) + indented(inner), true
		}
	}
	if runs, ok := changes.At("ret").(*value.Map); ok && changes.At("out") == "highstate" {
		for host, results := range runs.All() {
			inner := newRunReport(r.options)
			block, ok := inner.host(pyval.Str(host), results)
			if !ok {
				block, inner.changed = strings.TrimRight(Nested(value.NewMap(host, results), 0, r.options), "\n"), 1
			}
			text, changed = text+indented(block), changed || inner.changed > 0
		}
		return text, changed
	}
	plain := r.options
	plain.Retcode = 0
	return "\n" + strings.TrimRight(Nested(changes, detailIndent, plain), " \n"), true
}

func (r *runReport) full(s stateResult, color, changes string) {
	field := func(label string, v any) {
		r.add("    "+color, fmt.Sprintf("%8s: %s", label, r.options.Harmless(pyval.Str(v))))
	}
	r.add(color, "----------")
	field("ID", s.id)
	field("Function", s.function)
	if s.name != s.id {
		field("Name", s.name)
	}
	field("Result", s.At("result"))
	field("Comment", indented(strings.TrimSpace(pyval.Str(s.At("comment"))))[1+detailIndent:])
	if !r.options.Config.StateOutputProfile.Off && s.Has("start_time") {
		field("Started", s.At("start_time"))
		field("Duration", pyval.Str(s.At("duration"))+" ms")
	}
	r.add(color, "     Changes:   "+changes)
	if s.Has("warnings") {
		r.warned++
		r.add("   "+r.colors.LightRed, " Warnings: "+fillWarnings(r.warnings(s)))
	}
}

func (r *runReport) warnings(s stateResult) string {
	list, _ := s.At("warnings").([]any)
	lines := make([]string, len(list))
	for i, warning := range list {
		lines[i] = r.options.Harmless(pyval.Str(warning))
	}
	return strings.Join(lines, "\n")
}

// fillWarnings folds text to 80 columns beside the labels.
func fillWarnings(text string) string {
	const width = 80 - detailIndent
	text = strings.NewReplacer("\n", " ", "\t", " ").Replace(strings.TrimSpace(text))
	var lines []string
	for len(text) > width {
		cut := strings.LastIndexByte(text[:width+1], ' ')
		if cut <= 0 {
			cut = width
		}
		lines, text = append(lines, strings.TrimRight(text[:cut], " ")), strings.TrimLeft(text[cut:], " ")
	}
	return indented(strings.Join(append(lines, text), "\n"))[1+detailIndent:]
}

func (r *runReport) terse(s stateResult, color string) {
	verdict := "Clean"
	switch {
	case s.At("result") == false:
		verdict = "Failed"
	case s.At("result") == nil:
		verdict = "Differs"
	case pyval.Truthy(s.At("changes")):
		verdict = "Changed"
	}
	lead := ""
	if s.Has("warnings") {
		lead = r.colors.LightRed + "Warnings:\n" + r.warnings(s) + r.colors.End
	}
	timed := !r.options.Config.StateOutputProfile.Off && s.Has("start_time")
	started, duration := pyval.Str(s.At("start_time")), pyval.Str(s.At("duration"))
	if r.options.Config.StateTabular != true {
		line := fmt.Sprintf(" Name: %s - Function: %s - Result: %s", s.name, s.function, verdict)
		if timed {
			line += fmt.Sprintf(" - Started: %s - Duration: %s ms", started, duration)
		}
		r.add(lead+" "+color, r.options.Harmless(line))
		return
	}
	module, function, _ := strings.Cut(s.function, ".")
	line := fmt.Sprintf("%10s.%-10s %-7s   Name: %s", module, function, verdict, s.name)
	if timed {
		line = fmt.Sprintf("%s [%7s ms] %s", started, duration, line)
	}
	if lead != "" {
		lead += "\n"
	}
	r.add(lead+color, r.options.Harmless(line))
}
