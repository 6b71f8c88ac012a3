package diff

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/diff/likeness"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

const (
	theHighstate = "the highstate"
	theTopFile   = "the top file"
)

// compareStates compiles one of the minions that have one pillar. Those whom the files that it fetched cannot tell from
// it share its findings, and the others are taken in the same way.
func (c *comparison) compareStates(ctx context.Context) error {
	const activity = "compiling states"
	group, ctx := errgroup.WithContext(ctx)
	var take func(members []own.Member)
	take = func(members []own.Member) {
		group.Go(func() error {
			found, reading, err := c.compareHighstate(ctx, members[0])
			if err != nil {
				return fmt.Errorf("the states of %s: %w", members[0].ID, err)
			}
			kinds := likeness.Split(members, func(m own.Member) any {
				if reading.TopTemplated {
					return m.ID
				}
				return reading.Key(m)
			})
			c.settle(c.states, activity, kinds[0], found)
			for _, others := range kinds[1:] {
				take(others)
			}
			return nil
		})
	}
	each := c.Each || slices.ContainsFunc(c.sides[:], func(s *side) bool {
		tops, _ := s.Own.Master.Options.At("master_tops").(*value.Map)
		return tops.Len() > 0
	})
	c.Progress(activity, 0, len(c.Roster.Members))
	for _, members := range likeness.Split(c.Roster.Members, func(m own.Member) any {
		if each {
			return m.ID
		}
		return c.pillars[m.ID].kind
	}) {
		if c.pillars[members[0].ID].kind == [sha256.Size]byte{} {
			c.settle(c.states, activity, members, &findings{}) // Salt compiles no states without a pillar.
		} else {
			take(members)
		}
	}
	return group.Wait()
}

// borrow waits for a real minion on each side.
func (c *comparison) borrow(ctx context.Context) (pair [2]*minion, giveBack func(), err error) {
	select {
	case i := <-c.free:
		return [2]*minion{c.sides[0].minions[i], c.sides[1].minions[i]}, func() { c.free <- i }, nil
	case <-ctx.Done():
		return pair, nil, context.Cause(ctx)
	}
}

func (c *comparison) compareHighstate(ctx context.Context, member own.Member) (*findings, *likeness.Reading, error) {
	pair, giveBack, err := c.borrow(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer giveBack()
	var fetched [2]map[string]agent.Collected
	p, err := c.twice(func(i int) (p *picture, err error) {
		if err := pair[i].become(ctx, member); err != nil {
			return nil, err
		}
		if p, err = c.highstatePicture(ctx, pair[i], member); err == nil {
			fetched[i], err = pair[i].fetched(ctx)
		}
		return p, err
	}, func([]difference) bool { return false })
	if err != nil {
		return nil, nil, err
	}
	found := &findings{of: member, differences: c.differences(p), gaps: p.gaps()}
	files, names := map[string]string{}, []string{}
	c.mu.Lock()
	for i, s := range c.sides {
		for name, file := range fetched[i] {
			files[fmt.Sprint(i, name)], c.served[name], c.served[file.Text] = file.Text, true, true
		}
		names = slices.AppendSeq(names, maps.Keys(s.Own.States))
	}
	c.compiled++
	c.hasStates = c.hasStates || len(p[0][0].orders[theStates])+len(p[1][0].orders[theStates]) > 0
	c.mu.Unlock()
	return found, likeness.Read(files, c.isTop, c.targets(), names), nil
}

func (c *comparison) highstatePicture(ctx context.Context, m *minion, member own.Member) (*picture, error) {
	p := newPicture()
	// The dry run is first, since it brings the minion its custom modules.
	var answers []answer
	for _, args := range [][]string{{"state.apply", "test=True"}, {"state.show_top"}, {"state.show_lowstate"}} {
		a, err := m.call(ctx, args...)
		if err != nil {
			return nil, err
		}
		answers = append(answers, a)
		p.addDeprecations(a.printed)
	}
	dryRun, top, low := answers[0], answers[1], answers[2]
	matches, isMapping := top.result.(*value.Map)
	chunks, isList := chunksIn(low.result)
	if !isMapping {
		p.failing, p.failure = theTopFile, top.failure()
		return p, nil
	} else if !isList {
		p.failing, p.failure = theHighstate, low.failure()
		return p, nil
	}
	for environment, files := range matches.All() {
		for _, name := range pillar.Leaves(files) {
			subject := fmt.Sprintf("%v: %s", environment, name)
			p.facts[fact{sitediff.Top, subject}], p.orders[theTopFile] = "", append(p.orders[theTopFile], subject)
		}
	}
	for _, chunk := range chunks {
		f := fact{sitediff.State, chunk.subject}
		p.facts[f], p.hidden[f] = chunk.text(c.sides[0].name() != c.sides[1].name()), chunk.hidesChanges()
	}
	// Some errors, such as a requisite that leads back to itself, show only in a run.
	if _, ran := dryRun.result.(*value.Map); !ran && len(chunks) > 0 {
		p.failing, p.failure = theHighstate, dryRun.failure()
		return p, nil
	}
	p.addDryRun(chunks, dryRun.result)
	return p, m.render(ctx, p, chunks, c.functionsOf(member, chunks))
}

const theStates = "the states"

// addDryRun takes the order from the run itself, since releases list the states in orders of their own.
func (p *picture) addDryRun(chunks []chunk, result any) {
	results, _ := result.(*value.Map)
	numbers := map[string]int64{}
	for _, chunk := range chunks {
		outcome, ran := results.At(chunk.tag()).(*value.Map)
		if !ran {
			continue
		}
		numbers[chunk.subject], _ = outcome.At("__run_num__").(int64)
		comment := strings.Join(pillar.Leaves(outcome.At("comment")), "\n")
		if outcome.At("result") == false && !strings.HasPrefix(comment, "One or more requisite failed") {
			p.facts[fact{sitediff.DryRun, chunk.subject}] = gist(comment)
		}
		p.addDeprecations(strings.Join(pillar.Leaves(outcome.At("warnings")), "\n"))
	}
	p.orders[theStates] = slices.SortedFunc(maps.Keys(numbers), func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
}

var (
	deprecated = regexp.MustCompile(`(?i)deprecat|(?:will be|has been|to be|is being) removed`)
	// logStart is the level of a message, and pythonWarning the place and the class of one of Python's.
	logStart      = regexp.MustCompile(`^(?:\[[A-Z]+ *\]|time=\S+ level=\w+ msg=) ?`)
	pythonWarning = regexp.MustCompile(`^(\S+\.py):\d+: \w*Warning: `)
	ofPython      = regexp.MustCompile(`removal in Python|removed in Python|version of Python`)
	saltsCode     = regexp.MustCompile(`/salt/[^.]+\.py$|/extmods/`)
)

// addDeprecations leaves out those of Python and its libraries, which no site can do anything about.
func (p *picture) addDeprecations(printed string) {
	for line := range strings.Lines(printed) {
		if !deprecated.MatchString(line) || ofPython.MatchString(line) || strings.HasPrefix(line, " ") || strings.HasPrefix(line, "[ERROR") {
			continue
		}
		line = logStart.ReplaceAllString(strings.TrimSpace(line), "")
		if place := pythonWarning.FindStringSubmatch(line); place == nil || saltsCode.MatchString(place[1]) {
			p.facts[fact{sitediff.Deprecation, pythonWarning.ReplaceAllString(line, "")}] = ""
		}
	}
}
