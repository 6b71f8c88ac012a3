package master

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

func (m *Master) changeMine(r *Request, change func(mine *value.Map)) (any, error) {
	if !m.cfg.MinionDataCache && !m.cfg.EnforceMineCache {
		return true, nil
	}
	id := r.minion.id
	key := heldKey{kind: "mine", minion: id}
	unstored := m.held.take(key)
	var changed *value.Map
	err := m.fleet.Cache.UpdateMine(id, func(mine *value.Map) {
		if unstored != nil {
			replaceMine(mine, unstored)
		}
		change(mine)
		changed = mine
	})
	if err != nil {
		m.holdWhileAccepted(key, changed, func(held *value.Map) error {
			return m.fleet.Cache.UpdateMine(id, func(mine *value.Map) { replaceMine(mine, held) })
		})
	}
	return true, err
}

func replaceMine(mine, with *value.Map) {
	minioncache.Empty(mine)
	pyval.MergeInto(mine, with, "overwrite", false)
}

func (m *Master) updateMine(_ context.Context, r *Request) (any, error) {
	return m.changeMine(r, func(mine *value.Map) {
		if pyval.Truthy(r.Load.At("clear")) {
			minioncache.Empty(mine)
		}
		for function, result := range mapping(r.Load, "data").All() {
			mine.Set(function, result)
		}
	})
}

func (m *Master) deleteFromMine(_ context.Context, r *Request) (any, error) {
	return m.changeMine(r, func(mine *value.Map) { mine.Delete(text(r.Load, "fun")) })
}

func (m *Master) flushMine(_ context.Context, r *Request) (any, error) {
	return m.changeMine(r, minioncache.Empty)
}

func (m *Master) readMine(_ context.Context, r *Request) (any, error) {
	functions, byFunction := texts(r.Load, "fun"), true
	if names, isText := r.Load.At("fun").(string); isText {
		functions = slices.Compact(strings.Split(names, ","))
		byFunction = len(functions) > 1
	}
	if m.cfg.Given.Has("mine_get") && len(functions) <= minioncache.MaxMineFunctions {
		grants := peerGrants(m.cfg.MineGet, r.minion.id)
		functions = slices.DeleteFunc(functions, func(name string) bool {
			return !grants.AllowsCall(eauth.Call{Function: name}, func(string) bool { return false })
		})
	}
	query := minioncache.Query{Target: r.Load.At("tgt"), Type: cmp.Or(text(r.Load, "tgt_type"), text(r.Load, "expr_form"))}
	found, err := m.fleet.ReadMine(query, functions, r.minion.id)
	if errors.Is(err, target.ErrTooCostly) || errors.Is(err, minioncache.ErrTooManyFunctions) {
		return nil, err // an empty answer would pass for the truth
	} else if err != nil {
		slog.Warn("Cannot read the mine", "minion", r.minion.id, "error", err)
	}
	if byFunction || found.Len() == 0 {
		return found, nil
	}
	return found.At(functions[0]), nil
}
