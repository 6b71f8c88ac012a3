package render

import (
	"cmp"
	"context"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/value"
)

// Salt's templates change grains, pillar and options in place, and formulas count on it. There are two such sets of
// data in a run. One is the variables of SLS files. The other is what pillar.get and its kin return, which states and
// the variables of file templates see too.

// A Lender is Functions whose lookups hand out the job's own data.
type Lender interface {
	// Job returns the job in which the functions run, or nil.
	Job() *execution.Env
}

// A sharedData is one render's view of one set.
type sharedData struct {
	heap    object.Heap
	edits   *execution.Edits
	ordered bool // whether the pillar is held in OrderedDicts
	// originals returns grains and pillar without the edits.
	originals func() (grains, pillar *value.Map)
	options   func() *value.Map
	opts      *value.Map // as last handed to the heap
}

func (s *session) newVariables() *sharedData {
	grains, pillar := cmp.Or(s.Grains, value.NewMap()), cmp.Or(s.Pillar, value.NewMap())
	d := &sharedData{edits: cmp.Or(s.Edits, &execution.Edits{}), ordered: s.pillarKeepsOrder()}
	d.originals = func() (*value.Map, *value.Map) { return grains, pillar }
	d.options = func() *value.Map {
		opts := value.NewMap()
		if s.Options != nil {
			pyval.MergeInto(opts, s.Options.Opts(), "overwrite", false)
		}
		return pyval.MergeInto(opts, d.edits.Options(), "overwrite", false)
	}
	return d
}

type lentKey struct{}

// lent returns the data of the functions, or nil if they hand out copies.
func (s *session) lent() *sharedData {
	if lender, ok := s.Functions.(Lender); ok && s.borrowed == nil {
		if env := lender.Job(); env != nil {
			s.borrowed = &sharedData{edits: env.Edits(), ordered: s.pillarKeepsOrder(), options: env.Opts}
			s.borrowed.originals = func() (*value.Map, *value.Map) { return env.OriginalGrains(), env.OriginalPillar() }
		}
	}
	return s.borrowed
}

// variables returns the data behind the variables grains, pillar and opts.
func (s *session) variables() *sharedData {
	if s.own == nil && s.isFileTemplate {
		s.own = s.lent()
	}
	if s.own == nil {
		s.own = s.newVariables()
	}
	return s.own
}

func (d *sharedData) current() (grains, pillar *value.Map) {
	grains, pillar = d.originals()
	return d.edits.Of(grains), d.edits.Of(pillar)
}

func (d *sharedData) variable(name string) any {
	grains, pillar := d.current()
	dict := d.heap.From(pillar, d.ordered)
	switch name {
	case "grains":
		return d.heap.From(grains, false)
	case "opts":
		return d.heap.From(d.allOptions(), false)
	}
	return dict
}

func (d *sharedData) allOptions() *value.Map {
	if d.opts == nil {
		d.opts = d.options()
		if grains, pillar := d.current(); d.opts.Has("grains") {
			d.opts.Set("grains", grains)
			d.opts.Set("pillar", pillar)
		}
	}
	return d.opts
}

// publish shows functions and later renders what this one has changed.
func (d *sharedData) publish() {
	if d != nil && d.heap.Changed() {
		d.snapshot()
	}
}

func (d *sharedData) snapshot() {
	grains, pillar := d.current()
	d.heap.From(pillar, d.ordered)
	before := d.allOptions()
	now := d.heap.Snapshot(grains, pillar, before)
	options := value.NewMap()
	for name, option := range now[2].All() {
		_, isMap := option.(*value.Map)
		_, isList := option.([]any)
		// The heap now knows a collection only by its snapshot, be it changed or not.
		if name != "grains" && name != "pillar" && (isMap || isList || !before.Has(name) || !pyval.Equal(before.At(name), option)) {
			options.Set(name, option)
		}
	}
	d.opts = now[2]
	grains, pillar = d.originals()
	d.edits.Record(map[*value.Map]*value.Map{grains: now[0], pillar: now[1]}, options)
}

// finish publishes at the end of a render, where nothing recovers for it.
func (s *session) finish() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			failure, ok := cause.(*object.Error)
			if !ok {
				panic(cause)
			}
			err = fmt.Errorf("%s: what it put into grains, pillar or opts cannot be kept: %w", s.src.name(), failure.Err)
		}
	}()
	s.borrowed.publish()
	if s.Edits != nil {
		s.own.publish()
	}
	return nil
}

// lends reports whether a function returns parts of grains, pillar or options.
func lends(name string) bool {
	switch name {
	case "pillar.get", "pillar.fetch", "pillar.item", "pillar.raw", "grains.get", "grains.fetch", "grains.item", "grains.items",
		"config.get", "config.option":
		return true
	}
	return false
}

// invoke calls a function with the template's changes in place.
func (s *session) invoke(name string, args function.Args, bridge *object.Bridge, c *object.Call) (result any, err error) {
	s.borrowed.publish()
	ctx := s.ctx
	switch {
	case name == "slsutil.renderer" && s.lent() != nil: // its template runs on this goroutine
		ctx = context.WithValue(ctx, lentKey{}, s.borrowed)
	case lends(name) && s.lent() != nil:
		ctx, bridge.Lender = execution.Borrowing(ctx), &s.borrowed.heap
	}
	call := func() { result, err = s.Functions.Call(ctx, name, args) }
	c.Engine.Outside(call)
	// An empty list off the wire has no identity, so appending to it would be lost. A snapshot gives it one.
	if list, ok := result.([]any); ok && cap(list) == 0 && bridge.Lender != nil {
		s.borrowed.snapshot()
		c.Engine.Outside(call)
	}
	return result, err
}
