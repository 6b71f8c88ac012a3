package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/value"
)

// maxPeerWait bounds how long a minion can have the master wait on its behalf.
const maxPeerWait = 10 * time.Minute

func peerGrants(table *value.Map, id string) eauth.ACL {
	return eauth.GrantsFor(table, func(pattern string) bool { return eauth.Matches(pattern, id) })
}

func (m *Master) peerTimeout(load *value.Map) time.Duration {
	seconds := min(cmp.Or(number(load, "timeout"), number(load, "tmo"), m.cfg.Timeout.Seconds()), maxPeerWait.Seconds())
	return time.Duration(seconds * float64(time.Second))
}

// peerJob is what a minion sends to have a job published.
type peerJob struct {
	// Fun separates the functions of a compound command with commas.
	Fun     string   `salt:"fun"`
	Arg     []any    `salt:"arg"`
	Ret     string   `salt:"ret"`
	NoParse []string `salt:"no_parse"`
}

// parse returns the job's function or functions, and their arguments as they travel.
func (j peerJob) parse() (fun any, arg []any) {
	names := strings.Split(j.Fun, ",")
	if len(names) == 1 {
		return j.Fun, function.ParseInput(j.Arg, j.NoParse...).Wire()
	}
	for i := range names { // each function's arguments come as one text
		var words []string
		if i < len(j.Arg) {
			words = strings.Fields(pyval.Str(j.Arg[i]))
		}
		arg = append(arg, function.ParseCommandLine(words, j.NoParse...).Wire())
	}
	return names, arg
}

// publishForPeer publishes a minion's job. The job id is empty if the peer
// option forbids the job or it names nobody.
func (m *Master) publishForPeer(ctx context.Context, r *Request) (publication, error) {
	var job peerJob
	if err := value.Decode(r.Load, &job); err != nil {
		return publication{}, fmt.Errorf("a job's %w", err)
	}
	if slices.ContainsFunc(strings.Split(job.Fun, ","), func(name string) bool { return name == "" || strings.HasPrefix(name, "publish.") }) {
		return publication{}, nil
	}
	fun, arg := job.parse()
	request := value.NewMap("cmd", "publish", "fun", fun, "arg", arg, "ret", job.Ret, "kwargs", value.NewMap("id", r.minion.id))
	copyFields(request, r.Load, "tgt", "tgt_type")
	load, err := parsePublishLoad(request)
	if err != nil {
		return publication{}, err
	}
	o := &outgoingJob{load: load, by: client{name: m.cfg.User, acl: peerGrants(m.cfg.Peer, r.minion.id)}, byMinion: true}
	published, err := m.publish(ctx, o)
	if errors.Is(err, errNotAuthorized) || errors.Is(err, errNoMinions) {
		slog.Info("A peer's job was not published", "minion", r.minion.id, "error", err)
		return publication{}, nil
	}
	return published, err
}

func (m *Master) peerPublish(ctx context.Context, r *Request) (any, error) {
	published, err := m.publishForPeer(ctx, r)
	if published.JID == "" {
		return value.NewMap(), err
	}
	return value.NewMap("jid", published.JID, "minions", published.Minions), err
}

// peerReturns gives the returns so far, to the minion that published the job only.
func (m *Master) peerReturns(_ context.Context, r *Request) (any, error) {
	jid, reply := text(r.Load, "jid"), value.NewMap()
	job, _ := m.jobs.Load(jid)
	if text(job, "cmd") != "publish" || text(mapping(job, "kwargs"), "id") != r.minion.id {
		return reply, nil
	}
	answers, err := m.jobs.Returns(jid)
	for _, answer := range answers {
		entry := value.NewMap()
		entry.Set("ret", answer.Value)
		if answer.Out != "" {
			entry.Set("out", answer.Out)
		}
		reply.Set(answer.Minion, entry)
	}
	return reply, err
}

// peerPublishAndWait is the older form, in which the master does the waiting.
func (m *Master) peerPublishAndWait(ctx context.Context, r *Request) (any, error) {
	events := m.bus.Subscribe("salt/job/")
	defer events.Close()
	published, err := m.publishForPeer(ctx, r)
	reply := value.NewMap()
	if published.JID == "" || err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, m.peerTimeout(r.Load))
	defer cancel()
	for reply.Len() < len(published.Minions) || m.cfg.OrderMasters {
		packed, err := events.NextPacked(ctx)
		if err != nil {
			break
		}
		id, mine := strings.CutPrefix(packed.Tag, "salt/job/"+published.JID+"/ret/")
		if !mine {
			continue
		}
		if event, err := packed.Unpack(); err == nil && text(r.Load, "form") == "full" {
			event.Data.Set("ret", event.Data.At("return"))
			event.Data.Delete("return")
			reply.Set(id, event.Data)
		} else if err == nil {
			reply.Set(id, event.Data.At("return"))
		}
	}
	return reply, nil
}

func (m *Master) peerRunner(ctx context.Context, r *Request) (any, error) {
	call := masterjob.Call{
		Function: text(r.Load, "fun"), User: m.cfg.User,
		Args: function.ParseInput(list(r.Load, "arg"), texts(r.Load, "no_parse")...),
	}
	noTarget := func(string) bool { return false }
	if !peerGrants(m.cfg.PeerRun, r.minion.id).AllowsCall(eauth.Call{Function: call.Function}, noTarget) {
		slog.Warn("Refused a runner that peer_run does not allow", "minion", r.minion.id, "function", clip(call.Function))
		return value.NewMap(), nil
	}
	return m.runners.Run(ctx, call).Value, nil
}
