package diff

import (
	"context"
	"crypto/sha256"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/glob"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

// reaction matches the function that a reactor's file has a minion or the master run.
var reaction = regexp.MustCompile(`\b(local|cmd|caller|runner)\.([a-z_]\w*\.\w+)\s*:`)

// compareMasters looks at what concerns no one minion: the functions of reactors and of the master's schedule, and what
// the masters logged.
func (c *comparison) compareMasters(ctx context.Context) error {
	c.Progress("comparing the masters", 0, 0)
	pair, giveBack, err := c.borrow(ctx)
	if err != nil {
		return err
	}
	defer giveBack()
	var p pictures
	err = both(func(i int) (err error) {
		p[i][0], err = c.masterPicture(ctx, pair[i])
		p[i][1] = p[i][0]
		return err
	})
	if err == nil {
		c.master.differences = c.differences(p)
	}
	return err
}

func (c *comparison) masterPicture(ctx context.Context, m *minion) (*picture, error) {
	p, s := newPicture(), m.side
	p.addDeprecations(s.masterLog(ctx))
	notices, err := s.Master().Host.Notices(ctx, s.Master().Name)
	if err != nil {
		return nil, err
	}
	for _, entry := range s.journal.Entries().Of(record.Others) {
		if entry.Notice != nil {
			notices = append(notices, *entry.Notice)
		}
	}
	for _, notice := range notices {
		line, _, _ := strings.Cut(s.Master().Plain(notice.Text), "\n")
		if notice.Crash {
			p.facts[fact{sitediff.DryRun, line}] = "the master logged this"
		} else if notice.Incomplete {
			c.mu.Lock()
			c.master.gaps = append(c.master.gaps, sitediff.Gap{Subject: thePillar, Detail: "it may be incomplete: " + line})
			c.mu.Unlock()
		}
	}
	functions, runners := c.masterFunctions()
	if len(functions)+len(runners) == 0 {
		return p, nil
	}
	e := m.newErrand()
	readFunctions := e.askFor(functions)
	listed := e.add("file.managed", value.NewMap("makedirs", true, "template", "jinja", "contents", "{{ salt['sys.list_runner_functions']() | join(' ') }}"))
	if err := m.become(ctx, c.withPillar()); err != nil {
		return nil, err
	}
	_, written, err := m.run(ctx, e)
	maps.Copy(p.functions, readFunctions(written))
	for _, name := range runners {
		if known := strings.Fields(written[listed].Text); slices.Contains(known, name) {
			p.functions["runner."+name] = present
		} else if len(known) > 0 {
			p.functions["runner."+name] = absent
		}
	}
	return p, err
}

// withPillar is a minion whose pillar compiles, if there is one.
func (c *comparison) withPillar() own.Member {
	return c.Roster.Members[max(0, slices.IndexFunc(c.Roster.Members, func(m own.Member) bool { return c.pillars[m.ID].kind != [sha256.Size]byte{} }))]
}

func (c *comparison) masterFunctions() (functions, runners []string) {
	if c.pillars[c.withPillar().ID].kind == [sha256.Size]byte{} {
		return nil, nil // No state can run.
	}
	site := c.After.Own
	runners = scheduledIn(site.Master.Options)
	for _, file := range pillar.Leaves(site.Master.Options.At("reactor")) {
		file, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(file, "salt:/"), scenario.RootMark+"/"), "?")
		for name, text := range site.States {
			if !glob.Match("*"+file, name) {
				continue
			}
			for _, call := range reaction.FindAllStringSubmatch(text, -1) {
				if call[1] == "runner" {
					runners = append(runners, call[2])
				} else {
					functions = append(functions, call[2])
				}
			}
		}
	}
	return functionsAmong(functions), functionsAmong(runners)
}
