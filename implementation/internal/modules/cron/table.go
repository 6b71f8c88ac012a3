package cron

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/value"
)

// The marks by which Salt knows its part of a crontab.
const (
	managedMark    = "# Lines below here are managed by Salt, do not edit"
	identifierMark = "SALT_CRON_IDENTIFIER"
	disabledMark   = "#DISABLED#"
)

var timeFields = [...]string{"minute", "hour", "daymonth", "month", "dayweek"}

// A job runs at five times, or at a special one such as @reboot.
type job struct {
	times            [len(timeFields)]string
	special, command string
	identifier       string
	comment          *string
	disabled         bool
}

// MarshalValue describes the job as cron.list_tab does.
func (j job) MarshalValue() any {
	m := value.NewMap("cmd", j.command, "identifier", pyval.TextOrNone(j.identifier), "comment", j.comment, "commented", j.disabled)
	if j.special != "" {
		m.Set("spec", j.special)
		return m
	}
	for i, name := range timeFields {
		m.Set(name, j.times[i])
	}
	return m
}

// is matches by identifier. A job that has none is known by its command.
func (j job) is(command, identifier string) bool {
	if j.identifier == "" {
		return j.command == command
	}
	return j.identifier == identifier
}

func (j job) String() string {
	heading := ""
	if j.comment != nil && *j.comment != "" {
		heading = " " + strings.ReplaceAll(*j.comment, "\n", "\n# ")
	}
	if j.identifier != "" {
		heading += " " + identifierMark + ":" + j.identifier
	}
	line := cmp.Or(j.special, strings.Join(j.times[:], " ")) + " " + j.command + "\n"
	if j.disabled {
		line = disabledMark + line
	}
	if j.comment == nil && heading == "" {
		return line
	}
	return "#" + heading + "\n" + line
}

type variable struct {
	Name  string `salt:"name"`
	Value string `salt:"value"`
}

// A table is one user's crontab.
type table struct {
	own       []string // the lines above the mark
	variables []variable
	jobs      []job
	// unknown are lines below the mark that Salt would drop, such as a job with tabs in it.
	unknown []string
}

func parse(text string) *table {
	t := &table{}
	lines := textedit.BareLines(text)
	at := slices.Index(lines, managedMark)
	if at < 0 {
		return &table{own: lines}
	}
	t.own = lines[:at]
	var next job
	for _, whole := range lines[at+1:] {
		line, disabled := strings.CutPrefix(whole, disabledMark)
		words := strings.SplitN(line, " ", len(timeFields)+1)
		name, setting, isSetting := strings.Cut(line, "=")
		switch {
		case line == managedMark || strings.TrimSpace(line) == "":
		case line[0] == '#':
			remark, identifier, marked := strings.Cut(strings.TrimLeft(line, "# "), identifierMark)
			if marked {
				remark, next.identifier = strings.TrimSpace(remark), strings.TrimPrefix(identifier, ":")
			}
			if next.comment != nil {
				remark = *next.comment + "\n" + remark
			}
			next.comment = &remark
		case line[0] == '@' && len(words) > 1:
			next.special, next.command, next.disabled = words[0], strings.TrimSpace(line[len(words[0]):]), disabled
			t.jobs, next = append(t.jobs, next), job{}
		case isSetting && name != "" && !strings.ContainsAny(name, " \t"):
			t.variables = append(t.variables, variable{name, setting})
		case len(words) > len(timeFields):
			copy(next.times[:], words)
			next.command, next.disabled = words[len(timeFields)], disabled
			t.jobs, next = append(t.jobs, next), job{}
		default:
			t.unknown = append(t.unknown, whole)
		}
	}
	return t
}

func (t *table) withTimes(special bool) []job {
	return slices.DeleteFunc(slices.Clone(t.jobs), func(j job) bool { return (j.special != "") != special })
}

