package execution

import (
	"cmp"
	"context"
	"maps"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/value"
)

// Edits holds what templates have changed in grains, pillar and options, which are themselves shared between jobs
// and stay as they are. The zero value has none. It is safe for concurrent use.
type Edits struct{ latest atomic.Pointer[edited] }

type edited struct {
	versions map[*value.Map]*value.Map // by their originals
	options  *value.Map
}

// Of returns the latest version of a map.
func (e *Edits) Of(original *value.Map) *value.Map {
	if now := e.latest.Load(); now != nil {
		return cmp.Or(now.versions[original], original)
	}
	return original
}

// Options returns the options that were changed, or nil.
func (e *Edits) Options() *value.Map {
	if now := e.latest.Load(); now != nil {
		return now.options
	}
	return nil
}

// Record notes new versions of some originals, and more changed options.
func (e *Edits) Record(versions map[*value.Map]*value.Map, options *value.Map) {
	next := &edited{versions: map[*value.Map]*value.Map{}, options: overlay(e.Options(), options)}
	if now := e.latest.Load(); now != nil {
		maps.Copy(next.versions, now.versions)
	}
	maps.Copy(next.versions, versions)
	e.latest.Store(next)
}

type borrowingKey struct{}

// Borrowing marks a call whose caller keeps to itself any change to the result, so that it needs no copy.
func Borrowing(ctx context.Context) context.Context {
	return context.WithValue(ctx, borrowingKey{}, true)
}

// Lend returns a part of grains, pillar or options: itself to a caller that is Borrowing, and otherwise a copy.
func Lend[T any](ctx context.Context, part T) T {
	if ctx.Value(borrowingKey{}) != nil {
		return part
	}
	copied, _ := value.Clone(part).(T)
	return copied
}
