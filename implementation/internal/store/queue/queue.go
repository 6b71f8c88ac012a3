// Package queue keeps the named queues of the queue runner where Salt's back ends sqlite and pgjsonb do, so that a
// site's waiting items carry over.
package queue

import (
	"context"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
)

// Backend holds queues. An item is text, or for insert_runner a mapping.
type Backend interface {
	Queues(ctx context.Context) ([]any, error)
	// Insert returns True, or Salt's words for an item that is there already.
	Insert(ctx context.Context, queue string, items []any, several bool) (any, error)
	Delete(ctx context.Context, queue string, items []any) error
	Items(ctx context.Context, queue string) ([]any, error)
	// Pop removes and returns the oldest items, or with a negative count all. No two callers get the same one.
	Pop(ctx context.Context, queue string, count int) ([]any, error)
}

// Open returns the back end of a name.
func Open(cfg *config.Master, name string) (Backend, error) {
	switch name {
	case "sqlite":
		return sqlite{cfg.SQLiteQueueDir}, nil
	case "pgjsonb":
		return postgres{cfg.Opts}, nil
	}
	return nil, function.BadArguments(`The queue back end "%s" is not available; there are sqlite and pgjsonb`, name)
}

// CheckName refuses a name that could not be a table's in Salt, where it stands in SQL unquoted, and in a path.
func CheckName(name string) error {
	if name == "" || len(name) > 63 || strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return function.BadArguments("a queue's name is up to 63 letters, digits and underscores, not %q", name)
	}
	return nil
}
