package pillar

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// rule is one target of a top file, with the files that it assigns.
type rule struct {
	env, target, kind string
	order             int
	files             []string
}

// top merges the top files of all environments in play. A target that comes again replaces the earlier one.
func (j *job) top(ctx context.Context) []*rule {
	var top topFile
	name := strings.TrimLeft(strings.TrimPrefix(cmp.Or(j.cfg.StateTop, "top.sls"), "salt://"), "/")
	for _, env := range j.tree.Envs() {
		if j.Pillarenv != "" && env != j.Pillarenv || j.Pillarenv == "" && j.cfg.PillarMergingStrategy == "none" && env != cmp.Or(j.Saltenv, "base") {
			continue
		}
		content, err := j.tree.Load(ctx, name, env)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var includes []any
		if err == nil {
			includes, err = j.readTop(ctx, &top, render.Source{Path: name, Content: content, Saltenv: env})
		}
		if err != nil {
			j.failRendering("Rendering Primary Top file failed", err)
		}
		for _, include := range includes {
			src, err := j.find(ctx, slsID{env, pyval.Str(include)})
			if err == nil {
				src.SLS = ""
				_, err = j.readTop(ctx, &top, src)
			}
			if err != nil {
				j.failRendering("Rendering Top file "+pyval.Str(include)+" failed", err)
			}
		}
	}
	slices.SortStableFunc(top.rules, func(a, b *rule) int {
		return cmp.Or(slices.Index(top.envs, a.env)-slices.Index(top.envs, b.env), cmp.Compare(a.order, b.order))
	})
	return top.rules
}

type topFile struct {
	envs     []string
	rules    []*rule
	byTarget map[[2]string]*rule
}

func (t *topFile) add(r *rule) {
	if !slices.Contains(t.envs, r.env) {
		t.envs = append(t.envs, r.env)
	}
	key := [2]string{r.env, r.target}
	if earlier := t.byTarget[key]; earlier != nil {
		*earlier = *r
		return
	}
	if t.byTarget == nil {
		t.byTarget = map[[2]string]*rule{}
	}
	t.byTarget[key] = r
	t.rules = append(t.rules, r)
}

// readTop adds one file's rules to top, and returns what it includes.
func (j *job) readTop(ctx context.Context, top *topFile, src render.Source) ([]any, error) {
	data, err := j.renderer.Data(ctx, src)
	if err != nil {
		return nil, err
	}
	malformed := func(problem string) error { return errors.New(src.Path + ": " + problem) }
	envs, ok := data.(*value.Map)
	if !ok {
		return nil, malformed("a top file must map environments to targets")
	}
	for env, body := range envs.All() {
		if env == "include" {
			continue
		}
		targets, ok := body.(*value.Map)
		if !ok {
			return nil, malformed("the environment " + pyval.Repr(env) + " must map targets to lists of SLS names")
		}
		for expression, listed := range targets.All() {
			items, ok := listed.([]any)
			if !ok {
				return nil, malformed("the target " + pyval.Repr(expression) + " must hold a list of SLS names")
			}
			top.add(j.readRule(pyval.Str(env), pyval.Str(expression), items))
		}
	}
	return pyval.AsList(envs.At("include")), nil
}

func (j *job) readRule(env, expression string, items []any) *rule {
	r := &rule{env: env, target: expression, kind: "compound"}
	optional := false
	for _, item := range items {
		switch item := item.(type) {
		case string:
			r.files = append(r.files, item)
		case *value.Map:
			if kind, ok := item.Get("match"); ok {
				r.kind = pyval.Str(kind)
			}
			if order, ok := item.Get("order"); ok {
				r.order, _ = strconv.Atoi(pyval.Str(order))
			}
			optional = optional || pyval.Truthy(item.At("ignore_missing"))
		}
	}
	if optional {
		for _, name := range r.files {
			j.optional[slsID{env, name}] = true
		}
	}
	return r
}

// assigned lists the files of the rules that match the minion, each once.
func (j *job) assigned(rules []*rule) []slsID {
	nodegroups := j.cfg.Nodegroups
	var files []slsID
	for _, r := range rules {
		if j.Pillarenv != "" && r.env != j.Pillarenv {
			continue
		}
		matcher, err := target.Compile(r.target, r.kind, target.Options{Nodegroups: nodegroups})
		if errors.Is(err, target.ErrNotAvailable) {
			j.failRendering("A target in the top file cannot be matched", err)
			continue
		} else if err != nil {
			slog.Error("A target in the pillar top file matches nothing", "target", r.target, "error", err)
			continue
		}
		if !matcher.Match(j.MinionID, j.Grains, j.Previous) {
			continue
		}
		for _, name := range r.files {
			if id := (slsID{r.env, name}); !slices.Contains(files, id) {
				files = append(files, id)
			}
		}
	}
	// The environments in env_order come first, and in that order.
	order := pyval.AsList(j.cfg.Opts.At("env_order"))
	rank := func(id slsID) int {
		if at := slices.Index(order, any(id.env)); at >= 0 {
			return at
		}
		return len(order)
	}
	slices.SortStableFunc(files, func(a, b slsID) int { return rank(a) - rank(b) })
	return files
}
