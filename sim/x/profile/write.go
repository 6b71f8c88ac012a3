package profile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Text writes the lesson as a profile.
func (l *Lesson) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# Learned by saltsim profile from %d returns.\nformat: %d\nfunctions:\n", l.Returns, Format)
	for _, name := range slices.Sorted(maps.Keys(l.functions)) {
		t := l.functions[name]
		fmt.Fprintf(&out, "  %q: # %d returns\n", name, t.returns)
		if durations := t.durations.spread(); durations != nil {
			fmt.Fprintf(&out, "    duration: %s\n", spreadText(durations, func(v int64) string { return time.Duration(v).Round(time.Millisecond).String() }))
		}
		fmt.Fprintf(&out, "    size: %s\n", spreadText(t.sizes.spread(), func(v int64) string { return fmt.Sprint(v, "B") }))
		hundredths := (10000*t.failed + t.returns - 1) / t.returns // Rounded up, so that a rare failure is not lost.
		fmt.Fprintf(&out, "    fails: %s%%\n", strconv.FormatFloat(float64(hundredths)/100, 'f', -1, 64))
	}
	return out.String()
}

func spreadText(spread Spread, text func(int64) string) string {
	if least := text(spread.At(0)); least == text(spread.At(1)) {
		return least
	}
	var parts []string
	for i, q := range spread {
		parts = append(parts, quantileNames[i].name+": "+text(q.Value))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
