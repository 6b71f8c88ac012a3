package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/store/minioncache"
	"github.com/saltsim/saltsim/implementation/value"
)

var (
	errNotAuthorized = errors.New("Authorization error occurred.")
	errNoMinions     = errors.New("Master could not resolve minions for target")
)

// outgoingJob is a job on its way to being published.
type outgoingJob struct {
	load *publishLoad
	by   client
	// byMinion marks a peer's job, which may not search pillar by pattern.
	byMinion bool

	matcher *target.Matcher
	minioncache.Selection
}

// publication is a published job and who is expected to answer.
type publication struct {
	JID     string
	Minions []string
}

// clientPublish answers the clear command publish.
func (m *Master) clientPublish(ctx context.Context, request *value.Map) any {
	user, known := m.identify(ctx, request, mapping(request, "kwargs"))
	if !known {
		return m.refusePublish(ctx, outline(request), "AuthenticationError", eauth.ErrRefused)
	}
	load, err := parsePublishLoad(request)
	if err != nil {
		slog.Warn("Refused a malformed job", "user", user.name, "error", clip(err.Error()))
		return refusal("PublishError", err.Error())
	}
	if user.unlimited && len(load.Options.AuthList) > 0 {
		user.acl, user.unlimited = load.Options.AuthList, false
	} else if !user.unlimited && m.jobs.Has(string(load.JID)) {
		return m.refusePublish(ctx, load.received, "AuthorizationError", errNotAuthorized)
	}
	o := &outgoingJob{load: load, by: user}
	published, err := m.publish(ctx, o)
	reply := value.NewMap("jid", published.JID, "minions", published.Minions, "missing", o.Missing)
	switch {
	case errors.Is(err, errNotAuthorized):
		return m.refusePublish(ctx, load.asMap(), "AuthorizationError", err)
	case errors.Is(err, errNoMinions):
		reply = value.NewMap("jid", nil, "minions", []any{}, "error", err.Error())
	case err != nil:
		slog.Error("Cannot publish a job", "user", user.name, "error", err)
		return refusal("PublishError", err.Error())
	}
	return value.NewMap("enc", "clear", "load", reply)
}

// outline shortens a request that has no valid credentials, so that its refusal cannot flood the bus.
func outline(load *value.Map) *value.Map {
	short := value.NewMap()
	for _, name := range []string{"cmd", "fun", "tgt", "tgt_type", "jid", "user"} {
		short.Set(name, clip(text(load, name)))
	}
	return short
}

func (m *Master) refusePublish(ctx context.Context, load *value.Map, name string, cause error) *value.Map {
	reply, tag := refusal(name, cause.Error()), "salt/job/error"
	if jid := text(load, "jid"); jobcache.ValidJID(jid) {
		tag = "salt/job/" + jid + "/error"
	}
	// Only these fields, so that an unauthenticated client cannot make the event look like a return.
	event := value.NewMap()
	copyFields(event, load, "cmd", "fun", "arg", "tgt", "tgt_type", "jid", "user")
	copyFields(event, reply, "error")
	m.fire(ctx, tag, event)
	return reply
}

// publishOwn publishes a job with the master's own authority.
func (m *Master) publishOwn(ctx context.Context, request *value.Map) error {
	load, err := parsePublishLoad(request)
	if err == nil {
		_, err = m.publish(ctx, &outgoingJob{load: load, by: client{name: m.cfg.User, unlimited: true}})
	}
	return err
}

// publish is the one way by which jobs leave the master, whoever asks.
func (m *Master) publish(ctx context.Context, o *outgoingJob) (publication, error) {
	if !o.by.unlimited {
		if err := o.load.readAsMinions(); err != nil {
			return publication{}, err
		}
	}
	calls := o.load.calls()
	targetErr := m.resolve(o)
	if m.blacklisted(o.by.name, calls) || !m.authorize(o, calls) {
		slog.Warn("Refused a job that the ACLs do not allow", "user", o.by.name, "function", clip(pyval.Str(o.load.Fun.wire())))
		return publication{}, errNotAuthorized
	}
	// A grant had to cover every minion that might match. Only those that are known to are waited for.
	o.DropUnknown()
	if targetErr != nil || len(o.Minions) == 0 && !m.cfg.OrderMasters {
		noMinions := fmt.Errorf("%w %s", errNoMinions, pyval.Str(o.load.Tgt))
		if targetErr != nil {
			slog.Warn("Cannot resolve a target", "error", targetErr)
			noMinions = fmt.Errorf("%w: %w", noMinions, targetErr)
		}
		return publication{}, noMinions
	}
	jid, err := m.record(ctx, o)
	if err != nil {
		return publication{}, fmt.Errorf("cannot store the job: %w", err)
	}
	// A minion whose key was just deleted must not be able to read this job.
	m.rotateIfAsked(ctx)
	job := m.jobFor(o, jid)
	m.announce(ctx, jid, o, job)
	slog.Info("Published a job", "user", o.by.name, "function", o.load.Fun.wire(), "jid", jid)
	m.metrics.published.Add(1)
	return publication{JID: jid, Minions: o.Minions}, m.channel.send(job, o.addressees())
}

