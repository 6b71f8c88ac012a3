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

// request is an encrypted request that has passed every check.
type request struct {
	envelope wire.Envelope
	load     *value.Map
	nonce    string
	key      *wire.Crypticle
	// minion is nil only for a file request below version 3, which carries no id.
	minion *member
}

// command is one thing that a minion may ask for.
type command struct {
	run func(context.Context, *request) (any, error)
	// anonymous commands need no id.
	anonymous bool
	// ownReply commands are answered as run says, with no seal around it.
	ownReply bool
	// acknowledges is set where any sealed reply tells the minion that its data is safe.
	acknowledges bool
}

// minionCommands is the allow-list of encrypted commands.
func (m *Master) minionCommands() map[string]command {
	commands := map[string]command{
		"_return":             {run: m.takeReturn, acknowledges: true},
		"_syndic_return":      {run: m.takeSyndicReturns, acknowledges: true},
		"_minion_event":       {run: m.takeEvents},
		"_pillar":             {run: m.servePillar, ownReply: true},
		"_master_opts":        {run: m.stateOptions, anonymous: true},
		"_file_recv":          {run: m.receiveFile},
		"_mine":               {run: m.updateMine},
		"_mine_get":           {run: m.readMine},
		"_mine_delete":        {run: m.deleteFromMine},
		"_mine_flush":         {run: m.flushMine},
		"minion_pub":          {run: m.peerPublish},
		"pub_ret":             {run: m.peerReturns},
		"minion_publish":      {run: m.peerPublishAndWait},
		"minion_runner":       {run: m.peerRunner},
		"revoke_auth":         {run: m.revokeAuth},
		"_master_tops":        {run: answer(value.NewMap())}, // master_tops stops the start, so there are none
		"_register_resources": {run: answer(nil)},
	}
	for _, name := range fileserver.Commands() {
		commands[name] = command{anonymous: true, run: func(ctx context.Context, r *request) (any, error) {
			return m.site.Files.Request(ctx, name, r.load)
		}}
	}
	return commands
}

func answer(reply any) func(context.Context, *request) (any, error) {
	return func(context.Context, *request) (any, error) { return reply, nil }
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
	var r *request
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
		name = text(r.load, "cmd")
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
func (m *Master) authenticate(envelope wire.Envelope) (*request, error) {
	r := &request{envelope: envelope, key: m.channel.key()}
	current := envelope.Version >= wire.Version3
	var err error
	if current {
		if r.minion, err = m.roster.find(envelope.ID); err != nil {
			return nil, err
		}
		if r.key = m.roster.session(r.minion); r.key == nil {
			return nil, errStaleKey
		}
	}
	if r.load, err = r.key.OpenLoad(envelope.Sealed); errors.Is(err, wire.ErrAuthentication) {
		return nil, fmt.Errorf("%w: %w", errStaleKey, err)
	} else if err != nil {
		return nil, err
	}
	var token []byte
	r.nonce, token = wire.TakeCredentials(r.load)
	switch {
	case current && r.load.At("id") != envelope.ID:
		return nil, errors.New("the id inside differs from the id outside")
	case current && m.cfg.RequestServerTTL > 0 && time.Since(time.Unix(int64(number(r.load, "ts")), 0)) > m.cfg.RequestServerTTL:
		return nil, errors.New("it is older than request_server_ttl")
	case !current && !r.load.Has("id"):
		return r, nil
	case !current:
		if r.minion, err = m.roster.find(text(r.load, "id")); err != nil || token == nil {
			return r, err
		}
	}
	return r, r.minion.key.VerifyToken(token)
}

func (m *Master) runSealed(ctx context.Context, name string, r *request) (any, error) {
	command, known := m.commands[name]
	if !known {
		slog.Debug("A minion sent an unknown command", "command", clip(name))
		return r.key.Seal(value.NewMap(), r.nonce)
	}
	if r.minion == nil && !command.anonymous {
		return wire.BadLoad, nil
	}
	reply, err := command.run(ctx, r)
	if command.ownReply || err != nil && command.acknowledges {
		return reply, err
	}
	if err != nil {
		slog.Error("A command failed", "command", name, "minion", text(r.load, "id"), "error", err)
		reply = ""
	}
	return r.key.Seal(reply, r.nonce)
}

// stateOptions gives the settings that the master imposes on state runs.
func (m *Master) stateOptions(_ context.Context, r *request) (any, error) {
	roots := value.NewMap()
	for _, env := range m.site.Files.Envs() {
		roots.Set(env, []any{})
	}
	names := []string{"top_file_merging_strategy", "env_order", "default_top"}
	if !pyval.Truthy(r.load.At("env_only")) {
		names = append(names, "renderer", "failhard", "state_top", "state_top_saltenv", "nodegroups", "state_auto_order",
			"state_events", "state_aggregate", "jinja_env", "jinja_sls_env", "jinja_lstrip_blocks", "jinja_trim_blocks")
	}
	options := value.NewMap()
	options.Set("file_roots", roots)
	copyFields(options, m.cfg.Opts, names...)
	return options, nil
}
