// Package returner sends jobs, returns and events to where a site keeps them outside the master: PostgreSQL, or a Python
// returner of its own. Each goes through a queue on disk, so that no job waits for the store and an outage loses nothing.
package returner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/value"
)

// Kind says what a Record holds.
type Kind string

// The kinds of record.
const (
	Job    Kind = "job"
	Return Kind = "return"
	Event  Kind = "event"
)

// Record is one thing to store. It is also what a queue holds, as msgpack.
type Record struct {
	Kind Kind `salt:"kind"`
	// Name is a job's id or an event's tag.
	Name string `salt:"name"`
	// Packed is the msgpack of the job's request, of the return or of the event's data.
	Packed []byte `salt:"data"`
	// At is when the master had it, in Unix microseconds.
	At int64 `salt:"at"`
	// Minions are those that a job expects.
	Minions []string `salt:"minions,omitempty"`
	// Unpublished marks the return of a job that no master published, such as a scheduled one. It stands for the job too.
	Unpublished bool `salt:"unpublished,omitempty"`
	// Refusals counts the times that the store failed on this record while it took a later one.
	Refusals int `salt:"refusals,omitempty"`
}

func newRecord(kind Kind, name string, data *value.Map) (Record, error) {
	packed, err := value.Pack(data, value.Modern)
	return Record{Kind: kind, Name: name, Packed: packed, At: time.Now().UnixMicro()}, err
}

func (r Record) data() *value.Map {
	unpacked, _ := value.Unpack(r.Packed) // an event that is no map is stored without data
	if data, ok := unpacked.(*value.Map); ok {
		return data
	}
	return value.NewMap()
}

// Store is a returner. It is safe for concurrent use.
type Store interface {
	// Write stores records of one kind. err says that it took none and cannot for now. Otherwise failures is nil or has
	// an entry for each record. again says that some of them may have been stored before.
	Write(ctx context.Context, records []Record, again bool) (failures []error, err error)
	// Load returns a job's request, or nil. Returns maps its minions to what each sent.
	Load(ctx context.Context, jid string) (*value.Map, error)
	Returns(ctx context.Context, jid string) (*value.Map, error)
	// Jobs maps the id of every job to what describe makes of its request, or to the returner's own description.
	Jobs(ctx context.Context, describe func(jid string, load *value.Map) *value.Map) (*value.Map, error)
	// Expire removes what is older than keep_jobs_seconds.
	Expire(ctx context.Context) error
	Close()
}

// Python is a site's returner modules.
type Python interface {
	Has(ctx context.Context, function string) bool
	// Exists reports whether a module is there or only waits to be synced.
	Exists(ctx context.Context, module string) bool
	Call(ctx context.Context, function string, args function.Args) (any, error)
}

// ErrNotAvailable is wrapped by the error for a returner that is neither built in nor the site's own.
var ErrNotAvailable = errors.New("saltgo has only pgjsonb and a site's own Python returners")

// Open returns the returner of a name. It connects to nothing yet. As in Salt, a site's own hides a built-in one.
func Open(ctx context.Context, name string, cfg *config.Master, python Python) (Store, error) {
	switch {
	case slices.Contains(cfg.DisableReturners, name):
		return nil, fmt.Errorf("disable_returners names the returner %s", name)
	case python.Exists(ctx, name):
		return pythonStore{name, python}, nil
	case name != Postgres:
		return nil, fmt.Errorf("the returner %s is not available: %w", name, ErrNotAvailable)
	}
	connection, err := postgresSettings(func(option string) any { return cfg.Opts.At(option) }, nil)
	return &postgres{config: connection, master: cfg}, err
}
