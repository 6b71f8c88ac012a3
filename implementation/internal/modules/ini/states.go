package ini

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		newState("ini.options_present", "Keep options in a file of sections, and with strict no others.", "", (*edit).optionsPresent),
		newState("ini.options_absent", "Remove options from a file of sections.", "No changes detected.", (*edit).optionsAbsent),
		newState("ini.sections_present", "Keep sections in a file.", "No changes detected.", (*edit).sectionsPresent),
		newState("ini.sections_absent", "Remove sections from a file.", "No changes detected.", (*edit).sectionsAbsent),
	}
}

type stateArgs struct {
	state.Named
	Sections any  `arg:"sections"`
	Strict   bool `arg:"strict"`
	fileArgs
}

// An edit is one state's work on its file. A test run does the same, and does not save.
type edit struct {
	*document
	wanted   *value.Map
	strict   bool
	changes  *value.Map
	forecast strings.Builder
}

func newState(name, doc, idle string, work func(*edit) error) *state.Func {
	return state.New(name, doc, func(_ context.Context, call *state.Call, a stateArgs) (state.Result, error) {
		wanted, isMap := a.Sections.(*value.Map)
		if !isMap {
			wanted = value.NewMap()
			for _, section := range pyval.AsList(a.Sections) {
				wanted.Set(pyval.Str(section), value.NewMap())
			}
		}
		return with(a.fileArgs, a.Name, call.Test, func(d *document) (state.Result, error) {
			e := &edit{document: d, wanted: wanted, strict: a.Strict, changes: value.NewMap()}
			switch err := work(e); {
			case err != nil:
				return state.Result{}, err
			case call.Test && d.changed:
				return state.Pending("%s", e.forecast.String()), nil
			case call.Test:
				return state.Done("%s", cmp.Or(e.forecast.String(), idle)), nil
			case d.changed:
				return state.Done("Changes take effect").WithAll(e.changes), nil
			}
			return state.Done("No anomaly detected"), nil
		})
	})
}

func (e *edit) say(format string, args ...any) { fmt.Fprintf(&e.forecast, format+".\n", args...) }

// note records a change, under its section if it has one.
func (e *edit) note(section string, changes *value.Map) {
	if section != "" && changes.Len() > 0 {
		changes = value.NewMap(section, changes)
	}
	pyval.Update(e.changes, changes, false)
}

func within(section string) string {
	if section == "" {
		return ""
	}
	return " in section " + section
}

// prune removes what strict does not allow in a section.
func (e *edit) prune(section string, wanted *value.Map) {
	for key, old := range options(e.section(section)).(*value.Map).All() {
		if !e.strict || slices.ContainsFunc(wanted.Keys(), func(k any) bool { return pyval.Str(k) == key }) {
			continue
		}
		what := "Deleted key"
		if section == "" {
			what = map[bool]string{true: "Removed section", false: "Removed key"}[pyval.TypeName(old) == "dict"]
		}
		e.say("%s %s%s", what, key, within(section))
		e.note(section, value.NewMap(key, value.NewMap("before", e.remove(e.section(section), key), "after", nil)))
	}
}

func (e *edit) setOptions(section string, wanted *value.Map) error {
	for key, item := range wanted.All() {
		verb := map[bool]string{true: "Unchanged", false: "Changed"}[e.section(section).At(pyval.Str(key)) == pyval.Str(item)]
		e.say("%s key %s%s", verb, pyval.Str(key), within(section))
	}
	if section != "" {
		wanted = value.NewMap(section, wanted)
	}
	changes, err := e.update(e.root, wanted)
	e.note("", changes)
	return err
}

func (e *edit) optionsPresent() error {
	loose := value.NewMap()
	for key, item := range e.wanted.All() {
		if _, isSection := item.(*value.Map); !isSection {
			loose.Set(key, item)
		}
	}
	err := e.setOptions("", loose)
	if e.wanted.Len() > 0 {
		e.prune("", e.wanted)
	}
	for key, item := range e.wanted.All() {
		if inner, isSection := item.(*value.Map); isSection && err == nil {
			e.prune(pyval.Str(key), inner)
			err = e.setOptions(pyval.Str(key), inner)
		}
	}
	return err
}

func (e *edit) optionsAbsent() error {
	for key, item := range e.wanted.All() {
		section, names := pyval.Str(key), pyval.AsList(item)
		if inner, ok := item.(*value.Map); ok {
			names = inner.Keys()
		} else if _, isList := item.([]any); !isList && e.section(section) == nil {
			section, names = "", []any{key}
		}
		for _, name := range names {
			if old := e.remove(e.section(section), pyval.Str(name)); old == nil {
				e.say("Key %s%s does not exist", pyval.Str(name), within(section))
			} else {
				e.say("Deleted key %s%s", pyval.Str(name), within(section))
				e.note(section, value.NewMap(pyval.Str(name), old))
			}
		}
	}
	return nil
}

func (e *edit) sectionsPresent() error {
	for key := range e.wanted.All() {
		e.say(map[bool]string{true: "Section unchanged %s", false: "Created new section %s"}[e.root.Has(key)], key)
		if err := e.setOptions(pyval.Str(key), value.NewMap()); err != nil {
			return err
		}
	}
	return nil
}

func (e *edit) sectionsAbsent() error {
	for key := range e.wanted.All() {
		if old := e.remove(e.root, key); old == nil {
			e.say("Section %s does not exist", key)
		} else {
			e.say("Deleted section %s", key)
			e.changes.Set(key, old)
		}
	}
	return nil
}
