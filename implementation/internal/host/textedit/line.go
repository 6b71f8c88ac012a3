package textedit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// Line is the arguments of file.line that decide the new text.
type Line struct {
	Content  *string `arg:"content"`
	Match    string  `arg:"match"`
	Mode     string  `arg:"mode"`
	Location string  `arg:"location"`
	Before   string  `arg:"before"`
	After    string  `arg:"after"`
	Indent   bool    `arg:"indent,keyword" default:"true"`
}

// lineEditor holds the lines of a text while one is added, replaced or deleted.
type lineEditor struct {
	Line
	lines   []string
	content string
}

// Apply returns text with the line ensured, inserted, replaced or deleted.
func (l Line) Apply(text string) (string, error) {
	mode := strings.ToLower(l.Mode)
	edit, known := map[string]func(*lineEditor) error{
		"delete": (*lineEditor).delete, "replace": (*lineEditor).replace,
		"insert": (*lineEditor).insert, "ensure": (*lineEditor).ensure,
	}[mode]
	switch {
	case mode == "":
		return "", errors.New("Mode was not defined. How to process the file?")
	case !known:
		return "", fmt.Errorf(`Unknown mode: "%s"`, mode)
	case l.Content == nil && mode != "delete":
		return "", errors.New(`Content can only be empty if mode is "delete"`)
	}
	e := &lineEditor{Line: l, lines: Lines(text)}
	if l.Content != nil {
		e.content = *l.Content
	}
	if l.Match == "" && l.Before == "" && l.After == "" {
		e.Match = e.content
	}
	if err := edit(e); err != nil {
		return "", err
	}
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	for i, line := range e.lines {
		if last := i == len(e.lines)-1; !strings.HasSuffix(line, "\n") && (!last || strings.HasSuffix(text, "\n")) {
			e.lines[i] = strings.TrimRight(line, " \t\r") + ending
		}
	}
	return strings.Join(e.lines, ""), nil
}

// matching returns the lines that match a pattern or hold it literally.
func (e *lineEditor) matching(pattern string) (found []int, err error) {
	if pattern == "" {
		return nil, nil
	}
	for i, line := range e.lines {
		matched, err := Search(line, pattern, pyval.DotAll)
		if err != nil {
			return nil, err
		}
		if matched || strings.Contains(line, pattern) {
			found = append(found, i)
		}
	}
	return found, nil
}

// anchors returns the lines that before and after name, or -1.
func (e *lineEditor) anchors() (before, after int, err error) {
	find := func(name, pattern string) (int, error) {
		found, err := e.matching(pattern)
		if len(found) > 1 {
			err = fmt.Errorf(`Found more than expected occurrences in "%s" expression`, name)
		}
		return append(found, -1)[0], err
	}
	if before, err = find("before", e.Before); err == nil {
		after, err = find("after", e.After)
	}
	return before, after, err
}

// like returns the content, indented as another line is.
func (e *lineEditor) like(model int) string {
	if !e.Indent || model < 0 {
		return e.content
	}
	line := e.lines[model]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))] + strings.TrimLeft(e.content, " \t\n")
}

// put inserts the content at a position, unless the line at neighbour is it already.
func (e *lineEditor) put(at, model, neighbour int) {
	if neighbour >= 0 && neighbour < len(e.lines) {
		if existing := chomp(e.lines[neighbour]); existing == chomp(e.content) ||
			e.Indent && strings.TrimSpace(existing) == strings.TrimSpace(e.content) {
			return
		}
	}
	e.lines = slices.Insert(e.lines, at, e.like(model))
}

func (e *lineEditor) delete() error {
	found, err := e.matching(e.Match)
	if len(found) > 0 {
		doomed := e.lines[found[0]]
		e.lines = slices.DeleteFunc(e.lines, func(line string) bool { return line == doomed })
	}
	return err
}

func (e *lineEditor) replace() error {
	found, err := e.matching(e.Match)
	if len(found) > 0 {
		e.lines[found[0]] = e.like(found[0])
	}
	return err
}

func (e *lineEditor) insert() error {
	switch e.Location {
	case "start":
		e.lines = slices.Insert(e.lines, 0, e.content)
		if len(e.lines) == 1 {
			e.lines[0] += "\n"
		}
		return nil
	case "end":
		e.put(len(e.lines), -1, -1)
		return nil
	case "":
	default:
		return fmt.Errorf(`Unknown location: "%s"`, e.Location)
	}
	if e.Before == "" && e.After == "" {
		return errors.New(`On insert either "location" or "before/after" conditions are required.`)
	}
	switch before, after, err := e.anchors(); {
	case err != nil:
		return err
	case before >= 0 && after >= 0:
		e.put(before, before, -1)
	case after >= 0:
		e.put(after+1, after, after+1)
	case before >= 0:
		e.put(before, before, before-1)
	default:
		return errors.New("Neither before or after was found in file")
	}
	return nil
}

func (e *lineEditor) ensure() error {
	switch before, after, err := e.anchors(); {
	case err != nil:
		return err
	case before >= 0 && after >= 0 && before == after+1:
		e.put(before, after, -1)
	case before >= 0 && after >= 0 && before == after+2:
		e.lines[after+1] = e.like(after)
	case before >= 0 && after >= 0:
		return errors.New(`Found more than one line between boundaries "before" and "after".`)
	case before >= 0:
		e.put(before, before-1, before-1)
	case after >= 0:
		e.put(after+1, after, after+1)
	default:
		return errors.New("Wrong conditions? Unable to ensure line without knowing where to put it before and/or after.")
	}
	return nil
}
