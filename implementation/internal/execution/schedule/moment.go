package schedule

import (
	"fmt"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// A moment is a local time of day, on one date, on one day of each week, or on every day.
type moment struct {
	clock   time.Time // its date counts only if dated
	dated   bool
	weekday *time.Weekday
}

// parseMoment reads texts such as "5:00pm", "Monday 17:00" and "2030-01-31 17:00:00".
func parseMoment(v any) (moment, error) {
	if exact, ok := v.(time.Time); ok {
		return moment{clock: exact, dated: true}, nil
	}
	if minutes, ok := v.(int64); ok && minutes >= 0 && minutes < 24*60 {
		// YAML reads an unquoted 17:30 as a number in base 60.
		return moment{clock: time.Time{}.Add(time.Duration(minutes) * time.Minute)}, nil
	}
	text := pyval.Str(v)
	if exact, err := time.Parse(time.RFC3339, text); err == nil {
		return moment{clock: exact.Local(), dated: true}, nil
	}

	var m moment
	words := strings.Fields(strings.ToUpper(strings.ReplaceAll(text, ",", " ")))
	for day := time.Sunday; day <= time.Saturday && len(words) > 0 && m.weekday == nil; day++ {
		if len(words[0]) >= 3 && strings.HasPrefix(strings.ToUpper(day.String()), words[0]) {
			m.weekday, words = new(day), words[1:]
		}
	}
	rest := strings.NewReplacer(" AM", "AM", " PM", "PM").Replace(strings.Join(words, " "))
	for _, date := range []string{"", "2006-1-2T", "2006-1-2 ", "1/2/2006 ", "2006/1/2 ", "Jan 2 2006 ", "January 2 2006 ", "2 Jan 2006 ", "2 January 2006 "} {
		for _, clock := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM", "3PM", ""} {
			parsed, err := time.Parse(strings.TrimSpace(date+clock), rest)
			if err == nil && (rest != "" || m.weekday != nil) {
				m.clock, m.dated = parsed, date != ""
				return m, nil
			}
		}
	}
	return moment{}, fmt.Errorf("Invalid date string %s", text)
}

// on returns the moment as seen from a day: on that day, or on the first fitting weekday from it.
func (m moment) on(day time.Time) time.Time {
	year, month, date := day.Date()
	if m.dated {
		year, month, date = m.clock.Date()
	} else if m.weekday != nil {
		date += (int(*m.weekday) - int(day.Weekday()) + 7) % 7
	}
	return time.Date(year, month, date, m.clock.Hour(), m.clock.Minute(), m.clock.Second(), 0, day.Location())
}

// after returns the moment's first occurrence after t, or the zero time if there is none.
func (m moment) after(t time.Time) time.Time {
	for _, day := range []time.Time{t, t.AddDate(0, 0, 1)} {
		if next := m.on(day); next.After(t) {
			return next
		}
	}
	return time.Time{}
}

// A window is the time between two moments. One that ends before it starts runs over midnight.
type window struct {
	start, end moment
	invert     bool
}

func (w window) contains(t time.Time) bool {
	started, ended := !t.Before(w.start.on(t)), t.After(w.end.on(t))
	if w.end.on(t).Before(w.start.on(t)) {
		return (started || !ended) != w.invert
	}
	return (started && !ended) != w.invert
}

// parseFormatted reads a time in a format of Python's strptime.
func parseFormatted(text, format string) (moment, error) {
	layout := strings.NewReplacer("%Y", "2006", "%y", "06", "%m", "1", "%d", "2", "%H", "15", "%I", "3", "%M", "04",
		"%S", "05", "%p", "PM", "%b", "Jan", "%B", "January", "%a", "Mon", "%A", "Monday").Replace(format)
	parsed, err := time.Parse(layout, text)
	if err != nil {
		return moment{}, fmt.Errorf("Date string could not be parsed: %s, %s", text, format)
	}
	return moment{clock: parsed, dated: true}, nil
}

// Whens returns the named times that a minion's grains and pillar define; pillar wins.
func Whens(grains, pillar *value.Map) *value.Map {
	fromGrains, _ := grains.At("whens").(*value.Map)
	fromPillar, _ := pillar.At("whens").(*value.Map)
	return pyval.Merge(fromGrains, fromPillar, "overwrite", false)
}
