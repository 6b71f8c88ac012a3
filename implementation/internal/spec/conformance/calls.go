package conformance

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A call is one line of a calls, runners or wheel section.
type call struct {
	comment  string // the blank and # lines above it
	function string
	rest     string // what follows the opening parenthesis
	want     string // JSON
}

const answerIndent = "    "

var callLine = regexp.MustCompile(`^(\w+\.\w+)\((.+)\n$`)

func parseCalls(text string) ([]call, error) {
	var calls []call
	comment := ""
	for line := range strings.Lines(text) {
		match := callLine.FindStringSubmatch(line)
		switch {
		case line == "\n" || line[0] == '#':
			comment += line
		case strings.HasPrefix(line, answerIndent) && len(calls) > 0:
			calls[len(calls)-1].want += line[len(answerIndent):]
		// The start of an expression is always evaluated, unless a condition follows it.
		case match != nil && !strings.Contains(line, " if "):
			calls = append(calls, call{comment: comment, function: match[1], rest: match[2]})
			comment = ""
		default:
			return nil, fmt.Errorf("%q is not an unconditional call", line)
		}
	}
	if len(calls) == 0 {
		return nil, errors.New("it holds no call")
	}
	return calls, nil
}

func (c call) String() string { return c.function + "(" + c.rest }

func formatCalls(calls []call) string {
	var text strings.Builder
	for _, c := range calls {
		text.WriteString(c.comment + c.String() + "\n")
		for line := range strings.Lines(c.want) {
			text.WriteString(answerIndent + line)
		}
	}
	return text.String()
}

// template returns an SLS file that makes a step's calls, and renders to the list of their answers.
func (s step) template() string {
	answers := make([]string, len(s.calls))
	for i, c := range s.calls {
		start := map[string]string{
			"calls": "salt['%s'](", "runners": "salt['saltutil.runner']('%s', ", "wheel": "salt['saltutil.wheel']('%s', ",
		}[s.kind]
		answers[i] = "{{ (" + fmt.Sprintf(start, c.function) + c.rest + ") | json(sort_keys=False) }}"
	}
	return "#!jinja|json\n[" + strings.Join(answers, ",\n") + "]\n"
}
