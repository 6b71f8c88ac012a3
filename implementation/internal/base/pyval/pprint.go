package pyval

import (
	"strings"
	"unicode/utf8"
)

const pprintWidth = 80

// PrettyPrinter is Python's pprint.pformat: a value stays on one line if it fits, and is otherwise broken up.
// It serves both Salt's values and those of templates, so it is told how to look into one. It sorts nothing.
type PrettyPrinter struct {
	// Indent is the spaces added for each level, at least 1.
	Indent int
	Repr   func(v any) string
	// Split returns the text of a string, or the members of a list, tuple or dict. Anything else has neither.
	Split func(v any) (text string, members []Member)
	// Written, if set, hears how many bytes there are so far.
	Written func(bytes int)
}

// Member is one item of a collection. A dict's has the label "KEY: ".
type Member struct {
	Label string
	Value any
}

// Format lays out v.
func (p PrettyPrinter) Format(v any) string {
	var out strings.Builder
	p.write(&out, v, 0, 0)
	return out.String()
}

// write puts v at a column, leaving room after it for the brackets that will close there.
func (p PrettyPrinter) write(out *strings.Builder, v any, column, closing int) {
	flat := p.Repr(v)
	if utf8.RuneCountInString(flat) <= pprintWidth-column-closing {
		p.put(out, flat)
		return
	}
	switch text, members := p.Split(v); {
	case text != "":
		p.writeText(out, text, column, closing)
	case len(members) > 0:
		p.writeMembers(out, members, flat, column+p.Indent, closing)
	default:
		p.put(out, flat)
	}
}

func (p PrettyPrinter) put(out *strings.Builder, text string) {
	out.WriteString(text)
	if p.Written != nil {
		p.Written(out.Len())
	}
}

func (p PrettyPrinter) writeMembers(out *strings.Builder, members []Member, flat string, column, closing int) {
	end := flat[len(flat)-1:]
	if end == ")" && len(members) == 1 {
		end = ",)"
	}
	p.put(out, flat[:1]+strings.Repeat(" ", p.Indent-1))
	for i, member := range members {
		if i > 0 {
			p.put(out, ",\n"+strings.Repeat(" ", column))
		}
		after := 1
		if i == len(members)-1 {
			after = closing + len(end)
		}
		p.put(out, member.Label)
		p.write(out, member.Value, column+utf8.RuneCountInString(member.Label), after)
	}
	p.put(out, end)
}

func (p PrettyPrinter) writeText(out *strings.Builder, text string, column, closing int) {
	outermost := column == 0
	if outermost {
		column, closing = 1, 1
	}
	literals := p.literals(text, pprintWidth-column, closing)
	bracketed := outermost && len(literals) > 1
	if bracketed {
		p.put(out, "(")
	}
	for i, literal := range literals {
		if i > 0 {
			p.put(out, "\n"+strings.Repeat(" ", column))
		}
		p.put(out, literal)
	}
	if bracketed {
		p.put(out, ")")
	}
}

// literals cuts text into adjacent string literals, at line ends and between words.
func (p PrettyPrinter) literals(text string, room, closing int) (literals []string) {
	remaining := len(text)
	for line := range Lines(text, true) {
		piece := ""
		for line != "" {
			afterWord := strings.TrimLeftFunc(strings.TrimLeftFunc(line, func(r rune) bool { return !IsSpace(r) }), IsSpace)
			word := line[:len(line)-len(afterWord)]
			line, remaining = afterWord, remaining-len(word)
			if remaining == 0 {
				room -= closing
			}
			if piece != "" && utf8.RuneCountInString(p.Repr(piece+word)) > room {
				literals, piece = append(literals, p.Repr(piece)), ""
			}
			piece += word
		}
		literals = append(literals, p.Repr(piece))
	}
	return literals
}
