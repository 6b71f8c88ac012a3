package pillar

import (
	"context"

	"github.com/saltsim/saltsim/implementation/value"
)

// Top returns the top files as they render for a minion, merged: environment, then target, then SLS names.
// It does not match the targets.
func (c *Compiler) Top(ctx context.Context, req Request) (top *value.Map, problems []string) {
	j := c.newJob(req)
	j.tree = rootsFor(c.cfg, j.Pillarenv, j.Saltenv)
	j.renderer = j.newRenderer(j.tree)
	top = value.NewMap()
	for _, rule := range j.top(ctx) {
		entries := value.From(rule.files).([]any)
		if rule.kind != "compound" {
			entries = append([]any{value.NewMap("match", rule.kind)}, entries...)
		}
		if !top.Has(rule.env) {
			top.Set(rule.env, value.NewMap())
		}
		top.At(rule.env).(*value.Map).Set(rule.target, entries)
	}
	return top, j.errors
}
