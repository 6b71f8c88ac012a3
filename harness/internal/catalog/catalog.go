package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/scenarios"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// Entry is a selected scenario, loaded with its default parameters.
type Entry struct {
	*scenario.Scenario
	Source Source
	// ByName is set when it was asked for by name or path rather than by tag.
	ByName bool
}

// BuiltIn returns the scenarios that saltsim carries, sorted by name.
func BuiltIn() ([]Entry, error) {
	paths, err := fs.Glob(scenarios.FS, "*.yaml")
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, path := range paths {
		text, err := fs.ReadFile(scenarios.FS, path)
		if err != nil {
			return nil, err
		}
		source := Source{Path: "scenarios/" + path, Text: text}
		s, err := source.Load(nil)
		if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{Scenario: s, Source: source})
	}
	return entries, nil
}

// Select resolves names, Salt issue numbers, @tags, files, folders and PATH@TAG. It reports the problems of all at once.
func Select(selectors []string) ([]Entry, error) {
	builtIn, err := BuiltIn()
	if err != nil {
		return nil, err
	}
	var selected []Entry
	var problems []error
	for _, selector := range withOwnTags(selectors, builtIn) {
		found, err := resolve(selector, builtIn)
		problems = append(problems, err)
		for _, entry := range found {
			switch i := slices.IndexFunc(selected, func(e Entry) bool { return e.Name == entry.Name }); {
			case i < 0:
				selected = append(selected, entry)
			case string(selected[i].Source.Text) == string(entry.Source.Text):
				selected[i].ByName = selected[i].ByName || entry.ByName
			default:
				problems = append(problems, fmt.Errorf("%s and %s are both named %s", selected[i].Source.Path, entry.Source.Path, entry.Name))
			}
		}
	}
	return selected, errors.Join(problems...)
}

func resolve(selector string, builtIn []Entry) ([]Entry, error) {
	tag, isTag := strings.CutPrefix(selector, "@")
	var found []Entry
	var names, tags []string
	for _, entry := range builtIn {
		names, tags = append(names, entry.Name), append(tags, entry.Tags...)
		if isTag && slices.Contains(entry.Tags, tag) || entry.Name == selector || entry.replays(selector) {
			entry.ByName = !isTag
			found = append(found, entry)
		}
	}
	_, statErr := os.Stat(selector)
	paths, ownTag, isOwn := cutTag(selector)
	switch {
	case len(found) > 0:
		return found, nil
	case isTag:
		return nil, suggest.Unknown("tag", tag, tags)
	case isOwn:
		return loadTagged(paths, ownTag, slices.DeleteFunc(tags, func(tag string) bool { return tag == ownTag }))
	case statErr == nil, IsFile(selector), strings.Contains(selector, "/"):
		return loadPath(selector)
	}
	if issue, err := strconv.Atoi(strings.TrimPrefix(selector, "#")); err == nil {
		return nil, fmt.Errorf("no built-in scenario replays Salt issue %d; `saltsim list` shows those that do, and `saltsim new` starts one", issue)
	}
	return nil, suggest.Unknown("scenario", selector, names)
}

func (e Entry) replays(issue string) bool {
	n, err := strconv.Atoi(strings.TrimPrefix(issue, "#"))
	return err == nil && n > 0 && (e.Upstream.Issue == n || slices.Contains(e.Upstream.Related, n))
}

// IsFile reports whether a path ends as that of a scenario file does.
func IsFile(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}
