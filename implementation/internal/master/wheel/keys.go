package wheel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

// Local is the section of a listing that holds the master's own key files.
const Local keystore.State = "local"

// sections is the order in which Salt reports a listing.
var sections = []keystore.State{keystore.Accepted, keystore.Pending, keystore.Rejected, keystore.Denied, Local}

// A Listing names keys by their state.
type Listing map[keystore.State][]string

// ParseListing reads what Value wrote.
func ParseListing(data any) (Listing, error) {
	var named map[string][]string
	if err := value.Decode(data, &named); err != nil {
		return nil, function.BadArguments("expected lists of minion ids under minions, minions_pre and so on: %v", err)
	}
	listing := Listing{}
	for section, ids := range named {
		if !slices.Contains(sections, keystore.State(section)) {
			return nil, function.BadArguments("%q is not a state of a key", section)
		}
		listing[keystore.State(section)] = ids
	}
	return listing, nil
}

// Value returns the listing as Salt's tools and API give it.
func (l Listing) Value() *value.Map {
	listing := value.NewMap()
	for _, section := range sections {
		if ids, listed := l[section]; listed {
			listing.Set(string(section), value.From(append([]string{}, ids...)))
		}
	}
	return listing
}

// Only returns the part of the listing that is in these states, leaving out the empty ones.
func (l Listing) Only(states ...keystore.State) Listing {
	part := Listing{}
	for _, state := range states {
		if len(l[state]) > 0 {
			part[state] = l[state]
		}
	}
	return part
}

// IDs returns each id of the listing once, sorted.
func (l Listing) IDs() []string {
	var ids []string
	for _, section := range l {
		ids = append(ids, section...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// keys manages a master's keys through its directories, so it works whether or not the master runs.
type keys struct {
	config *config.Master
	store  *keystore.Store
	fire   masterjob.Fire
}

func (k *keys) list(states ...keystore.State) (Listing, error) {
	listing := Listing{}
	for _, state := range states {
		ids, err := k.names(state)
		if err != nil {
			return nil, err
		}
		listing[state] = ids
	}
	return listing, nil
}

func (k *keys) names(state keystore.State) ([]string, error) {
	if state != Local {
		return k.store.List(state)
	}
	entries, err := os.ReadDir(k.config.PKIDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); extension == ".pem" || extension == ".pub" {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// filter returns the keys in these states whose ids pass the test.
func (k *keys) filter(keep func(id string) bool, states ...keystore.State) (Listing, error) {
	listing, err := k.list(states...)
	for state, ids := range listing {
		listing[state] = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !keep(id) })
	}
	return listing.Only(states...), err
}

// match returns the keys that any of the comma-separated globs names.
func (k *keys) match(globs string, states ...keystore.State) (Listing, error) {
	patterns := strings.Split(globs, ",")
	return k.filter(func(id string) bool {
		return slices.ContainsFunc(patterns, func(glob string) bool { return pyval.Fnmatch(id, glob) })
	}, states...)
}

// locate returns where the ids of a listing are now.
func (k *keys) locate(listing Listing) (Listing, error) {
	ids := listing.IDs()
	return k.filter(func(id string) bool {
		_, found := slices.BinarySearch(ids, id)
		return found
	}, keystore.States()...)
}

// describe maps each key of a listing to what render makes of its text.
func (k *keys) describe(listing Listing, render func(pem string) (string, error)) (*value.Map, error) {
	described := value.NewMap()
	for _, state := range sections {
		section := value.NewMap()
		for _, id := range listing[state] {
			text, err := k.read(state, id)
			if err == nil {
				text, err = render(text)
			}
			if err != nil {
				return nil, fmt.Errorf("the key %s: %w", id, err)
			}
			section.Set(id, text)
		}
		if section.Len() > 0 {
			described.Set(string(state), section)
		}
	}
	return described, nil
}

func (k *keys) read(state keystore.State, id string) (string, error) {
	if state != Local {
		return k.store.Read(state, id)
	}
	text, err := os.ReadFile(filepath.Join(k.config.PKIDir, id))
	return string(text), err
}

// change applies an action to each key that is still there, and goes on after a failure.
// Pending keys come last, so that where an id has several keys the newest one wins.
func (k *keys) change(ctx context.Context, listing Listing, act string, apply func(keystore.State, string) error) (changed bool, err error) {
	busStuck := false
	for _, state := range []keystore.State{keystore.Accepted, keystore.Rejected, keystore.Denied, keystore.Pending} {
		for _, id := range listing[state] {
			switch failure := apply(state, id); {
			case failure == nil:
				changed = true
				busStuck = busStuck || k.fire.Announce(ctx, "salt/key", value.NewMap("result", true, "act", act, "id", id))
			case !errors.Is(failure, fs.ErrNotExist):
				err = errors.Join(err, fmt.Errorf("cannot %s the key of %s: %w", act, id, failure))
			}
		}
	}
	return changed, err
}

func (k *keys) accept(ctx context.Context, listing Listing) error {
	_, err := k.change(ctx, listing, "accept", func(state keystore.State, id string) error {
		text, err := k.store.Read(state, id)
		if err != nil {
			return err
		}
		if _, err := wire.ParsePublicKey(text); err != nil {
			return fmt.Errorf("it is invalid: %w", err)
		}
		return k.store.Move(id, state, keystore.Accepted)
	})
	return err
}

func (k *keys) reject(ctx context.Context, listing Listing) error {
	changed, err := k.change(ctx, listing, "reject", func(state keystore.State, id string) error {
		return k.store.Move(id, state, keystore.Rejected)
	})
	return errors.Join(err, k.rotateIf(changed))
}

func (k *keys) remove(ctx context.Context, listing Listing) error {
	changed, err := k.change(ctx, listing, "delete", k.store.Delete)
	if !k.config.PreserveMinionCache {
		cache := minioncache.Open(k.config.CacheDir)
		for _, id := range listing.IDs() {
			if keystore.ValidID(id) && !k.store.Has(keystore.Accepted, id) {
				err = errors.Join(err, cache.Forget(id))
			}
		}
	}
	return errors.Join(err, k.rotateIf(changed))
}

func (k *keys) rotateIf(changed bool) error {
	if !changed || !k.config.RotateAESKey {
		return nil
	}
	return keystore.RequestRotation(k.config.CacheDir, k.config.ID)
}
