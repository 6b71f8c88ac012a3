package file

import (
	"context"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type keyValueArgs struct {
	target
	Key               string     `arg:"key"`
	Value             any        `arg:"value"`
	KeyValues         *value.Map `arg:"key_values"`
	Separator         string     `arg:"separator" default:"="`
	AppendIfNotFound  bool       `arg:"append_if_not_found"`
	PrependIfNotFound bool       `arg:"prepend_if_not_found"`
	ShowChanges       bool       `arg:"show_changes" default:"true"`
	IgnoreIfMissing   bool       `arg:"ignore_if_missing"`
	Count             int        `arg:"count" default:"1"`
	Uncomment         *string    `arg:"uncomment"`
	KeyIgnoreCase     bool       `arg:"key_ignore_case"`
	ValueIgnoreCase   bool       `arg:"value_ignore_case"`
	Prune             bool       `arg:"prune"`
}

// keyValueEdit rewrites a file's lines, keeping a diff in the state's own format.
type keyValueEdit struct {
	keyValueArgs
	seen    map[any]int
	diff    []string
	changed int
	pruned  []string
}

func keyValue(_ context.Context, call *state.Call, a keyValueArgs) (state.Result, error) {
	switch single := a.Key != "" && a.Value != nil; {
	case single && a.KeyValues != nil:
		return state.Failed("file.keyvalue can not combine key_values with key and value"), nil
	case single:
		a.KeyValues = value.NewMap(a.Key, a.Value)
	case a.KeyValues == nil || a.KeyValues.Len() == 0:
		return state.Failed("file.keyvalue key and value not supplied and key_values is empty"), nil
	}
	if !fsops.IsFile(string(a.Name)) {
		return state.Result{Outcome: state.OutcomeOf(a.IgnoreIfMissing), Comment: "unable to open " + string(a.Name)}, nil
	}
	edit := keyValueEdit{keyValueArgs: a, seen: map[any]int{}}
	if _, err := (fsops.Edit{Path: string(a.Name), DryRun: call.Test}).Apply(edit.apply); err != nil || edit.changed+len(edit.pruned) == 0 {
		return state.Result{}, err
	}
	edit.diff = append(edit.diff, edit.pruned...)
	result := state.Done("Changed %d lines", edit.changed+len(edit.pruned))
	if call.Test {
		result = state.Pending("File %s is set to be changed (%d lines)", a.Name, edit.changed+len(edit.pruned))
		if a.ShowChanges {
			result.Comment += "\nPredicted diff:\n\r\t\t" + strings.Join(edit.diff, "\r\t\t")
		}
	}
	if a.ShowChanges {
		result = result.With("diff", strings.Join(edit.diff, ""))
	}
	return result, nil
}

func (e *keyValueEdit) apply(text string) (string, error) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(e.rewrite(line))
	}
	text = out.String()
	if !e.AppendIfNotFound && !e.PrependIfNotFound {
		return text, nil
	}
	var added []string
	for key, wanted := range e.KeyValues.All() {
		if e.seen[key] >= e.Count && (e.Count >= 0 || e.seen[key] > 0) {
			continue
		}
		line := pyval.Str(key) + e.Separator + pyval.Str(wanted) + "\n"
		e.changed++
		if e.AppendIfNotFound {
			text, added = textedit.Terminate(text, "\n")+line, append(added, "+ "+line)
		} else {
			text, added = line+text, append([]string{"+ " + line}, added...)
		}
	}
	if len(added) > 0 && e.AppendIfNotFound {
		e.diff = append(append(append(e.diff, "- <EOF>\n"), added...), "+ <EOF>\n")
	} else if len(added) > 0 {
		e.diff = append(append([]string{"  <SOF>\n"}, added...), e.diff...)
	}
	return text, nil
}

// rewrite returns what a line becomes. Settings of a key beyond count are dropped, unless they are comments.
func (e *keyValueEdit) rewrite(line string) string {
	marks := " \t"
	if e.Uncomment != nil {
		marks = *e.Uncomment
	}
	bare := strings.TrimLeft(line, marks)
	name, current, found := strings.Cut(bare, e.Separator)
	same := func(a, b string, ignoreCase bool) bool { return a == b || ignoreCase && strings.EqualFold(a, b) }
	for key, wanted := range e.KeyValues.All() {
		if !found || !same(name, pyval.Str(key), e.KeyIgnoreCase) {
			continue
		}
		e.seen[key]++
		surplus, commented := e.Count >= 0 && e.seen[key] > e.Count, bare != line
		correct := same(strings.TrimSpace(current), strings.TrimSpace(pyval.Str(wanted)), e.ValueIgnoreCase)
		if surplus && commented || !surplus && !commented && correct {
			return line
		}
		e.changed++
		e.diff = append(e.diff, "- "+line)
		if surplus {
			return ""
		}
		line = name + e.Separator + pyval.Str(wanted)
		if _, isText := wanted.(string); isText {
			e.diff = append(e.diff, "+ "+line+"\n")
		} else {
			e.diff = append(e.diff, fmt.Sprintf("+ %s (from %s type)\n", line, pyval.TypeName(wanted)))
		}
		return line + "\n"
	}
	if e.Prune {
		e.pruned = append(e.pruned, "- "+line)
		return ""
	}
	return line
}
