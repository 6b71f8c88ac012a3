package pattern

import (
	"encoding/json"
	"fmt"
	"strings"
)

const (
	// longestShown is the size up to which a value is shown whole inside a sentence.
	longestShown = 200
	keysShown    = 6
)

// Traceback starts one of Python's.
const Traceback = "Traceback (most recent call last)"

// Path leads into a value by keys and list positions. It is written with colons, as Salt writes pillar keys.
type Path []string

func (p Path) String() string { return strings.Join(p, ":") }

// Finding is a place in a value, and what is wrong there.
type Finding struct {
	Path Path
	Got  any
	// Absent is set if there is no value at the path.
	Absent  bool
	Problem string
}

func (f *Finding) below(key string) *Finding {
	f.Path = append(Path{key}, f.Path...)
	return f
}

// String reads on from "gave". If the value is too large for the sentence, it follows whole on further lines.
func (f *Finding) String() string {
	text := Show(f.Got)
	if f.Absent {
		text = "nothing"
	}
	if len(f.Path) > 0 {
		text += " at " + f.Path.String()
	}
	if f.Problem != "" {
		text += ", " + f.Problem
	}
	if len(encode(f.Got, "")) > longestShown {
		text += "\n" + Whole(f.Got)
	}
	return text
}

// Show writes a decoded value for a sentence. A large one is described, and of long text one line is kept: the
// first, or the last of a traceback, which names the error.
func Show(v any) string {
	short := encode(v, "")
	if len(short) <= longestShown {
		return short
	}
	switch v := v.(type) {
	case map[string]any:
		keys := sortedKeys(v)
		if more := len(keys) - keysShown; more > 0 {
			keys = append(keys[:keysShown], fmt.Sprintf("%d more", more))
		}
		return "a mapping of " + strings.Join(keys, ", ")
	case []any:
		if len(v) == 1 {
			return "[" + Show(v[0]) + "]"
		}
		return fmt.Sprintf("a list of %d items", len(v))
	case string:
		lines := strings.Split(strings.TrimSpace(v), "\n")
		telling, where := encode(lines[0], ""), "starts with"
		if strings.Contains(v, Traceback) {
			telling, where = encode(lines[len(lines)-1], ""), "ends in"
		}
		if len(telling) > 2*longestShown {
			return fmt.Sprintf("text of %d bytes", len(v))
		} else if len(lines) > 1 {
			return "text that " + where + " " + telling
		}
		return telling
	}
	return short
}

// Whole writes a decoded value on as many lines as it takes. Text, and a list of texts, stays as it is.
func Whole(v any) string {
	if text, ok := v.(string); ok {
		return strings.TrimSpace(text)
	}
	items, _ := v.([]any)
	var texts []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, strings.TrimSpace(text))
		}
	}
	if len(items) > 0 && len(texts) == len(items) {
		return strings.Join(texts, "\n")
	}
	return encode(v, "  ")
}

func encode(v any, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(v) // It came from JSON.
	return strings.TrimSpace(text.String())
}
