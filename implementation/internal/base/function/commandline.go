package function

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/value"
)

// jidLength is the number of digits in a job id.
const jidLength = 20

// ParseCommandLine reads the words after a function's name as Salt does: name=value is a keyword,
// and each value is read by ParseValue. Keywords named in noParse stay text.
func ParseCommandLine(words []string, noParse ...string) Args {
	items := make([]any, len(words))
	for i, word := range words {
		items[i] = word
	}
	return ParseInput(items, noParse...)
}

// ParseInput is ParseCommandLine for a list that may also hold parsed values and __kwarg__ maps.
func ParseInput(items []any, noParse ...string) Args {
	return parse(items, noParse, ParseValue)
}

// FromJob splits the argument list of a job as a minion does. It differs from FromWire in taking
// strings of the form name=value as keywords, which is how many API clients send them.
func FromJob(list []any) Args {
	return parse(list, nil, func(word string) any { return word })
}

func parse(items []any, noParse []string, positional func(string) any) Args {
	args := Args{Keywords: value.NewMap()}
	for _, item := range items {
		word, isText := item.(string)
		name, text, isKeyword := cutKeyword(word)
		switch {
		case !isText:
			args.addValue(item)
		case !isKeyword:
			args.Positional = append(args.Positional, positional(word))
		case slices.Contains(noParse, name):
			args.Keywords.Set(name, text)
		default:
			args.Keywords.Set(name, ParseValue(text))
		}
	}
	return args
}

// cutKeyword recognises name=value on one line, where name starts as an identifier does.
func cutKeyword(word string) (name, text string, ok bool) {
	name, text, ok = strings.Cut(word, "=")
	text = strings.TrimSuffix(text, "\n")
	if !ok || name == "" || strings.HasPrefix(text, "=") || strings.Contains(text, "\n") {
		return "", "", false
	}
	for i, r := range name {
		inner := unicode.IsDigit(r) || r == '.' || r == '-'
		if allowed := unicode.IsLetter(r) || r == '_' || i > 0 && inner; !allowed {
			return "", "", false
		}
	}
	return name, text, true
}

// ParseValue reads one command-line word as YAML, but keeps it as text wherever YAML would lose
// some of it: comments, white space, block collections, job ids and anything malformed.
func ParseValue(word string) any {
	trimmed := strings.TrimSpace(word)
	digits := strings.Trim(trimmed, "0123456789_") == ""
	switch {
	case word == "None":
		return nil
	case slices.Contains([]string{"", "---", "...", "|", "!"}, trimmed), strings.ContainsAny(word, "\t\r\n"):
		return word
	case digits && strings.Contains(word, "_"):
		return word
	case digits && len(word) >= jidLength:
		if _, err := strconv.ParseInt(word, 10, 64); err != nil {
			return word
		}
	}
	parsed, err := yamldoc.LoadInProportion([]byte(word), "argument")
	if err != nil {
		return word
	}
	keep := true
	switch parsed.(type) {
	case nil, string:
		keep = !strings.Contains(word, "#")
	case *value.Map:
		keep = strings.HasPrefix(word, "{")
	case []any:
		keep = strings.HasPrefix(word, "[")
	case bool, int64, uint64, float64:
	default:
		keep = false
	}
	if !keep {
		return word
	}
	return parsed
}
