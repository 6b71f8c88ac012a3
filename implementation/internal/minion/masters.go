package minion

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// A link is the minion's connection to one master.
type link struct {
	*protocol.Client
	name       string // as configured
	subscribed atomic.Bool
}

// masters holds a link to each configured master, in order of preference.
type masters struct {
	links []*link
	// chosen is the master to use while none is subscribed to: the last that was, or the one a Caller signed in to.
	chosen atomic.Pointer[link]
}

// prepare loads or makes the minion's key and builds the links, without connecting.
func (m *masters) prepare(cfg *config.Minion, grains *value.Map) error {
	if cfg.Masterless() {
		return nil
	}
	shared, err := clientConfig(cfg, grains)
	if err != nil {
		return err
	}
	names := slices.Clone(cfg.Masters)
	if cfg.RandomMaster || cfg.MasterShuffle {
		rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	}
	for _, name := range names {
		host, port, err := cfg.MasterEndpoint(name)
		if err != nil {
			return err
		}
		shared.Master = net.JoinHostPort(host, strconv.Itoa(port))
		client, err := protocol.New(shared)
		if err != nil {
			return err
		}
		m.links = append(m.links, &link{Client: client, name: name})
	}
	m.chosen.Store(m.links[0])
	return nil
}

func clientConfig(cfg *config.Minion, grains *value.Map) (client protocol.Config, err error) {
	client = protocol.Config{
		ID: cfg.ID, Transport: cfg.Transport, Filtering: cfg.ZMQFiltering, SignReturns: cfg.MinionSignMessages,
		EncryptionAlgorithm: cfg.EncryptionAlgorithm, SigningAlgorithm: cfg.SigningAlgorithm,
		MinimumVersion: cfg.MinimumAuthVersion,
		Trust: protocol.Trust{
			KeyFile: filepath.Join(cfg.PKIDir, "minion_master.pub"), Fingerprint: cfg.MasterFinger,
			HashType: cfg.HashType, SignedJobs: cfg.SignPubMessages, Anyone: cfg.OpenMode,
		},
		Timing: protocol.Timing{
			// Salt spends this long in short tries, each of which a busy master must work through.
			SignInTimeout:  cfg.AuthTimeout * time.Duration(cfg.AuthTries),
			RequestTimeout: cfg.RequestTimeout, RequestTries: cfg.RequestTries,
			AcceptanceWait: cfg.AcceptanceWaitTime, AcceptanceWaitMax: cfg.AcceptanceWaitTimeMax, RetryRejected: cfg.RejectedRetry,
			Reconnect:    time.Duration(cfg.ReconDefaultMillis) * time.Millisecond,
			ReconnectMax: time.Duration(cfg.ReconMaxMillis) * time.Millisecond,
			ReauthDelay:  cfg.ReauthDelay,
		},
	}
	// As in Salt, the default gives way to the port that the master announces.
	if cfg.PublishPort != 4505 {
		client.PublishPort = cfg.PublishPort
	}
	if len(cfg.AutosignGrains) > 0 {
		client.AutosignGrains = subset(grains, cfg.AutosignGrains)
	}
	if client.TLS, err = transport.ClientTLS(cfg.SSL); err != nil {
		return client, err
	}
	if cfg.VerifyMasterPubkeySign {
		path := filepath.Join(cfg.PKIDir, cfg.MasterSignKeyName+".pub")
		if client.Trust.Signer, err = wire.ParsePublicKey(hostinfo.Text(path)); err != nil {
			return client, fmt.Errorf("verify_master_pubkey_sign needs the master's signing key in %s: %w", path, err)
		}
	}
	client.Key, err = wire.LoadOrCreateKey(cfg.PKIDir, "minion", cfg.KeySize, "")
	return client, err
}

func (m *masters) close() {
	for _, l := range m.links {
		l.Close()
	}
}

// current returns the master for requests that belong to none in particular, or nil if there is none.
func (m *masters) current() *link {
	for _, l := range m.links {
		if l.subscribed.Load() {
			return l
		}
	}
	return m.chosen.Load()
}

// each tells every connected master something, all at once. It fails only if none of them heard.
func (m *masters) each(tell func(*link) error) error {
	listeners := slices.DeleteFunc(slices.Clone(m.links), func(l *link) bool { return !l.subscribed.Load() })
	if len(listeners) < 2 {
		if only := m.current(); only != nil {
			return tell(only)
		}
		return execution.ErrMasterless
	}
	failures := make([]error, len(listeners))
	var all sync.WaitGroup
	for i, l := range listeners {
		all.Go(func() { failures[i] = tell(l) })
	}
	all.Wait()
	if slices.Contains(failures, nil) {
		return nil
	}
	return errors.Join(failures...)
}

// signInToAny tries each master once, in order, and chooses the first that accepts the minion.
func (m *masters) signInToAny(ctx context.Context, order []*link) (*link, error) {
	var failures []error
	for _, l := range order {
		err := l.TrySignIn(ctx)
		if err == nil {
			m.chosen.Store(l)
			return l, nil
		}
		failures = append(failures, fmt.Errorf("master %s: %w", l.name, err))
	}
	return nil, errors.Join(failures...)
}
