package diff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/diff/likeness"
	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

const thePillar = "the pillar"

// comparePillars has both masters compile each pillar, once for the minions that its sources cannot tell apart.
func (c *comparison) comparePillars(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(c.Jobs)
	for _, members := range c.pillarGroups() {
		group.Go(func() error {
			found, err := c.comparePillar(ctx, members[0])
			if err == nil {
				c.settle(c.pillars, "compiling pillars", members, found)
			}
			return err
		})
	}
	return group.Wait()
}

func (c *comparison) pillarGroups() [][]own.Member {
	files, each := map[string]string{}, c.Each
	for i, s := range c.sides {
		each = each || s.Own.Master.Options.Has("ext_pillar")
		for name, text := range s.Own.Pillar {
			files[fmt.Sprint(i, name)] = text
		}
		// A pillar's templates can call the site's own modules.
		for name, text := range s.Own.Modules() {
			module := strings.TrimSuffix(path.Base(name), ".py")
			if own.Mentions(s.Own.Pillar, module+".") {
				files[fmt.Sprint(i, name)] = text
			}
		}
	}
	reading := likeness.Read(files, c.isTop, c.targets(), nil)
	if each || reading.Templated {
		return likeness.Split(c.Roster.Members, func(m own.Member) string { return m.ID })
	}
	return likeness.Split(c.Roster.Members, reading.Key)
}

func (c *comparison) isTop(name string) bool {
	return slices.ContainsFunc(c.sides[:], func(s *side) bool {
		return path.Base(name) == path.Base(fmt.Sprint(cmp.Or(s.Own.Master.Options.At("state_top"), any("top.sls"))))
	}) || strings.HasPrefix(path.Base(name), "top")
}

// targets is the text of the options that hold some.
func (c *comparison) targets() (text string) {
	for _, s := range c.sides {
		text += strings.Join(pillar.Leaves([]any{s.Own.Master.Options.At("nodegroups"), s.Own.Minion.Options.At("nodegroups")}), "\n") + "\n"
	}
	return text
}

func (c *comparison) comparePillar(ctx context.Context, member own.Member) (*findings, error) {
	// Where the same keys were steady for one minion, to take them as steady for the next can hide no difference.
	var keys string
	p, err := c.twice(func(i int) (*picture, error) { return c.pillarPicture(ctx, c.sides[i], member) }, func(found []difference) bool {
		keys = subjectsOf(found)
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.steady[keys]
	})
	if err != nil {
		return nil, fmt.Errorf("the pillar of %s: %w", member.ID, err)
	}
	found := &findings{of: member, differences: c.differences(p), gaps: p.gaps(), functions: p[1][0].scheduled}
	if subjectsOf(found.differences) == keys {
		c.mu.Lock()
		c.steady[keys] = true
		c.mu.Unlock()
	}
	if p[0][0].failure != "" || p[1][0].failure != "" {
		return found, nil
	}
	var whole strings.Builder
	for _, runs := range p {
		for _, f := range factsOf(runs[0]) {
			if text, _, steady := texts(runs, f); steady {
				fmt.Fprintln(&whole, f.subject, text.Steady())
			}
			if strings.Contains(runs[0].facts[f], own.Encrypted) && len(found.gaps) == 0 {
				found.gaps = append(found.gaps, sitediff.Gap{Subject: thePillar, Detail: "`" + f.subject + "` is still encrypted, so states got no secret"})
			}
		}
		whole.WriteString("\x01")
	}
	found.kind = sha256.Sum256([]byte(likeness.Anonymous(member, whole.String())))
	return found, nil
}

func subjectsOf(found []difference) (subjects string) {
	for _, d := range found {
		subjects += d.subject + "\n"
	}
	return subjects
}

func (c *comparison) pillarPicture(ctx context.Context, s *side, member own.Member) (*picture, error) {
	options, grains := s.Own.MinionOptions(member), s.machine.Clone()
	for name, grain := range options.At("grains").(*value.Map).All() {
		grains.Set(name, grain)
	}
	options.Set("grains", grains)
	compiled, err := s.PillarOf(ctx, member.ID, options, callLimit)
	if err != nil {
		return nil, err
	}
	if s.Own.Master.Options.At("pillar_opts") == true {
		compiled.Delete("master") // It holds this site's folders and ports.
	}
	c.learner.Compiled(compiled)
	c.mu.Lock()
	for _, secret := range own.SecretsIn(compiled) {
		c.secrets[secret] = true
	}
	c.mu.Unlock()
	p := newPicture()
	p.scheduled = scheduledIn(compiled)
	if problems := compiled.At("_errors"); problems != nil {
		p.failing, p.failure = thePillar, s.Master().Plain(strings.Join(pillar.Leaves(problems), "\n"))
		return p, nil
	}
	p.addPillar(s, nil, compiled)
	return p, nil
}

// addPillar makes a fact of each value that is no mapping, and an order of each mapping's keys.
func (p *picture) addPillar(s *side, keys []string, data any) {
	mapping, _ := data.(*value.Map)
	if mapping.Len() == 0 && keys != nil {
		f := fact{sitediff.Pillar, strings.Join(keys, ":")}
		p.facts[f], p.hidden[f] = s.Master().Plain(saltyaml.Dump(data)), true
		return
	}
	subject := thePillar
	if keys != nil {
		subject = "pillar " + strings.Join(keys, ":")
	}
	for key, item := range mapping.All() {
		p.orders[subject] = append(p.orders[subject], fmt.Sprint(key))
		p.addPillar(s, append(slices.Clip(keys), fmt.Sprint(key)), item)
	}
}
