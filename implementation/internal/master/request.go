package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/files/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

// Request is an encrypted request that has passed every check.
type Request struct {
	// Load is what the minion sent, without its credentials.
	Load *value.Map

	envelope wire.Envelope
	nonce    string
	key      *wire.Crypticle
	// minion is nil only for a file request below version 3, which carries no id.
	minion *member
}

// Handler answers one of the commands that a minion may send.
type Handler struct {
	Run func(context.Context, *Request) (any, error)
	// anonymous commands need no id.
	anonymous bool
	// ownReply commands are answered as Run says, with no seal around it.
	ownReply bool
	// acknowledges is set where any sealed reply tells the minion that its data is safe.
	acknowledges bool
}

// minionHandlers is the allow-list of encrypted commands.
func (m *Master) minionHandlers() map[string]Handler {
	commands := map[string]Handler{
		"_return":             {Run: m.takeReturn, acknowledges: true},
		"_syndic_return":      {Run: m.takeSyndicReturns, acknowledges: true},
		"_minion_event":       {Run: m.takeEvents},
		"_pillar":             {Run: m.servePillar, ownReply: true},
		"_master_opts":        {Run: m.stateOptions, anonymous: true},
		"_file_recv":          {Run: m.receiveFile},
		"_mine":               {Run: m.updateMine},
		"_mine_get":           {Run: m.readMine},
		"_mine_delete":        {Run: m.deleteFromMine},
		"_mine_flush":         {Run: m.flushMine},
		"minion_pub":          {Run: m.peerPublish},
		"pub_ret":             {Run: m.peerReturns},
		"minion_publish":      {Run: m.peerPublishAndWait},
		"minion_runner":       {Run: m.peerRunner},
		"revoke_auth":         {Run: m.revokeAuth},
		"_master_tops":        {Run: m.serveTops},
		"_ext_nodes":          {Run: m.serveTops}, // its name before 2018
		"_register_resources": {Run: answer(nil)},
	}
	for _, name := range fileserver.Commands() {
		commands[name] = Handler{anonymous: true, Run: func(ctx context.Context, r *Request) (any, error) {
			return m.trees.Files.Request(ctx, name, r.Load)
		}}
	}
	return commands
}

func answer(reply any) func(context.Context, *Request) (any, error) {
	return func(context.Context, *Request) (any, error) { return reply, nil }
}

// accept takes a request from the transport. Every request gets a reply, or its
// sender's socket would stay blocked.
func (m *Master) accept(message *transport.Request) {
	arrived := time.Now()
	m.metrics.inFlight.Add(1)
	m.dispatcher.Dispatch(func() {
		ctx, done := context.WithCancel(m.life)
		defer done()
		name, reply := m.handle(ctx, message)
		if err := message.Reply(reply); err != nil {
			slog.Error("Cannot send a reply", "command", name, "error", err)
		}
		m.metrics.countRequest(name, time.Since(arrived))
	})
}

func (m *Master) handle(ctx context.Context, message *transport.Request) (name string, reply any) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("A request failed", "command", clip(name), "panic", cause, "stack", string(debug.Stack()))
			reply = wire.DispatchFailed
		}
	}()
	envelope, err := wire.ParseEnvelope(message.Body)
	if err == nil && envelope.Version < m.cfg.MinimumAuthVersion {
		err = fmt.Errorf("protocol version %d is below minimum_auth_version %d", envelope.Version, m.cfg.MinimumAuthVersion)
	}
	var r *Request
	if err == nil && envelope.Clear == nil {
		if r, err = m.authenticate(envelope); err == nil {
			message.Trust()
		}
	} else if err == nil && envelope.Bulk != nil {
		var refused *value.Map
		if refused, err = m.admitBulk(ctx, message, &envelope); refused != nil {
			return refusedRequest, refused
		}
	}
	if err != nil {
		level := slog.LevelWarn
		if errors.Is(err, errStaleKey) {
			level = slog.LevelDebug
		}
		slog.Log(ctx, level, "Refused a request", "peer", message.Remote().String(), "minion", clip(envelope.ID), "error", err)
		return refusedRequest, wire.BadLoad
	}
	if r == nil {
		name = text(envelope.Clear, "cmd")
		reply, err = m.runClear(ctx, name, envelope)
	} else {
		name = text(r.Load, "cmd")
		reply, err = m.runSealed(ctx, name, r)
	}
	if err != nil {
		if ctx.Err() == nil {
			slog.Error("A request failed", "command", clip(name), "minion", envelope.ID, "error", err)
		}
		return name, wire.DispatchFailed
	}
	return name, reply
}

