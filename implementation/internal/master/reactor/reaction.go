package reactor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// reaction is one declaration, such as local.test.ping with its settings.
type reaction struct {
	id, kind, function string
	settings           *value.Map
	order              float64
}

// compile returns the sound reactions in order, and the faults of the others.
func compile(declarations *value.Map) ([]reaction, error) {
	var reactions []reaction
	var problems []error
	for id, body := range declarations.All() {
		calls, ok := body.(*value.Map)
		if !ok {
			calls = value.NewMap(pyval.Str(body), nil)
		}
		for name, items := range calls.All() {
			next, err := parse(pyval.Str(id), pyval.Str(name), pyval.AsList(items))
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", next.id, err))
				continue
			}
			reactions = append(reactions, next)
		}
	}
	slices.SortStableFunc(reactions, func(a, b reaction) int { return cmp.Compare(a.order, b.order) })
	return reactions, errors.Join(problems...)
}

func parse(id, name string, items []any) (reaction, error) {
	r := reaction{id: id, settings: value.NewMap(), order: math.MaxInt32}
	r.kind, r.function, _ = strings.Cut(name, ".")
	for _, item := range items {
		if entries, ok := item.(*value.Map); ok {
			for key, setting := range entries.All() {
				r.settings.Set(key, setting)
			}
		} else if r.function == "" {
			r.function = pyval.Str(item)
		}
	}
	switch order := r.take("order"); order {
	case "first":
		r.order = math.Inf(-1)
	case "last":
		r.order = math.Inf(1)
	default:
		if position, ok := order.(int64); ok {
			r.order = float64(position)
		}
	}
	if r.kind == "cmd" { // the older name
		r.kind = "local"
	}
	switch {
	case !slices.Contains([]string{"local", "runner", "wheel", "caller"}, r.kind):
		return r, fmt.Errorf("reactions of type %q are not available; there are local, runner, wheel and caller", r.kind)
	case r.function == "":
		return r, errors.New("it names no function")
	case r.kind == "local" && !r.settings.Has("tgt"):
		return r, errors.New("a local reaction needs tgt")
	}
	return r, nil
}

func (r reaction) take(name string) any {
	setting := r.settings.At(name)
	r.settings.Delete(name)
	return setting
}

// arguments takes args or, failing that, the older arg and kwarg.
func (r reaction) arguments() function.Args {
	positional, keywords, unified := pyval.AsList(r.take("arg")), pyval.AsList(r.take("kwarg")), r.take("args")
	if unified != nil {
		positional, keywords = nil, pyval.AsList(unified)
	}
	args := function.FromWire(positional)
	for _, item := range keywords {
		entries, ok := item.(*value.Map)
		if !ok {
			args.Positional = append(args.Positional, item)
		}
		for name, setting := range entries.All() {
			args.Keywords.Set(name, setting)
		}
	}
	return args
}

func (r reaction) run(ctx context.Context, actions Actions) error {
	args := r.arguments()
	if r.kind != "local" {
		// In the older form, any other setting is a keyword argument.
		for name, setting := range r.settings.All() {
			args.Keywords.Set(name, setting)
		}
		return actions.Call(ctx, r.kind, r.function, args)
	}
	tgtType := r.take("expr_form")
	if r.settings.Has("tgt_type") {
		tgtType = r.take("tgt_type")
	}
	return actions.Publish(ctx, value.NewMap("cmd", "publish", "fun", r.function, "arg", args.Wire(),
		"tgt", r.take("tgt"), "tgt_type", tgtType, "ret", r.take("ret"), "kwargs", r.settings))
}
