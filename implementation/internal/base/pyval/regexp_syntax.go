package pyval

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// translator rewrites a Python pattern in the .NET syntax of regexp2.
// Named groups become plain ones, because .NET numbers them last and Python numbers them in place.
type translator struct {
	rest   string
	flags  Flags
	out    []byte
	groups int
	names  map[string]int
}

func (t *translator) run() error {
	for t.rest != "" {
		c := t.rest[0]
		t.rest = t.rest[1:]
		var err error
		switch {
		case c == '\\':
			err = t.escape()
		case c == '[':
			err = t.set()
		case c == '(':
			err = t.group()
		case c == '{' && strings.HasPrefix(t.rest, ",") && strings.HasPrefix(strings.TrimLeft(t.rest[1:], digits), "}"):
			t.out = append(t.out, "{0"...)
		case t.flags&Verbose != 0 && c == '#':
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case t.flags&Verbose != 0 && strings.IndexByte(" \t\n\r\f\v", c) >= 0:
		default:
			t.out = append(t.out, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const digits = "0123456789"

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func (t *translator) escape() error {
	if t.rest == "" {
		return errors.New("bad escape (end of pattern)")
	}
	c := t.rest[0]
	t.rest = t.rest[1:]
	switch {
	case c == 'Z':
		t.out = append(t.out, `\z`...)
	case c == 'U' && len(t.rest) >= 8:
		code, err := strconv.ParseUint(t.rest[:8], 16, 31)
		if err != nil {
			return errors.New(`bad escape \U`)
		}
		t.out, t.rest = append(t.out, EscapeRegexp(string(rune(code)))...), t.rest[8:]
	case c == '_' || c == '<' || c == '\'' || c >= utf8.RuneSelf:
		t.out = append(t.out, c)
	case isLetter(c) && strings.IndexByte("AbBdDsSwWafnrtvxu", c) < 0:
		return fmt.Errorf(`bad escape \%c`, c)
	default:
		t.out = append(t.out, '\\', c)
	}
	return nil
}

func (t *translator) set() error {
	t.out = append(t.out, '[')
	if rest, ok := strings.CutPrefix(t.rest, "^"); ok {
		t.out, t.rest = append(t.out, '^'), rest
	}
	for first := true; t.rest != ""; first = false {
		c := t.rest[0]
		t.rest = t.rest[1:]
		switch {
		case c == ']' && !first:
			t.out = append(t.out, c)
			return nil
		case c == '[' || c == ']':
			t.out = append(t.out, '\\', c)
		case c == '\\':
			if err := t.escape(); err != nil {
				return err
			}
		default:
			t.out = append(t.out, c)
		}
	}
	return errors.New("unterminated character set")
}

func (t *translator) group() error {
	switch {
	case strings.HasPrefix(t.rest, "?P<"):
		name, rest, ok := strings.Cut(t.rest[3:], ">")
		if _, taken := t.names[name]; !ok || name == "" || taken {
			return fmt.Errorf("bad group name %s", Repr(name))
		}
		if t.names == nil {
			t.names = map[string]int{}
		}
		t.groups++
		t.names[name] = t.groups
		t.out, t.rest = append(t.out, '('), rest
	case strings.HasPrefix(t.rest, "?P="):
		name, rest, _ := strings.Cut(t.rest[3:], ")")
		if t.names[name] == 0 {
			return fmt.Errorf("unknown group name %s", Repr(name))
		}
		t.out, t.rest = fmt.Appendf(t.out, `(?:\%d)`, t.names[name]), rest
	case strings.HasPrefix(t.rest, "?("):
		name, rest, _ := strings.Cut(t.rest[2:], ")")
		if number := t.names[name]; number > 0 {
			name = strconv.Itoa(number)
		}
		t.out, t.rest = fmt.Appendf(t.out, "(?(%s)", name), rest
	case strings.HasPrefix(t.rest, "?#"):
		_, t.rest, _ = strings.Cut(t.rest, ")")
	case strings.HasPrefix(t.rest, "?"):
		if !t.globalFlags() {
			t.out = append(t.out, '(')
		}
	default:
		t.groups++
		t.out = append(t.out, '(')
	}
	return nil
}

// globalFlags consumes a group such as (?im), which in Python applies to the whole pattern.
func (t *translator) globalFlags() bool {
	letters, rest, closed := strings.Cut(t.rest[1:], ")")
	if !closed || letters == "" || strings.Trim(letters, "aiLmsux") != "" {
		return false
	}
	for _, letter := range letters {
		t.flags |= map[rune]Flags{'i': IgnoreCase, 'm': Multiline, 's': DotAll, 'x': Verbose}[letter]
	}
	t.rest = rest
	return true
}

// Expand fills in a replacement such as `\1-\g<name>\n`, as Python's Match.expand does.
func (m *Match) Expand(replacement string) (string, error) {
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(replacement, `\`)
		out.WriteString(plain)
		if !found {
			return out.String(), nil
		}
		text, size, err := m.expandEscape(rest)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
		replacement = rest[size:]
	}
}

// expandEscape reads what follows a backslash, and returns its text and how many bytes it took.
func (m *Match) expandEscape(s string) (string, int, error) {
	if s == "" {
		return "", 0, errors.New("bad escape (end of pattern)")
	}
	octal := min(3, len(s)-len(strings.TrimLeft(s, "01234567")))
	size, name := 0, ""
	switch c := s[0]; {
	case c == '0' || octal == 3:
		code, _ := strconv.ParseUint(s[:octal], 8, 16)
		return string(rune(code)), octal, nil
	case c >= '1' && c <= '9':
		size = min(2, len(s)-len(strings.TrimLeft(s, digits)))
		name = s[:size]
	case strings.HasPrefix(s, "g<") && strings.Contains(s, ">"):
		size = strings.IndexByte(s, '>') + 1
		name = s[2 : size-1]
	case strings.IndexByte(`abfnrtv\`, c) >= 0:
		return string("\a\b\f\n\r\t\v\\"[strings.IndexByte(`abfnrtv\`, c)]), 1, nil
	case isLetter(c):
		return "", 0, fmt.Errorf(`bad escape \%c`, c)
	default:
		return `\`, 0, nil
	}
	number, named := m.names[name]
	if !named {
		var err error
		if number, err = strconv.Atoi(name); err != nil || number < 0 || number >= len(m.Groups) {
			return "", 0, fmt.Errorf("invalid group reference %s", name)
		}
	}
	text, _ := m.Groups[number].(string)
	return text, size, nil
}
