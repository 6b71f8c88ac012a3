// Package pillar learns the values of the pillar that a site compiles, from outside and without asking for any:
// from what virtual minions are sent, from the masters' minion data caches, and from the jobs on their event buses.
package pillar

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// mostBytes bounds the values that are kept, since a pillar may be random and a run may last for days.
	mostBytes = 32 << 20
	// bytesPerValue is what keeping one costs beyond its text.
	bytesPerValue = 32
)

// Findings are what is known of a site's pillar.
type Findings struct {
	// Values were compiled, and Given were passed to a job as its pillar argument.
	Values, Given []string
	// Cached lists the minions whose pillar was found in a master's cache, and Stored the values that were there.
	Cached, Stored []string
	// Overridden is set if a job had a pillar argument, and CachesAll if the master's cache is of the kind that
	// holds such a job's pillar without that argument.
	Overridden, CachesAll bool
	// Doubt says why the site may have compiled values that are not among these.
	Doubt string
	// Lost says why values that it did have are not among these.
	Lost string
	// Overflowed is set if that is because there were too many.
	Overflowed bool
	// Unanswered names a host that did not say what it had seen.
	Unanswered string
}

// Learner gathers findings. The zero value is ready, and it is safe for concurrent use.
type Learner struct {
	mu    sync.Mutex
	found Findings
	seen  map[uint64]bool
	bytes int
}

var seed = maphash.MakeSeed()

// Findings returns all that is known so far. The caller must not change it.
func (l *Learner) Findings() Findings {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.found
}

// Merge takes in another learner's findings.
func (l *Learner) Merge(other Findings) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := &l.found
	for _, text := range other.Values {
		l.keep(&f.Values, 'v', text)
	}
	for _, text := range other.Given {
		l.keep(&f.Given, 'g', text)
	}
	for _, text := range other.Stored {
		l.keep(&f.Stored, 's', text)
	}
	for _, id := range other.Cached {
		l.keep(&f.Cached, 'c', id)
	}
	f.Overridden, f.CachesAll = f.Overridden || other.Overridden, f.CachesAll || other.CachesAll
	f.Doubt, f.Lost = cmp.Or(f.Doubt, other.Doubt), cmp.Or(f.Lost, other.Lost)
	f.Unanswered = cmp.Or(f.Unanswered, other.Unanswered)
}

func (l *Learner) keep(list *[]string, listKey uint64, text string) {
	key := maphash.String(seed, text) ^ listKey
	switch {
	case l.seen[key]:
	case l.bytes > mostBytes:
		l.found.Overflowed = true
		l.found.Lost = cmp.Or(l.found.Lost, fmt.Sprintf("the pillar has more than %d MiB of values", mostBytes>>20))
	default:
		if l.seen == nil {
			l.seen = map[uint64]bool{}
		}
		l.seen[key] = true
		l.bytes += len(text) + bytesPerValue
		*list = append(*list, text)
	}
}

// Compiled takes in a minion's pillar.
func (l *Learner) Compiled(pillar *value.Map) { l.take(pillar, Leaves(pillar)) }

func (l *Learner) take(pillar any, values []string) {
	found := Findings{Values: values}
	if hasErrors(pillar) {
		found.Lost = "a pillar failed to render"
	} else if slices.ContainsFunc(found.Values, isEncrypted) {
		found.Lost = "the pillar holds values that are still encrypted"
	}
	l.Merge(found)
}

// isEncrypted is true of what a state may yet decrypt.
func isEncrypted(text string) bool {
	return strings.Contains(text, "-----BEGIN PGP MESSAGE-----") || strings.Contains(text, "NACL[")
}

// errorsKey is where Salt lists what went wrong in place of a pillar's values.
const errorsKey = "_errors"

// hasErrors looks below the top too, where an answer has a pillar for each minion.
func hasErrors(data any) bool {
	fields, _ := data.(*value.Map)
	for key, field := range fields.All() {
		if key == errorsKey || hasErrors(field) {
			return true
		}
	}
	return false
}

// Leaves lists the values in some data as text. Keys are names, and are left out, as are booleans and null.
func Leaves(data any) []string { return appendLeaves(nil, data) }

func appendLeaves(all []string, data any) []string {
	switch data := data.(type) {
	case *value.Map:
		for key, item := range data.All() {
			if key != errorsKey {
				all = appendLeaves(all, item)
			}
		}
	case []any:
		for _, item := range data {
			all = appendLeaves(all, item)
		}
	case string:
		return append(all, data)
	case []byte:
		return append(all, string(data))
	case int64, uint64:
		return append(all, fmt.Sprint(data))
	case float64:
		return append(all, strconv.FormatFloat(data, 'f', -1, 64), strconv.FormatFloat(data, 'g', -1, 64))
	case time.Time:
		return append(all, data.Format(time.DateTime), data.Format("2006-01-02T15:04:05"))
	}
	return all
}
