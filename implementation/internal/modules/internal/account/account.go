// Package account holds what the user, group and shadow modules share.
package account

import (
	"context"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/value"
)

// NameArgs names a user or a group.
type NameArgs struct {
	Name string `arg:"name,required"`
}

// Describe describes a function that reports on one account.
func Describe(name, doc string, fn func(name string) any) *execution.Func {
	return function.New(name, doc, func(_ context.Context, _ *execution.Env, a NameArgs) (any, error) { return fn(a.Name), nil })
}

// ListAll describes a function that reports on every account.
func ListAll(name, doc string, fn func() any) *execution.Func {
	return function.New(name, doc, func(context.Context, *execution.Env, struct {
		Refresh bool `arg:"refresh"` // nothing is cached
	}) (any, error) {
		return fn(), nil
	})
}

// Change describes a function that answers True, or fails with what the tool said.
func Change[A any](name, doc string, fn func(context.Context, A) error) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, _ *execution.Env, a A) (bool, error) { return true, fn(ctx, a) })
}

// OrEmpty returns an entry, or {} if there is none.
func OrEmpty[T any](entry T, found bool) any {
	if !found {
		return value.NewMap()
	}
	return entry
}

// MapAll converts each entry.
func MapAll[T, R any](entries []T, convert func(T) R) []R {
	converted := make([]R, len(entries))
	for i, entry := range entries {
		converted[i] = convert(entry)
	}
	return converted
}

// Modify runs usermod on a user.
func Modify(ctx context.Context, name string, options ...string) error {
	_, err := systool.Run(ctx, slices.Concat([]string{"usermod"}, options, []string{"--", name})...)
	return err
}

// SettingArgs takes a user and one setting, by position or under any keyword, since each function names it differently.
type SettingArgs struct {
	NameArgs
	Positional []string   `arg:"*value"`
	Keywords   *value.Map `arg:"**kwargs"`
}

// Setting returns the one setting.
func (a SettingArgs) Setting() (text string, err error) {
	values := value.From(a.Positional).([]any)
	for key, v := range a.Keywords.All() {
		if name, _ := key.(string); name == "root" {
			return "", function.ArgumentNotAvailable(name)
		} else if !strings.HasPrefix(name, "__") {
			values = append(values, v)
		}
	}
	if len(values) != 1 {
		return "", function.BadArguments("expected a name and one value, got %d values", len(values))
	}
	err = function.Convert(values[0], &text)
	return text, err
}
