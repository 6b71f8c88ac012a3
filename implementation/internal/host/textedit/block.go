package textedit

import (
	"errors"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
)

// Block is the arguments of file.blockreplace that decide the new text.
type Block struct {
	MarkerStart       string `arg:"marker_start" default:"#-- start managed zone --"`
	MarkerEnd         string `arg:"marker_end" default:"#-- end managed zone --"`
	Content           string `arg:"content" default:""`
	AppendIfNotFound  bool   `arg:"append_if_not_found"`
	PrependIfNotFound bool   `arg:"prepend_if_not_found"`
	InsertBeforeMatch string `arg:"insert_before_match,keyword"`
	InsertAfterMatch  string `arg:"insert_after_match,keyword"`
}

// Apply returns text with the content between the markers. appendNewline says whether a line
// ending follows the content; nil adds one if it has none.
func (b Block) Apply(text string, appendNewline *bool) (string, error) {
	ways := 0
	for _, chosen := range []bool{b.AppendIfNotFound, b.PrependIfNotFound, b.InsertBeforeMatch != "", b.InsertAfterMatch != ""} {
		if chosen {
			ways++
		}
	}
	if ways > 1 {
		return "", function.BadArguments("Only one of append_if_not_found, prepend_if_not_found, " +
			"insert_before_match, and insert_after_match is permitted")
	}
	lines, ending := Lines(text), "\n"
	if len(lines) > 0 && strings.HasSuffix(lines[0], "\r\n") {
		ending = "\r\n"
	}
	body := strings.ReplaceAll(strings.ReplaceAll(b.Content, "\r\n", "\n"), "\n", ending)
	if appendNewline == nil && !strings.HasSuffix(body, "\n") || appendNewline != nil && *appendNewline {
		body += ending
	}

	var out strings.Builder
	inside, found := false, false
	for _, line := range lines {
		switch end := strings.Index(line, b.MarkerEnd); {
		case inside && end >= 0:
			inside, found = false, true
			out.WriteString(body + chomp(line[end:]) + ending)
		case !inside:
			inside = strings.Contains(line, b.MarkerStart)
			out.WriteString(line)
		}
	}
	switch {
	case inside:
		return "", errors.New("Unterminated marked block. End of file reached before marker_end.")
	case found:
		return out.String(), nil
	}
	return b.insert(text, b.MarkerStart+ending+body+chomp(b.MarkerEnd)+ending, ending)
}

func (b Block) insert(text, block, ending string) (string, error) {
	switch pattern := b.InsertBeforeMatch + b.InsertAfterMatch; {
	case b.PrependIfNotFound:
		return block + text, nil
	case b.AppendIfNotFound:
		return Terminate(text, ending) + block, nil
	case pattern != "":
		offset := 0
		for line := range strings.Lines(text) {
			if matched, err := Search(line, pattern, 0); err != nil {
				return "", err
			} else if matched {
				if b.InsertAfterMatch != "" {
					offset += len(line)
				}
				return Terminate(text[:offset], ending) + block + text[offset:], nil
			}
			offset += len(line)
		}
	}
	return "", errors.New("Cannot edit marked block. Markers were not found in file.")
}
