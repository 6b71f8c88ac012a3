package master

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

// maxKeyBytes bounds the PEM that an unauthenticated peer can make the master store.
const maxKeyBytes = 16 << 10

// verdict is the act of a salt/auth event.
type verdict string

const (
	actAccept verdict = "accept"
	actPend   verdict = "pend"
	actReject verdict = "reject"
	actDeny   verdict = "denied"
	actFull   verdict = "full"
)

func (v verdict) refusal() wire.Outcome {
	switch v {
	case actPend:
		return wire.Pending
	case actFull:
		return wire.Full
	}
	return wire.Rejected
}

func (m *Master) signIn(ctx context.Context, envelope wire.Envelope) (any, error) {
	request, err := wire.ParseAuthRequest(envelope)
	if err != nil {
		return wire.BadLoad, nil
	}
	if refusal := request.AlgorithmRefusal(m.cfg.FIPSMode); refusal != nil {
		slog.Warn("Refused a sign-in for its encryption_algorithm or signing_algorithm", "minion", clip(request.ID),
			"algorithms", clip(request.EncAlgo+" "+request.SigAlgo), "fips_mode", m.cfg.FIPSMode)
		return refusal, nil
	}
	reply, act, err := m.answerSignIn(request)
	if err != nil || act == "" {
		return reply, err
	}
	m.metrics.countSignIn(act)
	if act == actDeny {
		slog.Error("A minion offered a key other than the one on file; it is in minions_denied", "minion", request.ID)
	} else {
		slog.Info("Authentication request", "minion", request.ID, "outcome", string(act))
	}
	if m.cfg.AuthEvents {
		m.fire(ctx, "salt/auth", value.NewMap(
			"result", act == actAccept || act == actPend, "act", string(act), "id", request.ID, "pub", request.Pub))
	}
	return reply, nil
}

// answerSignIn does the RSA work. It gives no verdict if the request has no valid minion id.
func (m *Master) answerSignIn(request wire.AuthRequest) (reply any, act verdict, err error) {
	if !m.signIns.enter(m.life.Done()) {
		return nil, "", errors.New("too many minions are signing in")
	}
	defer m.signIns.leave()
	if err := checkApplicant(request); err != nil {
		slog.Warn("Refused a sign-in", "minion", clip(request.ID), "error", err)
		reply, err = request.Refuse(m.identity.key, wire.Rejected)
		return reply, "", err
	}
	if act, err = m.judge(request); err != nil {
		return nil, "", err
	}
	if act != actAccept {
		reply, err = request.Refuse(m.identity.key, act.refusal())
		return reply, act, err
	}
	// Read the AES key before the last check of the minion's key. A minion deleted meanwhile then gets only the old AES key.
	aes := m.channel.key()
	minion, err := m.roster.find(request.ID)
	if err != nil {
		return nil, "", err
	}
	grant := wire.Grant{
		Master: m.identity.key, Minion: minion.key, AES: aes,
		PublishPort: m.PublishAddress().Port, PubSig: m.identity.signatures[request.SigAlgo],
	}
	if request.Version >= wire.Version3 {
		grant.Session = m.roster.grantSession(minion)
	}
	reply, err = request.Accept(grant)
	return reply, act, err
}

func checkApplicant(request wire.AuthRequest) error {
	if !keystore.ValidID(request.ID) {
		return keystore.ErrInvalidID
	}
	if len(request.Pub) > maxKeyBytes {
		return errors.New("its public key is larger than 16 KiB")
	}
	_, err := wire.ParsePublicKey(request.Pub)
	return err
}

// judge decides about a key and files it. One decision is made at a time, so
// that two keys cannot both be first for an id, nor two minions both fit under max_minions.
func (m *Master) judge(request wire.AuthRequest) (verdict, error) {
	m.minionLimit.Lock()
	defer m.minionLimit.Unlock()
	if m.cfg.MaxMinions > 0 && !m.minionLimit.hasRoom(request.ID, m.cfg.MaxMinions, m.publisher.Subscribers()) {
		return actFull, nil
	}
	act, err := m.judgeKey(request)
	if m.cfg.MaxMinions > 0 && act == actAccept && err == nil {
		m.minionLimit.reserve(request.ID)
	}
	return act, err
}

func (m *Master) judgeKey(request wire.AuthRequest) (verdict, error) {
	keys, id := m.fleet.Keys, request.ID
	if !m.cfg.OpenMode && keys.Has(keystore.Rejected, id) {
		return actReject, nil
	}
	state, stored, err := m.keyOnFile(id)
	switch same := keystore.SameKey(stored, request.Pub); {
	case err != nil:
		return "", err
	case same && state == keystore.Accepted:
		return actAccept, nil
	case m.cfg.OpenMode:
		return actAccept, keys.Write(keystore.Accepted, id, request.Pub)
	case !same && state != "":
		return actDeny, keys.Write(keystore.Denied, id, request.Pub)
	}
	act, destination := actPend, keystore.Pending
	if policy := (keystore.Policy{Config: m.cfg, Store: keys}); policy.Rejects(id) {
		act, destination = actReject, keystore.Rejected
	} else if policy.Accepts(id, request.AutosignGrains) {
		act, destination = actAccept, keystore.Accepted
	}
	switch state {
	case destination:
		return act, nil
	case keystore.Pending:
		return act, keys.Move(id, state, destination)
	}
	if act != actAccept && !m.pendingKeyLimit.admit(keys, destination, m.cfg.MaxPendingKeys) {
		if act == actPend {
			act = actFull
		}
		return act, nil
	}
	return act, keys.Write(destination, id, request.Pub)
}

// keyOnFile returns an id's accepted or pending key. It looks for an accepted
// one again at the end, because salt-key may move the key between two looks.
func (m *Master) keyOnFile(id string) (keystore.State, string, error) {
	for _, state := range []keystore.State{keystore.Accepted, keystore.Pending, keystore.Accepted} {
		if pem, err := m.fleet.Keys.Read(state, id); !errors.Is(err, fs.ErrNotExist) {
			return state, pem, err
		}
	}
	return "", "", nil
}

// identifySubscriber checks the hello on the TCP transport's publish port.
func (m *Master) identifySubscriber(hello []byte) (string, error) {
	id, token, err := wire.OpenHello(hello, m.channel.key())
	if err != nil {
		return "", err
	}
	minion, err := m.roster.find(id)
	if err != nil {
		return "", err
	}
	return id, minion.key.VerifyToken(token)
}

// revokeAuth lets a minion delete its own key.
func (m *Master) revokeAuth(ctx context.Context, r *Request) (any, error) {
	if !m.cfg.AllowMinionKeyRevoke {
		slog.Warn("A minion asked to revoke its key, but allow_minion_key_revoke is off", "minion", r.minion.id)
		return false, nil
	}
	if err := m.fleet.Keys.Delete(keystore.Accepted, r.minion.id); err != nil {
		return nil, err
	}
	m.fire(ctx, "salt/key", value.NewMap("result", true, "act", "delete", "id", r.minion.id))
	if m.cfg.RotateAESKey {
		m.rotate(ctx)
	}
	if m.cfg.PreserveMinionCache || r.Load.At("preserve_minion_cache") == true {
		return true, nil
	}
	return true, m.fleet.Cache.Forget(r.minion.id)
}
