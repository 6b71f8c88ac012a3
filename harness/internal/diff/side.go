package diff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/run/publish"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/reports/x/record"
)

// callLimit bounds one command, or one pillar.
const callLimit = 10 * time.Minute

// side is one that is up.
type side struct {
	Side
	*site.Site
	record  *os.File
	journal *journal.Journal
	// failure ends with the reason if the master does.
	failure context.Context
	minions []*minion
	// machine has the grains that this machine and this Salt give any minion.
	machine *value.Map
}

// minion is a real one, which takes the id and the grains of each that it compiles.
type minion struct {
	*site.Daemon
	side   *side
	synced bool
}

// quietMaster keeps a master from acting by itself, and has it compile each pillar anew and say why one fails.
func quietMaster(jobs int) *value.Map {
	return value.NewMap("reactor", []any{}, "schedule", nil, "pillar_cache", false, "pillar_safe_render_error", false,
		"worker_threads", int64(max(3, jobs+1)), "log_level", "warning", "job_cache", false)
}

// quietMinion has salt-call run every state, keep nothing of one minion for the next, and return nothing.
func quietMinion() *value.Map {
	return value.NewMap("failhard", false, "test", false, "grains_cache", false, "minion_pillar_cache", false, "pub_ret", false,
		"state_events", false, "log_level", "warning", "random_startup_delay", int64(0), "backup_mode", "")
}

func launch(ctx context.Context, from Side, jobs int) (*side, error) {
	text := fmt.Sprintf("{format: 1, name: diff, nodes: {master: {}, minion: {count: %d, start: false}}}", jobs)
	nodes, err := catalog.Source{Path: "diff", Text: []byte(text)}.Load(nil)
	if err != nil {
		return nil, err
	}
	from.Own.Furnish(nodes, own.Cast{}, true)
	for name, option := range quietMaster(jobs).All() {
		if options := nodes.Nodes[nodes.DefaultMaster()].Config.Map(); option == nil {
			options.Delete(name)
		} else {
			options.Set(name, option)
		}
	}
	s := &side{Side: from}
	if s.record, err = publish.Unnamed(os.TempDir()); err != nil {
		return nil, err
	}
	if s.journal, err = journal.New(s.record, record.Header{Started: time.Now()}); err != nil {
		return nil, errors.Join(err, s.record.Close())
	}
	var fail context.CancelCauseFunc
	s.failure, fail = context.WithCancelCause(context.Background())
	s.Site = site.New(site.Spec{
		Scenario: nodes, Runtime: from.Place.Runtime, Master: from.Place.Master, Minions: from.Place.Minions, Own: from.Own,
		Transport: cmp.Or(from.Own.Transport, scenario.Transports[0]), Journal: s.journal, Progress: func(string, int, int) {}, Abort: fail,
	})
	for _, d := range s.DaemonsWith(scenario.Minion) {
		s.minions = append(s.minions, &minion{Daemon: d, side: s})
	}
	return s, s.Launch(ctx)
}

// start brings up the master. If that ends later, abort is told.
func (s *side) start(ctx context.Context, first own.Member, abort func(error)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.failure, func() { cancel(context.Cause(s.failure)) })()
	if err := cmp.Or(s.WatchPillar(ctx), s.Start(ctx)); err != nil {
		if s.failure.Err() != nil {
			err = fmt.Errorf("%w; its log ends:\n%s", context.Cause(s.failure), agent.Tail(s.masterLog(context.WithoutCancel(ctx))))
		}
		return err
	}
	m := s.minions[0]
	if err := s.Impersonate(ctx, m.Daemon, first.ID, quietMinion()); err != nil {
		return err
	}
	// With no pillar, whose sources a masterless minion would look for by itself.
	grains, err := m.call(ctx, "--local", "--pillar-root", m.Host.Info.Root+"/none", "grains.items")
	if s.machine, _ = grains.result.(*value.Map); err == nil && s.machine == nil {
		err = fmt.Errorf("salt-call does not run: %s", grains.failure())
	}
	context.AfterFunc(s.failure, func() { abort(fmt.Errorf("on %s: %w", s.Place.Master, context.Cause(s.failure))) })
	return err
}

func (s *side) masterLog(ctx context.Context) string {
	log, _ := s.Master().Host.Log(ctx, s.Master().Name) // One that never started has none.
	return s.Master().Plain(log)
}

func (s *side) close(learner *pillar.Learner) error {
	learner.Merge(pillar.Findings{Values: s.Pillar().Values})
	return errors.Join(s.Close(), s.record.Close())
}

// name is how messages speak of the side's Salt.
func (s *side) name() string {
	version, _, _ := strings.Cut(s.Master().Version(), " ")
	if s.Place.Master.IsGo() {
		return "saltgo"
	}
	return cmp.Or(string(s.Place.Master.Release), version, s.Place.Master.String())
}

// become also drops the files that the last minion fetched.
func (m *minion) become(ctx context.Context, member own.Member) error {
	options := quietMinion()
	options.Set("grains", m.side.Own.MinionOptions(member).At("grains"))
	if err := m.side.Impersonate(ctx, m.Daemon, member.ID, options); err != nil {
		return err
	}
	// On the site itself, minions have their custom modules already.
	if !m.synced && m.side.Own.MayHaveModules() {
		if _, err := m.call(ctx, "saltutil.sync_all", "refresh=False"); err != nil {
			return err
		}
	}
	m.synced = true
	_, err := m.fetched(ctx)
	return err
}

// fetched takes the files that the minion has had from the master.
func (m *minion) fetched(ctx context.Context) (map[string]agent.Collected, error) {
	return m.Host.Collect(ctx, strings.TrimPrefix(m.CacheDir(), m.Host.Info.Root)+"/files")
}

// answer is what salt-call gave.
type answer struct {
	result any
	// printed is all else.
	printed string
}

var documentStart = regexp.MustCompile(`(?m)^\{`)

func (m *minion) call(ctx context.Context, args ...string) (answer, error) {
	output, err := m.Within(callLimit).Run(ctx, "salt-call", append([]string{"--out=json"}, args...)...)
	if err == nil && output.TimedOut {
		err = fmt.Errorf("salt-call %s did not end within %s", strings.Join(args, " "), callLimit)
	}
	stdout := m.side.Master().Plain(m.Plain(string(output.Stdout)))
	a := answer{printed: m.Plain(string(output.Stderr))}
	// A template may have printed something first.
	for _, at := range documentStart.FindAllStringIndex(stdout, -1) {
		if wrapped := value.NewMap(); json.NewDecoder(strings.NewReader(stdout[at[0]:])).Decode(wrapped) == nil && wrapped.Has("local") {
			a.result = wrapped.At("local")
			return a, err
		}
	}
	a.printed += stdout
	return a, err
}

// failure says why an answer is not the one that was wanted.
func (a answer) failure() string {
	if a.result != nil {
		return strings.Join(pillar.Leaves(a.result), "\n")
	}
	lines := strings.Split(strings.TrimSpace(a.printed), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Error running") }); i >= 0 {
		return strings.Join(lines[i:], "\n")
	}
	return cmp.Or(lines[len(lines)-1], "salt-call printed nothing")
}