// resolve finds the job's minions and rewrites its target as they will understand it.
func (m *Master) resolve(o *outgoingJob) error {
	tgt, tgtType, err := target.Expand(o.load.Tgt, o.load.TgtType, m.cfg.Nodegroups)
	if err != nil {
		return err
	}
	o.load.Tgt, o.load.TgtType = tgt, tgtType
	if o.matcher, err = target.Compile(tgt, tgtType, target.Options{}); err != nil {
		return err
	}
	o.Selection, err = m.fleet.Select(minioncache.Query{
		Target: tgt, Type: tgtType, Delimiter: o.load.Options.Delimiter,
		ExactPillar: o.byMinion, KnownOnly: o.byMinion && o.matcher.NeedsPillar(),
	})
	if o.byMinion && o.matcher.NeedsPillar() {
		o.narrow()
	}
	return err
}

// record stores the job before anyone hears of it, since Salt's CLI reads it from the cache.
func (m *Master) record(ctx context.Context, o *outgoingJob) (string, error) {
	jid := string(o.load.JID)
	if jid == "" {
		jid = m.newJID()
		if m.cfg.UniqueJID {
			jid += "_" + strconv.Itoa(os.Getpid())
		}
	}
	if o.load.Options.NoCache {
		if err := m.jobs.DiscardReturns(jid); err != nil {
			return "", err
		}
	}
	stored := o.load.asMap()
	stored.Set("jid", jid)
	stored.Set("user", o.by.name)
	if err := m.jobs.SaveJob(jid, stored, o.Minions); err != nil {
		return "", err
	}
	m.returners.SaveJob(ctx, jid, stored, o.Minions)
	return jid, nil
}

// jobFor builds what the minions receive.
func (m *Master) jobFor(o *outgoingJob, jid string) *value.Map {
	load, options := o.load, o.load.Options.Others
	job := value.NewMap("ret", load.Ret, "fun", load.Fun.wire(), "arg", load.Arg,
		"tgt", load.Tgt, "tgt_type", load.TgtType, "jid", jid, "user", o.by.name)
	copyFields(job, load.received, "to")
	if m.cfg.MasterID != "" {
		job.Set("master_id", m.cfg.MasterID)
	}
	copyFields(job, options, "master_id", "id", "metadata", "ret_config", "ret_kwargs", "start_event")
	// An executor can run a function as another user, which no grant provides for.
	if o.by.unlimited {
		copyFields(job, options, "module_executors", "executor_opts")
	}
	if delimiter := load.Options.Delimiter; delimiter != "" && delimiter != ":" {
		job.Set("delimiter", delimiter)
	}
	if m.cfg.OrderMasters {
		job.Set("auth_list", append([]any{}, o.by.acl...))
	}
	return job
}

func (m *Master) announce(ctx context.Context, jid string, o *outgoingJob, job *value.Map) {
	// Through a syndic, this first event tells the master above whom to wait for.
	if _, isTime := jobcache.StartTime(jid); isTime {
		m.fire(ctx, jid, value.NewMap("minions", o.Minions))
	}
	event := value.NewMap("minions", o.Minions, "missing", o.Missing)
	copyFields(event, job, "jid", "tgt_type", "tgt", "user", "fun", "arg")
	m.fire(ctx, "salt/job/"+jid+"/new", event)
	m.fire(ctx, "salt/job/"+jid+"/publish", job)
}

// addressees returns the targeted minions if the target matches on ids alone, and otherwise nil.
func (o *outgoingJob) addressees() []string {
	if o.matchesByID() {
		return o.Minions
	}
	return nil
}

func (o *outgoingJob) matchesByID() bool {
	return slices.Contains([]string{"glob", "pcre", "list"}, o.load.TgtType)
}
