package runners

import (
	"context"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/modules/saltutil"
	"github.com/saltsim/saltsim/implementation/value"
)

// allKinds are the kinds of extension that Salt's sync_all reports on. Each can be fetched, whether or not saltgo runs it.
const allKinds = "clouds modules states grains renderers returners output proxymodules runners wheel engines thorium " +
	"queues pillar utils sdb cache fileserver tops tokens serializers executors wrapper roster"

type syncArgs struct {
	Saltenvs  function.CommaList `arg:"saltenv" default:"\"base\""`
	Whitelist any                `arg:"extmod_whitelist"`
	Blacklist any                `arg:"extmod_blacklist"`
}

func syncRunners() []*runner {
	runners := []*runner{
		function.New("saltutil.sync_all", "Fetch every kind of extension from the file server, and list what changed.",
			func(ctx context.Context, e *env, a syncArgs) (*value.Map, error) {
				return e.sync(ctx, a, strings.Fields(allKinds))
			}),
	}
	for kind := range strings.FieldsSeq(allKinds) {
		name := strings.Replace(kind, "tokens", "eauth_tokens", 1)
		runners = append(runners, function.New("saltutil.sync_"+name, "Fetch salt://_"+kind+" for the master, and list what changed.",
			func(ctx context.Context, e *env, a syncArgs) (any, error) {
				changed, err := e.sync(ctx, a, []string{kind})
				return changed.At(kind), err
			}))
	}
	return runners
}

func (e *env) sync(ctx context.Context, a syncArgs, kinds []string) (*value.Map, error) {
	return asMinion(ctx, e, false, func(minion *execution.Env) (*value.Map, error) {
		return saltutil.SyncKinds(ctx, minion, kinds, a.Saltenvs, a.Whitelist, a.Blacklist)
	})
}
