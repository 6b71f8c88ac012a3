package subprocess

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// A jobEnvironment stands for a job's own process environment. Salt forks for each job, so what one sets goes with it.
type jobEnvironment struct {
	mu      sync.Mutex
	changes map[string]*string // nil for a variable that is unset
}

type environmentKey struct{}

// WithOwnEnvironment returns a context in which Setenv reaches only the programs run with it. It does not nest.
func WithOwnEnvironment(ctx context.Context) context.Context {
	if ctx.Value(environmentKey{}) != nil {
		return ctx
	}
	return context.WithValue(ctx, environmentKey{}, &jobEnvironment{})
}

// Setenv sets a variable, or with nil unsets it, for the job or else for the whole process.
func Setenv(ctx context.Context, name string, setting *string) error {
	if name == "" || strings.ContainsAny(name, "=\x00") {
		return fmt.Errorf("%q cannot be the name of an environment variable", name)
	}
	own, _ := ctx.Value(environmentKey{}).(*jobEnvironment)
	switch {
	case own == nil && setting == nil:
		return os.Unsetenv(name)
	case own == nil:
		return os.Setenv(name, *setting)
	}
	own.mu.Lock()
	defer own.mu.Unlock()
	if own.changes == nil {
		own.changes = map[string]*string{}
	}
	own.changes[name] = setting
	return nil
}

// Environ is os.Environ with the job's changes.
func Environ(ctx context.Context) []string {
	own, _ := ctx.Value(environmentKey{}).(*jobEnvironment)
	if own == nil {
		return os.Environ()
	}
	own.mu.Lock()
	defer own.mu.Unlock()
	pairs := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		_, changed := own.changes[name]
		return changed
	})
	for _, name := range slices.Sorted(maps.Keys(own.changes)) {
		if setting := own.changes[name]; setting != nil {
			pairs = append(pairs, name+"="+*setting)
		}
	}
	return pairs
}