func (t *table) String() string {
	var text strings.Builder
	text.WriteString(strings.Join(append(slices.Clip(t.own), managedMark), "\n") + "\n")
	for _, v := range t.variables {
		text.WriteString(v.Name + "=" + cmp.Or(v.Value, `""`) + "\n")
	}
	for _, line := range t.unknown {
		text.WriteString(line + "\n")
	}
	for _, j := range append(t.withTimes(false), t.withTimes(true)...) {
		text.WriteString(j.String())
	}
	return text.String()
}

// What an edit did, in the words of the cron functions.
const (
	added   = "new"
	updated = "updated"
	present = "present"
	removed = "removed"
	absent  = "absent"
)

// chooseTime resolves "random" and "LOW:HIGH". A time that was drawn before is kept, so the job does not wander.
func chooseTime(field int, wanted, current string) (string, error) {
	low, high := [...]int{0, 0, 1, 1, 0}[field], [...]int{59, 23, 28, 12, 6}[field]
	if from, to, isRange := strings.Cut(wanted, ":"); isRange {
		first, badFirst := strconv.Atoi(from)
		last, badLast := strconv.Atoi(to)
		if badFirst != nil || badLast != nil {
			return "", fmt.Errorf("The %s %q is not a range of numbers", timeFields[field], wanted)
		}
		low, high = min(first, last), max(first, last)
	} else if wanted != "random" {
		return wanted, textedit.OneWord("The "+timeFields[field], wanted)
	}
	if n, err := strconv.Atoi(current); err == nil && low <= n && n <= high || wanted == "random" && current != "" && current != "*" {
		return current, nil
	}
	return strconv.Itoa(low + rand.IntN(high-low+1)), nil
}

func (t *table) set(wanted job) (outcome string, err error) {
	if err := textedit.OneLine("A cron job's command or identifier", wanted.command, wanted.identifier, wanted.special); err != nil {
		return "", err
	}
	if wanted.comment != nil && strings.Contains(*wanted.comment, identifierMark) {
		return "", errors.New("A cron job's comment cannot hold " + identifierMark)
	}
	var old job
	at := slices.IndexFunc(t.jobs, func(j job) bool { return j.is(wanted.command, wanted.identifier) })
	if at >= 0 {
		old = t.jobs[at]
	}
	if wanted.special != "" {
		wanted.times, err = [len(timeFields)]string{}, textedit.OneWord("special", wanted.special)
	}
	for i := 0; i < len(timeFields) && wanted.special == "" && err == nil; i++ {
		wanted.times[i], err = chooseTime(i, strings.ToLower(wanted.times[i]), old.times[i])
	}
	wanted.comment = cmp.Or(wanted.comment, old.comment)
	if at < 0 {
		t.jobs = append(t.jobs, wanted)
		return added, err
	}
	// Compared as it would be read back, since a comment loses its margins.
	if err != nil || parse(managedMark+"\n"+wanted.String()).String() == parse(managedMark+"\n"+old.String()).String() {
		return present, err
	}
	t.jobs = append(slices.Delete(t.jobs, at, at+1), wanted)
	return updated, nil
}

func (t *table) remove(matches func(job) bool) string {
	at := slices.IndexFunc(t.jobs, matches)
	if at < 0 {
		return absent
	}
	t.jobs = slices.Delete(t.jobs, at, at+1)
	return removed
}

func (t *table) setVariable(wanted variable) (string, error) {
	if err := cmp.Or(textedit.OneWord("A variable's name", wanted.Name), textedit.OneLine("A variable", wanted.Value)); err != nil {
		return "", err
	}
	if slices.Contains(t.variables, variable{wanted.Name, cmp.Or(wanted.Value, `""`)}) {
		return present, nil
	}
	outcome := map[string]string{absent: added, removed: updated}[t.removeVariable(wanted.Name)]
	t.variables = append(t.variables, wanted)
	return outcome, nil
}

func (t *table) removeVariable(name string) string {
	before := len(t.variables)
	if t.variables = slices.DeleteFunc(t.variables, func(v variable) bool { return v.Name == name }); len(t.variables) == before {
		return absent
	}
	return removed
}
