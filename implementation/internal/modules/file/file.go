// Package file inspects and changes files, directories and links.
package file

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
)

// Functions returns the file.* functions.
func Functions() []*execution.Func {
	return slices.Concat(inspecting(), naming(), owning(), arranging(), editing(), managing())
}

// local describes a function that needs nothing of the minion.
func local[A, R any](name, doc string, fn func(A) (R, error)) *execution.Func {
	return function.New(name, doc, func(_ context.Context, _ *execution.Env, a A) (R, error) { return fn(a) })
}

type pathArgs struct {
	Path fsops.Path `arg:"path,required"`
}

func (a pathArgs) path() string { return string(a.Path) }

// ofPath describes a function of one path that cannot fail.
func ofPath[R any](name, doc string, fn func(path string) R) *execution.Func {
	return local(name, doc, func(a pathArgs) (R, error) { return fn(a.path()), nil })
}

// mustBeAbsolute refuses a relative path with a message.
func mustBeAbsolute(path fsops.Path, message string) error {
	if !filepath.IsAbs(string(path)) {
		return function.BadArguments("%s", message)
	}
	return nil
}