// errStaleKey is routine after a restart or a rotation: the minion signs in again.
var errStaleKey = errors.New("it is not sealed with the current key")

// authenticate opens an encrypted request and proves who sent it.
func (m *Master) authenticate(envelope wire.Envelope) (*Request, error) {
	r := &Request{envelope: envelope}
	current := envelope.Version >= wire.Version3
	var err error
	if current {
		if r.minion, err = m.roster.find(envelope.ID); err != nil {
			return nil, err
		}
		r.key = m.roster.session(r.minion)
	} else {
		r.key = m.channel.key()
	}
	if err = r.open(); errors.Is(err, errStaleKey) && current && m.roster.shared {
		r.key = m.roster.sharedSession(r.minion)
		err = r.open()
	}
	if err != nil {
		return nil, err
	}
	var token []byte
	r.nonce, token = wire.TakeCredentials(r.Load)
	switch {
	case current && r.Load.At("id") != envelope.ID:
		return nil, errors.New("the id inside differs from the id outside")
	case current && m.cfg.RequestServerTTL > 0 && time.Since(time.Unix(int64(number(r.Load, "ts")), 0)) > m.cfg.RequestServerTTL:
		return nil, errors.New("it is older than request_server_ttl")
	case !current && !r.Load.Has("id"):
		return r, nil
	case !current:
		if r.minion, err = m.roster.find(text(r.Load, "id")); err != nil || token == nil {
			return r, err
		}
	}
	return r, r.minion.key.VerifyToken(token)
}

func (r *Request) open() (err error) {
	if r.key == nil {
		return errStaleKey
	}
	if r.Load, err = r.key.OpenLoad(r.envelope.Sealed); errors.Is(err, wire.ErrAuthentication) {
		return fmt.Errorf("%w: %w", errStaleKey, err)
	}
	return err
}

func (m *Master) runSealed(ctx context.Context, name string, r *Request) (any, error) {
	command, known := m.handlers[name]
	if !known {
		slog.Debug("A minion sent an unknown command", "command", clip(name))
		return r.key.Seal(value.NewMap(), r.nonce)
	}
	if r.minion == nil && !command.anonymous {
		return wire.BadLoad, nil
	}
	reply, err := command.Run(ctx, r)
	if command.ownReply || err != nil && command.acknowledges {
		return reply, err
	}
	if err != nil {
		slog.Error("A command failed", "command", name, "minion", text(r.Load, "id"), "error", err)
		reply = ""
	}
	return r.key.Seal(reply, r.nonce)
}

// stateOptions gives the settings that the master imposes on state runs.
func (m *Master) stateOptions(_ context.Context, r *Request) (any, error) {
	roots := value.NewMap()
	for _, env := range m.trees.Files.Envs() {
		roots.Set(env, []any{})
	}
	names := []string{"top_file_merging_strategy", "env_order", "default_top"}
	if !pyval.Truthy(r.Load.At("env_only")) {
		names = append(names, "renderer", "failhard", "state_top", "state_top_saltenv", "nodegroups", "state_auto_order",
			"state_events", "state_aggregate", "jinja_env", "jinja_sls_env", "jinja_lstrip_blocks", "jinja_trim_blocks")
	}
	options := value.NewMap()
	options.Set("file_roots", roots)
	copyFields(options, m.cfg.Opts, names...)
	return options, nil
}
