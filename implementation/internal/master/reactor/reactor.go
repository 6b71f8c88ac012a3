// Package reactor turns events into jobs: for each event whose tag matches the
// reactor option, it renders SLS files and carries out the reactions in them.
package reactor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// User is the user of the runner and wheel jobs that reactions start. Their
// events set off no further reactions.
const User = "Reactor"

// Actions carries out reactions.
type Actions interface {
	// Publish publishes a job, given as the load of the publish command. It waits for no return.
	Publish(ctx context.Context, job *value.Map) error
	// Call runs a function on the master. kind is "runner", "wheel" or "caller".
	Call(ctx context.Context, kind, name string, args function.Args) error
}

// Reactor is a set of rules. It is safe for concurrent use, and reads its SLS
// files afresh for each event.
type Reactor struct {
	renderer *render.Renderer
	// follower is set while the master leaves reacting to another.
	follower atomic.Bool

	// rules is replaced whole, so that readers can go on with what they have.
	mu    sync.RWMutex
	rules []rule
}

type rule struct {
	tag   string
	files []string
}

func newRule(tag, files any) rule {
	next := rule{tag: pyval.Str(tag)}
	for _, file := range pyval.AsList(files) {
		next.files = append(next.files, pyval.Str(file))
	}
	return next
}

func (r *Reactor) current() []rule {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.rules
}

// New reads the reactor option: a list of rules, or the path of a YAML file with one.
func New(option any, renderer *render.Renderer) (*Reactor, error) {
	if path, ok := option.(string); ok {
		text, err := os.ReadFile(path)
		if err == nil {
			option, err = yamldoc.Load(text, path)
		}
		if err != nil {
			return nil, fmt.Errorf("option reactor: %w", err)
		}
	}
	malformed := errors.New("option reactor must be a list that maps each tag to SLS files")
	entries, ok := option.([]any)
	if !ok && option != nil {
		return nil, malformed
	}
	r := &Reactor{renderer: renderer}
	for _, entry := range entries {
		tags, ok := entry.(*value.Map)
		if !ok {
			return nil, malformed
		}
		for tag, files := range tags.All() {
			r.rules = append(r.rules, newRule(tag, files))
		}
	}
	return r, nil
}

// Matches reports whether any rule applies to a tag.
func (r *Reactor) Matches(tag string) bool {
	return !r.follower.Load() && slices.ContainsFunc(r.current(), func(rule rule) bool { return pyval.Fnmatch(tag, rule.tag) })
}

// React carries out an event's reactions in order. One that fails is logged and stops no other.
func (r *Reactor) React(ctx context.Context, event eventbus.Event, actions Actions) {
	// Minions choose the data, so nothing in it may bring the master down.
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("A reaction failed", "tag", event.Tag, "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	if event.Data.At("user") == User {
		return
	}
	declarations := value.NewMap()
	for _, rule := range r.current() {
		if !pyval.Fnmatch(event.Tag, rule.tag) {
			continue
		}
		for _, pattern := range rule.files {
			if err := r.render(ctx, pattern, event, declarations); err != nil {
				slog.Error("Cannot render a reaction", "tag", event.Tag, "sls", pattern, "error", err)
			}
		}
	}
	reactions, err := compile(declarations)
	if err != nil {
		slog.Error("Skipping a malformed reaction", "tag", event.Tag, "error", err)
	}
	for _, reaction := range reactions {
		if err := reaction.run(ctx, actions); err != nil && ctx.Err() == nil {
			slog.Error("A reaction failed", "tag", event.Tag, "id", reaction.id, "error", err)
		}
	}
}

func (r *Reactor) render(ctx context.Context, pattern string, event eventbus.Event, into *value.Map) error {
	sources, err := r.read(ctx, pattern)
	for _, source := range sources {
		source.Vars = value.NewMap("tag", event.Tag, "data", event.Data.Clone())
		rendered, renderErr := r.renderer.Data(ctx, source)
		declarations, ok := rendered.(*value.Map)
		if renderErr == nil && !ok && rendered != nil {
			renderErr = fmt.Errorf("%s%s does not render to a mapping", source.Path, source.LocalPath)
		}
		err = errors.Join(err, renderErr)
		for id, declaration := range declarations.All() {
			into.Set(id, declaration)
		}
	}
	return err
}

// read returns the file at a salt:// URL, or the local files that a glob names.
func (r *Reactor) read(ctx context.Context, pattern string) (sources []render.Source, err error) {
	if strings.HasPrefix(pattern, fileclient.Scheme) {
		var source render.Source
		if source.Path, source.Saltenv, err = fileclient.ParseURL(pattern, "base"); err == nil {
			source.Content, err = r.renderer.Loader.Load(ctx, source.Path, source.Saltenv)
		}
		return []render.Source{source}, err
	}
	paths, err := filepath.Glob(pattern)
	if err == nil && len(paths) == 0 {
		err = errors.New("there is no such file")
	}
	for _, path := range paths {
		content, readErr := os.ReadFile(path)
		sources, err = append(sources, render.Source{LocalPath: path, Content: content, Saltenv: "base"}), errors.Join(err, readErr)
	}
	return sources, err
}
