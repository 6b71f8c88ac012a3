package state

import (
	"context"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// slotPrefix starts an argument that is computed just before its state runs:
// __slot__:salt:function(arguments).key ~ suffix
const slotPrefix = "__slot__:salt:"

// fillSlots replaces, in place, the slots among the arguments.
func fillSlots(ctx context.Context, env *execution.Env, arguments *value.Map) (err error) {
	var fill func(v any) any
	fill = func(v any) any {
		switch v := v.(type) {
		case *value.Map:
			for _, key := range v.Keys() {
				v.Set(key, fill(v.At(key)))
			}
		case []any:
			for i := range v {
				v[i] = fill(v[i])
			}
		case string:
			if expression, ok := strings.CutPrefix(v, slotPrefix); ok && err == nil {
				var filled any
				if filled, err = evaluateSlot(ctx, env.WithOwnRetcode(), expression); err != nil {
					err = fmt.Errorf("The slot '%s' failed: %w", v, err)
				}
				return filled
			}
		}
		return v
	}
	fill(arguments)
	return err
}

func evaluateSlot(ctx context.Context, env *execution.Env, expression string) (any, error) {
	name, rest, _ := strings.Cut(expression, "(")
	args, rest, closed := parseSlotArguments(rest)
	if !closed {
		return nil, fmt.Errorf("expected function(arguments)")
	}
	answer, err := env.Call(ctx, strings.TrimSpace(name), args)
	path, suffix, _ := strings.Cut(rest, "~")
	if path = strings.TrimPrefix(strings.TrimSpace(path), "."); path != "" {
		answer, _ = pyval.Traverse(answer, path, ".")
	}
	if text, ok := answer.(string); ok {
		answer = text + strings.TrimSpace(suffix)
	}
	return answer, err
}

// parseSlotArguments reads "a, 'b c', key=d)" and returns what follows. Every argument is text,
// and blanks count only inside quotes.
func parseSlotArguments(text string) (args function.Args, rest string, closed bool) {
	var word strings.Builder
	var quote byte
	key, depth, quoted := "", 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (quote == 0 || text[i+1] == quote || text[i+1] == c):
			i++
			word.WriteByte(text[i])
		case c == quote:
			quote = 0
		case quote != 0:
			word.WriteByte(c)
		case c == '"' || c == '\'':
			quote, quoted = c, true
		case c == ' ':
		case depth == 0 && c == '=' && key == "":
			key = word.String()
			word.Reset()
		case depth == 0 && (c == ',' || c == ')'):
			if key != "" {
				args = args.With(key, word.String())
			} else if word.Len() > 0 || quoted {
				args.Positional = append(args.Positional, word.String())
			}
			if c == ')' {
				return args, text[i+1:], true
			}
			key, quoted = "", false
			word.Reset()
		default:
			depth += strings.Count("([{", string(c)) - strings.Count(")]}", string(c))
			word.WriteByte(c)
		}
	}
	return args, "", false
}
