package answer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/implementation/value"
)

// Silence starts what Salt's tools print in place of a missing answer.
const Silence = "Minion did not return"

// longestFailure bounds what the record keeps of each failed return.
const longestFailure = 8 << 10

// IsSilence reports whether a decoded answer stands for a missing one.
func IsSilence(v any) bool {
	text, _ := v.(string)
	return strings.HasPrefix(text, Silence)
}

// JobID reads the result of a command that does not wait, and is "" for any other.
func JobID(result []byte) string {
	fields, _ := pattern.Decode(result).(map[string]any)
	jid, _ := fields["jid"].(string)
	return jid
}

// Why words an answer that is an error. The first line can stand alone.
func Why(v any) string {
	var reasons []string
	for _, state := range Failed(States(v)) {
		reasons = append(reasons, state.Why())
	}
	if len(reasons) > 0 {
		return strings.Join(reasons, "\n")
	}
	text := pattern.Whole(unwrapped(v))
	lines := strings.Split(text, "\n")
	switch {
	case len(lines) == 1:
		return text
	case strings.Contains(text, pattern.Traceback):
		return strings.TrimSpace(lines[len(lines)-1]) + "\n" + text
	case lines[0] == "{" || lines[0] == "[":
		return pattern.Show(v) + "\n" + text
	}
	return text
}

// unwrapped takes an error out of what an orchestration, or the answers of a single minion, put around it.
func unwrapped(v any) any {
	fields, _ := v.(map[string]any)
	if fields["outputter"] != nil && fields["data"] != nil {
		return unwrapped(fields["data"])
	}
	for _, only := range fields {
		if _, isMapping := only.(map[string]any); len(fields) == 1 && !isMapping && only != false {
			return only
		}
	}
	return v
}

// Failure says what went wrong by the data of a return's event, or is "".
func Failure(data *value.Map, function string) string {
	result := data.At("return")
	retcode := data.At("retcode")
	if !anyPart(retcode, isNonZero) && !anyPart(data.At("success"), isFalse) && (!RunsStates(function) || !holdsFailedState(result)) {
		return ""
	}
	text, err := value.NewMap("return", result, "retcode", retcode).MarshalJSON()
	if err != nil {
		return "an error that cannot be shown: " + err.Error()
	}
	fields, _ := pattern.Decode(text).(map[string]any)
	why := Why(fields["return"])
	if !strings.HasPrefix(why, StateFailure) && isNonZero(retcode) {
		why = strings.TrimSuffix(fmt.Sprintf("retcode %v: %s", retcode, why), ": ")
	}
	return shorten(cmp.Or(why, "an error without words"))
}

// anyPart copes with a job of several functions, which has a retcode for each.
func anyPart(v any, holds func(any) bool) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, holds)
	case *value.Map:
		for _, part := range v.All() {
			if holds(part) {
				return true
			}
		}
		return false
	}
	return holds(v)
}

func isFalse(v any) bool { return v == false }

func isNonZero(v any) bool {
	var code int
	return value.Decode(v, &code) == nil && code != 0
}

// holdsFailedState spares the many runs that succeed the way through JSON.
func holdsFailedState(v any) bool {
	fields, _ := v.(*value.Map)
	for key, part := range fields.All() {
		tag, _ := key.(string)
		state, _ := part.(*value.Map)
		if isState := strings.Contains(tag, tagSeparator); isState && state.At("result") == false || !isState && holdsFailedState(part) {
			return true
		}
	}
	return false
}

// shorten keeps whole lines, or whole words of a first line that is too long.
func shorten(text string) string {
	if len(text) <= longestFailure {
		return text
	}
	end := strings.LastIndexByte(text[:longestFailure], '\n')
	if end < 0 {
		end = max(0, strings.LastIndexByte(text[:longestFailure], ' '))
	}
	return fmt.Sprintf("%s\n(and %d more bytes)", text[:end], len(text)-end)
}
