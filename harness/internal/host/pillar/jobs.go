package pillar

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/events"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

const argumentName = "pillar"

// OnMaster is the doubt about a runner that renders SLS, for which the master compiles a pillar of its own.
const OnMaster = "a runner compiled pillar on the master, where it cannot be seen"

// Event takes in the pillar argument of a job, and what a job gave that reads pillar.
func (l *Learner) Event(packed events.Packed) {
	ofRunner := strings.HasPrefix(packed.Tag, "salt/run/")
	if !ofRunner && (!strings.HasPrefix(packed.Tag, "salt/job/") || !bytes.Contains(packed.Data, []byte(argumentName))) {
		return
	}
	event, err := packed.Unpack()
	if err != nil {
		return
	}
	l.Arguments([]any{event.Data.At("arg"), event.Data.At("fun_args")})
	function, _ := event.Data.At("fun").(string)
	function = strings.TrimPrefix(function, "runner.")
	if ofRunner && compilesPillar(function) {
		l.Merge(Findings{Doubt: OnMaster})
	}
	if Reads(function) {
		l.Answer(event.Data.At("return"))
	}
}

func compilesPillar(runner string) bool {
	return runner == "salt.cmd" || strings.HasPrefix(runner, "state.orch") ||
		slices.Contains([]string{"state.sls", "state.high", "state.single"}, runner)
}

// Reads reports whether a function answers with pillar values.
func Reads(function string) bool {
	return slices.Contains([]string{
		"pillar.items", "pillar.item", "pillar.data", "pillar.raw", "pillar.get", "pillar.fetch", "pillar.ext", "pillar.filter_by",
		"pillar.show_pillar", "pillar.show_pillar_cache", "cache.pillar", "config.get", "sdb.get",
	}, function)
}

// Answer takes in what such a function gave, but for Salt's complaints, which a failure has to show.
func (l *Learner) Answer(answer any) {
	l.take(answer, slices.DeleteFunc(Leaves(answer), func(text string) bool {
		return strings.HasPrefix(text, "Minion did not return") || strings.Contains(text, "Traceback (most recent call last)")
	}))
}

var argumentStart = regexp.MustCompile(`\b` + argumentName + `\\?["']?\s*[=:]\s*\\?["']?\s*\{`)

// Arguments takes in each pillar argument in some data: under that key, or in a command line as pillar={...}.
func (l *Learner) Arguments(data any) {
	switch data := data.(type) {
	case *value.Map:
		for key, item := range data.All() {
			text, isText := item.(string)
			switch {
			case key != argumentName || item == nil:
				l.Arguments(item)
			case isText:
				l.Arguments(argumentName + "=" + text)
			default:
				l.Merge(Findings{Given: Leaves(item), Overridden: true})
			}
		}
	case []any:
		for _, item := range data {
			l.Arguments(item)
		}
	case string:
		for _, at := range argumentStart.FindAllStringIndex(data, -1) {
			given, ok := leadingMapping(data[at[1]-1:])
			if !ok {
				l.Merge(Findings{Lost: "a pillar argument could not be read"})
			}
			l.Merge(Findings{Given: Leaves(given), Overridden: true})
		}
	}
}

// leadingMapping reads the mapping with which a text starts, which a shell may have yet to unquote.
func leadingMapping(text string) (*value.Map, bool) {
	const mostTries = 200
	if strings.HasPrefix(strings.TrimLeft(text, "{ "), `\"`) {
		text = strings.ReplaceAll(text, `\"`, `"`)
	}
	end := 0
	for range mostTries {
		next := strings.IndexByte(text[end:], '}')
		if next < 0 {
			break
		}
		end += next + 1
		data, err := saltyaml.Load([]byte(text[:end]), argumentName)
		if mapping, ok := data.(*value.Map); ok && err == nil {
			return mapping, true
		}
	}
	return nil, false
}
