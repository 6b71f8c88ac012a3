package syndic

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// rememberedJobs bounds how many jobs' origins are kept. Returns for older ones go to any master above.
const rememberedJobs = 10_000

// origin says where a job's returns go.
type origin struct {
	uplink *uplink
	// load describes a job that began below, for the job cache above.
	load *value.Map
}

type origins struct {
	mu    sync.Mutex
	byJID map[string]origin
	order []string
}

// remember keeps the first origin that it hears of.
func (o *origins) remember(jid string, from origin) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, known := o.byJID[jid]; known {
		return
	}
	if o.byJID == nil {
		o.byJID = map[string]origin{}
	}
	if len(o.order) == rememberedJobs {
		delete(o.byJID, o.order[0])
		o.order = o.order[1:]
	}
	o.byJID[jid], o.order = from, append(o.order, jid)
}

// take returns a job's origin, with its load the first time only.
func (o *origins) take(jid string) origin {
	o.mu.Lock()
	defer o.mu.Unlock()
	from := o.byJID[jid]
	if from.load != nil {
		o.byJID[jid] = origin{uplink: from.uplink}
	}
	return from
}

// watch sorts the events of the master below into the uplinks' queues.
func (s *syndic) watch(ctx context.Context, bus *eventbus.Listener) {
	for bus != nil {
		packed, err := bus.NextPacked(ctx)
		if err != nil {
			bus.Close()
			if ctx.Err() != nil {
				return
			}
			slog.Warn("Lost the event bus of the master below", "error", err)
			bus = s.joinBus(ctx)
		} else if event, err := packed.Unpack(); err == nil {
			s.sort(event, len(packed.Data))
		}
	}
}

func (s *syndic) sort(event eventbus.Event, size int) {
	rest, isJob := strings.CutPrefix(event.Tag, "salt/job/")
	jid, what, _ := strings.Cut(rest, "/")
	if id, ok := strings.CutPrefix(what, "ret/"); ok && isJob && event.Data.Has("return") {
		from := s.origins.take(jid)
		if from.uplink == nil {
			from.uplink = s.candidates(nil)[0]
		}
		from.uplink.add(item{event: event, size: size, jid: jid, minion: id, load: from.load})
		return
	}
	if isJob && what == "new" {
		load := value.NewMap()
		copyFields(load, event.Data, "jid", "fun", "arg", "tgt", "tgt_type", "user")
		s.origins.remember(jid, origin{uplink: s.candidates(nil)[0], load: load})
	}
	// What has a retcode is a return that a syndic further down has relayed already.
	if (s.options.Mode != "cluster" || listsExpectedMinions(event)) && !event.Data.Has("retcode") {
		for _, up := range s.uplinks {
			up.add(item{event: event, size: size})
		}
	}
}

// listsExpectedMinions picks the event that tells a command above whom to wait for.
// Its tag is the job id, after a prefix for each syndic that it has come through.
func listsExpectedMinions(event eventbus.Event) bool {
	_, isJID := jobcache.StartTime(path.Base(event.Tag))
	return isJID && event.Data.Has("minions")
}

// candidates orders the masters above: first, then the connected ones as syndic_failover says, then the rest.
func (s *syndic) candidates(first *uplink) []*uplink {
	var preferred, connected, rest []*uplink
	for _, up := range s.uplinks {
		switch {
		case up == first:
			preferred = append(preferred, up)
		case up.connected.Load():
			connected = append(connected, up)
		default:
			rest = append(rest, up)
		}
	}
	if s.options.Failover == "random" {
		rand.Shuffle(len(connected), func(i, j int) { connected[i], connected[j] = connected[j], connected[i] })
	}
	return slices.Concat(preferred, connected, rest)
}

func copyFields(to, from *value.Map, names ...string) {
	for _, name := range names {
		if v, ok := from.Get(name); ok {
			to.Set(name, v)
		}
	}
}
