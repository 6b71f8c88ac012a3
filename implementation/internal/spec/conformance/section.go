package conformance

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// A section is one part of a case's file, with the attributes in its name read and its text decoded.
type section struct {
	kind, path, text string
	mode, link       string
	status           int
}

func (s section) file() file {
	f := file{path: s.path, mode: s.mode, link: s.link, content: s.text}
	if f.link == "" {
		f.mode = cmp.Or(f.mode, plainMode)
	}
	return f
}

func (f file) section(kind string) section {
	s := section{kind: kind, path: f.path, text: f.content, link: f.link}
	if f.mode != plainMode {
		s.mode = f.mode
	}
	return s
}

func parseSection(raw txtar.File) (s section, err error) {
	parts := strings.Split(raw.Name, ", ")
	s.kind, s.path, _ = strings.Cut(parts[0], " ")
	s.text = string(raw.Data)
	for _, attribute := range parts[1:] {
		word, rest, _ := strings.Cut(attribute, " ")
		switch {
		case word == "mode":
			s.mode = rest
		case word == "exit":
			s.status, err = strconv.Atoi(rest)
		case word == "link":
			s.link = strings.TrimPrefix(rest, "to ")
		case attribute == "no final newline":
			s.text = strings.TrimSuffix(s.text, "\n")
		case attribute == "quoted":
			s.text, err = unquoteLines(s.text)
		default:
			err = fmt.Errorf("there is no attribute %q", attribute)
		}
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

func unquoteLines(quoted string) (string, error) {
	var text strings.Builder
	for line := range strings.Lines(quoted) {
		plain, err := strconv.Unquote(strings.TrimSpace(line))
		if err != nil {
			return "", fmt.Errorf("%q is not a Go string", line)
		}
		text.WriteString(plain)
	}
	return text.String(), nil
}

// needsQuotes matches what a reader would not see, or txtar would take for the start of a section.
var needsQuotes = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x{feff}\x{fffd}]|(?m:^-- .* --$)`)

func (s section) format() txtar.File {
	name, text := strings.TrimSpace(s.kind+" "+s.path), s.text
	if s.mode != "" {
		name += ", mode " + s.mode
	}
	if s.link != "" {
		name += ", link to " + s.link
	}
	if s.status != 0 {
		name += fmt.Sprint(", exit ", s.status)
	}
	switch {
	case needsQuotes.MatchString(text):
		name, text = name+", quoted", ""
		for line := range strings.Lines(s.text) {
			text += strconv.Quote(line) + "\n"
		}
	case text != "" && !strings.HasSuffix(text, "\n"):
		name, text = name+", no final newline", text+"\n"
	}
	return txtar.File{Name: name, Data: []byte(text)}
}
