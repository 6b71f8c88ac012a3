package protocol

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

// Why a sign-in did not succeed.
var (
	ErrPending  = errors.New("the master has not accepted this minion's key yet")
	ErrRejected = errors.New("the master has rejected this minion's key, or holds another key for its id")
	ErrFull     = errors.New("the master has reached max_minions")
	// ErrAlgorithm is wrapped when the master will not use the minion's encryption_algorithm or signing_algorithm.
	ErrAlgorithm = errors.New("a master in FIPS mode needs the minion options encryption_algorithm: OAEP-SHA224 and signing_algorithm: PKCS1v15-SHA224")
	// ErrUntrusted is wrapped when the master is not the one expected, or too old.
	ErrUntrusted = errors.New("the master is not trusted")
	// ErrUnreachable is wrapped when a request or sign-in could not even be sent.
	ErrUnreachable = transport.ErrUnreachable
)

// TrySignIn makes one attempt to sign in, even if signed in already.
func (c *Client) TrySignIn(ctx context.Context) error {
	_, err := c.renew(ctx, c.session.Load())
	return err
}

// SignIn keeps trying while the key is pending or the master is away or full.
// It gives up when ctx ends, the key is rejected, or the master is not trusted.
func (c *Client) SignIn(ctx context.Context) error {
	_, err := c.renewWithRetries(ctx, c.session.Load())
	return err
}

func (c *Client) renewWithRetries(ctx context.Context, stale *session) (*session, error) {
	timing := c.config.Timing
	for waits, failures := 0, 0; ; {
		s, err := c.renew(ctx, stale)
		var backoff time.Duration
		switch {
		case err == nil:
			return s, nil
		case ctx.Err() != nil, c.needsOperator(err):
			return nil, err
		case errors.Is(err, ErrPending), errors.Is(err, ErrRejected), errors.Is(err, ErrFull):
			backoff = doubled(timing.AcceptanceWait, timing.AcceptanceWaitMax, waits)
			waits++
		default:
			backoff = timing.reconnectDelay(failures)
			failures++
		}
		c.config.Logger.Warn("cannot sign in; will try again", "id", c.config.ID, "master", c.config.Master,
			"in", backoff.Round(time.Millisecond), "error", err)
		if cause := delay.Sleep(ctx, backoff); cause != nil {
			return nil, fmt.Errorf("%w: %w", cause, err)
		}
	}
}

// needsOperator reports whether trying again cannot help without an operator.
func (c *Client) needsOperator(err error) bool {
	return errors.Is(err, ErrUntrusted) || errors.Is(err, transport.ErrClosed) ||
		errors.Is(err, ErrRejected) && !c.config.Timing.RetryRejected
}

