package publisher

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Keys lists minion ids by the state of their keys, under the names of Salt's key folders.
type Keys map[string][]string

// PendingKeys is the state of a key that waits to be accepted.
const PendingKeys = "minions_pre"

// Count is the number of keys.
func (k Keys) Count() int {
	total := 0
	for _, ids := range k {
		total += len(ids)
	}
	return total
}

// OurKeys lists the keys of a fleet of that size. Another id that merely starts with its prefix is not among them.
func (p *Publisher) OurKeys(ctx context.Context, minions int) (Keys, error) {
	keys, err := p.keyFunction(ctx, "key.name_match", p.prefix+"*")
	ours := map[string]bool{}
	for number := 1; number <= minions; number++ {
		ours[fleet.ID(p.prefix, number)] = true
	}
	for state, ids := range keys {
		keys[state] = slices.DeleteFunc(ids, func(id string) bool { return !ours[id] })
	}
	maps.DeleteFunc(keys, func(_ string, ids []string) bool { return len(ids) == 0 })
	return keys, err
}

// Accept accepts the pending ones among the keys.
func (p *Publisher) Accept(ctx context.Context, keys Keys) error {
	_, err := p.keyFunction(ctx, "key.accept_dict", Keys{PendingKeys: keys[PendingKeys]})
	return err
}

// Delete deletes the keys.
func (p *Publisher) Delete(ctx context.Context, keys Keys) error {
	_, err := p.keyFunction(ctx, "key.delete_dict", keys)
	return err
}

func (p *Publisher) keyFunction(ctx context.Context, function string, match any) (Keys, error) {
	keys, err := p.route(p.client("")).wheel(ctx, function, match)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", function, err)
	}
	return keys, nil
}
