package textedit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// Flags is a flags argument: a number, or names from Python's re module.
type Flags pyval.Flags

// Bind implements function.Binder.
func (f *Flags) Bind(v any) error {
	if number, ok := v.(int64); ok {
		*f = Flags(number)
		return nil
	}
	var names []string
	if err := function.Convert(v, &names); err != nil {
		return err
	}
	for _, name := range names {
		switch strings.ToUpper(name) {
		case "I", "IGNORECASE":
			*f |= Flags(pyval.IgnoreCase)
		case "M", "MULTILINE":
			*f |= Flags(pyval.Multiline)
		case "S", "DOTALL":
			*f |= Flags(pyval.DotAll)
		case "X", "VERBOSE":
			*f |= Flags(pyval.Verbose)
		case "A", "ASCII", "U", "UNICODE", "L", "LOCALE":
		default:
			return fmt.Errorf("Invalid re flag given: %s", name)
		}
	}
	return nil
}

// Search reports whether a Python regular expression matches anywhere in the bytes of text.
func Search(text, pattern string, flags pyval.Flags) (bool, error) {
	compiled, err := bytePattern(pattern, flags)
	if err != nil {
		return false, err
	}
	match, err := compiled.Search(spread(text))
	return match != nil, err
}

// Replacement is the arguments of file.replace that decide the new text.
type Replacement struct {
	Pattern           string  `arg:"pattern,required"`
	Repl              string  `arg:"repl,required"`
	Count             int     `arg:"count" default:"0"`
	Flags             Flags   `arg:"flags" default:"8"`
	BufferSize        any     `arg:"bufsize" default:"1"` // files are always read whole
	AppendIfNotFound  bool    `arg:"append_if_not_found"`
	PrependIfNotFound bool    `arg:"prepend_if_not_found"`
	NotFoundContent   *string `arg:"not_found_content"`
	BackslashLiteral  bool    `arg:"backslash_literal,keyword"`
	Encoding          string  `arg:"encoding,keyword"`
}

// compile gives the pattern for characters if the file has an encoding, and else for bytes, with the way to the text that
// it matches and back.
func (r Replacement) compile() (pattern *pyval.Pattern, to, back func(string) string, err error) {
	if r.Encoding == "" {
		pattern, err = bytePattern(r.Pattern, pyval.Flags(r.Flags))
		return pattern, spread, gather, err
	}
	same := func(text string) string { return text }
	pattern, err = pyval.Regexp(r.Pattern, pyval.Flags(r.Flags))
	return pattern, same, same, err
}

// Finds reports whether there is anything to replace.
func (r Replacement) Finds(text string) (bool, error) {
	pattern, to, _, err := r.compile()
	if err != nil {
		return false, err
	}
	match, err := pattern.Search(to(text))
	return match != nil, err
}

// Apply returns text with the replacement made.
func (r Replacement) Apply(text string) (string, error) {
	if r.AppendIfNotFound && r.PrependIfNotFound {
		return "", function.BadArguments("Only one of append and prepend_if_not_found is permitted")
	}
	pattern, to, back, err := r.compile()
	if err != nil {
		return "", err
	}
	repl := r.Repl
	if r.BackslashLiteral {
		repl = strings.ReplaceAll(repl, `\`, `\\`)
	}
	edited, matches, err := pattern.Sub(to(text), to(repl), r.Count)
	if err != nil || matches > 0 || !r.AppendIfNotFound && !r.PrependIfNotFound {
		return back(edited), err
	}
	addition := *cmp.Or(r.NotFoundContent, &r.Repl)
	present, err := Search(text, "^"+pyval.EscapeRegexp(addition)+`($|(?=\r\n))`, pyval.Flags(r.Flags)|pyval.Multiline)
	switch {
	case err != nil || present:
		return text, err
	case r.PrependIfNotFound:
		return addition + "\n" + text, nil
	}
	return Terminate(text, "\n") + addition + "\n", nil
}

// HasLines reports whether text holds the lines of chunk, whatever the white space around their words.
func HasLines(text, chunk string) (bool, error) {
	words := strings.Fields(chunk)
	for i, word := range words {
		words[i] = pyval.EscapeRegexp(word)
	}
	return Search(text, `^[^\S\n]*`+strings.Join(words, `\s*`)+`[^\S\n]*$`, pyval.Multiline)
}

// Commenting is the arguments of file.comment and file.uncomment.
type Commenting struct {
	Regex string `arg:"regex,required"`
	Char  string `arg:"char" default:"#"`
}

// Comment puts the comment mark before each line that starts with a match.
func (c Commenting) Comment(text string) (string, error) {
	return mapLines(text, c.Regex, func(line string) string { return c.Char + line })
}

// Uncomment takes the comment mark off each line that goes on with a match.
func (c Commenting) Uncomment(text string) (string, error) {
	pattern := pyval.EscapeRegexp(c.Char) + `\s*(?:` + strings.TrimLeft(c.Regex, "^") + ")"
	return mapLines(text, pattern, func(line string) string { return strings.TrimLeft(line, c.Char) })
}

func mapLines(text, pattern string, edit func(line string) string) (string, error) {
	compiled, err := pyval.Regexp(pattern, 0)
	if err != nil {
		return "", err
	}
	lines := Lines(text)
	for i, line := range lines {
		if compiled.Matches(line) {
			lines[i] = edit(line)
		}
	}
	return strings.Join(lines, ""), nil
}