// renew returns a session newer than stale, signing in unless someone else just has.
func (c *Client) renew(ctx context.Context, stale *session) (*session, error) {
	select {
	case c.signingIn <- struct{}{}:
		defer func() { <-c.signingIn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if current := c.session.Load(); current != stale {
		return current, nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.config.Timing.SignInTimeout)
	defer cancel()
	start := time.Now()
	s, err := c.signIn(ctx, stale, c.requester.Request)
	if err == nil {
		c.session.Store(s)
	}
	if hook := c.config.Hooks.SignIn; hook != nil {
		hook(time.Since(start), err)
	}
	return s, err
}

func (c *Client) signIn(ctx context.Context, previous *session, send sender) (*session, error) {
	known, err := c.knownMaster(previous)
	if err != nil {
		return nil, err
	}
	request := wire.AuthRequest{
		Version: c.config.Version, ID: c.config.ID, Nonce: wire.NewNonce(), Pub: c.config.Key.Public().PEM(),
		EncAlgo: c.config.EncryptionAlgorithm, SigAlgo: c.config.SigningAlgorithm, AutosignGrains: c.config.AutosignGrains,
	}
	token := []byte(wire.NewKeyString())
	if known != nil {
		if request.Token, err = known.Encrypt(request.EncAlgo, token); err != nil {
			return nil, err
		}
	}
	answer, err := send(ctx, request.Envelope())
	if err != nil {
		return nil, err
	}
	reply, err := wire.ParseAuthReply(answer)
	if err != nil && (strings.HasSuffix(err.Error(), "bad enc algo") || strings.HasSuffix(err.Error(), "bad sig algo")) {
		return nil, fmt.Errorf("%w; %w", err, ErrAlgorithm)
	} else if err != nil {
		return nil, err
	}
	if reply.Outcome != wire.Accepted {
		return nil, c.refusal(reply, request, known)
	}
	master, err := c.trustedMaster(reply, request, known)
	if err == nil && reply.Version == wire.Version1 && known != nil && known.Equal(master) {
		err = c.checkToken(reply, token)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUntrusted, err)
	}
	s, err := c.newSession(reply, master, previous)
	if err == nil && c.config.Trust.KeyFile != "" && (known == nil || !known.Equal(master)) {
		err = wire.SavePublicKey(c.config.Trust.KeyFile, master)
	}
	return s, err
}

func (c *Client) knownMaster(previous *session) (*wire.PublicKey, error) {
	if c.config.Trust.KeyFile == "" {
		if previous == nil {
			return c.remembered, nil
		}
		return previous.master, nil
	}
	known, err := wire.LoadPublicKey(c.config.Trust.KeyFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: its stored key is unreadable: %w", ErrUntrusted, err)
	}
	return known, nil
}

// refusal believes a rejection, which stops a minion, only if the master it knows signed it.
func (c *Client) refusal(reply *wire.AuthReply, request wire.AuthRequest, known *wire.PublicKey) error {
	if reply.Outcome == wire.Pending {
		return ErrPending
	}
	if reply.Outcome == wire.Full {
		return ErrFull
	}
	if known != nil && (reply.Version < min(c.config.MinimumVersion, wire.Version2) || reply.Verify(known, request) != nil) {
		return errors.New("the key was rejected by a master other than the one on record")
	}
	return ErrRejected
}

func (c *Client) trustedMaster(reply *wire.AuthReply, request wire.AuthRequest, known *wire.PublicKey) (*wire.PublicKey, error) {
	trust := c.config.Trust
	if reply.Version < c.config.MinimumVersion {
		return nil, fmt.Errorf("it speaks protocol version %d, and minimum_auth_version is %d", reply.Version, c.config.MinimumVersion)
	}
	master, err := c.config.Shared.masterKey(reply.MasterKey)
	if err != nil {
		return nil, fmt.Errorf("its key: %w", err)
	}
	switch {
	case trust.Signer != nil && reply.PubSig == "":
		return nil, errors.New("verify_master_pubkey_sign is set, and the master does not sign its key (master_sign_pubkey)")
	case trust.Signer != nil:
		if err := reply.VerifyMasterKey(trust.Signer, request.SigAlgo); err != nil {
			return nil, fmt.Errorf("its key was not signed by the signing key: %w", err)
		}
	case known != nil && !known.Equal(master) && !trust.Anyone:
		return nil, fmt.Errorf("the master key has changed; if that is expected, remove %s and restart the minion",
			cmp.Or(trust.KeyFile, "the stored key"))
	}
	if trust.Fingerprint != "" {
		actual, err := wire.Fingerprint(reply.MasterKey, trust.HashType)
		if err != nil {
			return nil, err
		}
		if actual != trust.Fingerprint {
			return nil, fmt.Errorf("master_finger is %s, and the master's key has %s", trust.Fingerprint, actual)
		}
	}
	if err := reply.Verify(master, request); err != nil {
		return nil, fmt.Errorf("its reply: %w", err)
	}
	return master, nil
}

// checkToken stands in for the signature that version 1 lacks: only the master on record could read the token.
func (c *Client) checkToken(reply *wire.AuthReply, token []byte) error {
	echo, err := c.config.Key.Decrypt(c.config.EncryptionAlgorithm, reply.Token)
	if err != nil || subtle.ConstantTimeCompare(echo, token) != 1 {
		return errors.New("it could not read a token encrypted to its key")
	}
	return nil
}

func (c *Client) newSession(reply *wire.AuthReply, master *wire.PublicKey, previous *session) (*session, error) {
	algorithm := c.config.EncryptionAlgorithm
	name := jobKeyName{master: reply.MasterKey, proof: string(reply.AESProof), signed: c.config.Trust.SignedJobs}
	s := &session{
		version: min(reply.Version, c.config.Version), master: master,
		publishPort: cmp.Or(c.config.PublishPort, reply.PublishPort),
	}
	if previous != nil && previous.jobs.name == name {
		s.jobs, s.formerJobs = previous.jobs, previous.formerJobs
	} else {
		var err error
		s.jobs, err = c.config.Shared.jobKey(name, master, func() (*wire.Crypticle, error) {
			aes, err := c.config.Key.DecryptCrypticle(algorithm, reply.AES)
			if err != nil {
				return nil, err
			}
			return aes, reply.VerifyAES(master, aes)
		})
		if err != nil {
			return nil, fmt.Errorf("the master's AES key: %w", err)
		}
		if previous != nil {
			s.formerJobs = previous.jobs
		}
	}
	s.requests = s.jobs.aes
	if s.version >= wire.Version3 {
		var err error
		if s.requests, err = c.config.Key.DecryptCrypticle(algorithm, reply.Session); err != nil {
			return nil, fmt.Errorf("the session key: %w", err)
		}
	}
	return s, nil
}
