// Package protocol is the minion's side of Salt's protocol: signing in, making
// requests and receiving jobs. The Go minion, the syndic and thousands of
// virtual minions in one process all use it.
//
// Like everything under x, it is exported for sim and harness only and may change in any release.
package protocol

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

type (
	// Key is a minion's RSA key pair. Any number of clients may share one.
	Key = wire.PrivateKey
	// PublicKey is the public half of a key pair.
	PublicKey = wire.PublicKey
	// Return is a job's result.
	Return = wire.Return
	// PillarRequest asks for a minion's pillar, and is how a master learns its grains.
	PillarRequest = wire.PillarRequest
)

// GenerateKey makes a key pair of Salt's default size.
func GenerateKey() (*Key, error) { return wire.GenerateKey(wire.MinKeyBits) }

// GenerateThrowawayKey makes a key that is cheap to use and to break, for the minions of a site that lasts one run.
func GenerateThrowawayKey() (*Key, error) { return wire.GenerateThrowawayKey() }

// ParseKey reads what Key.PEM writes.
func ParseKey(pem []byte) (*Key, error) { return wire.ParsePrivateKey(pem, "") }

// Config describes one minion and its master. Only ID, Key and Master are required.
type Config struct {
	ID  string
	Key *Key

	// Master is host:port of the master's ret_port.
	Master string
	// PublishPort overrides the port that the master announces, as behind a proxy.
	PublishPort int
	// Transport is "zeromq", the default, "tcp" or "ws".
	Transport string
	TLS       *tls.Config
	KeepAlive *net.KeepAliveConfig
	// Dial replaces the dialer, to choose a source address or inject faults.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// MaxRequestConnections makes overlapping requests queue if above zero.
	// With 1, a subscribed client holds exactly two connections.
	MaxRequestConnections int
	// Filtering is zmq_filtering. Under it, a Syndic receives the jobs of all minions.
	Filtering, Syndic bool

	Trust Trust
	// MinimumVersion is the oldest protocol accepted from a master, and Version
	// the newest offered. Both default to 3; Salt 2016.3 needs a minimum of 1.
	MinimumVersion, Version int
	// EncryptionAlgorithm and SigningAlgorithm are Salt's options, and default to SHA-1.
	EncryptionAlgorithm, SigningAlgorithm string
	// SignReturns is minion_sign_messages.
	SignReturns    bool
	AutosignGrains *value.Map

	Timing Timing
	Hooks  Hooks
	// Shared lets the clients of one process do identical work once.
	Shared *Shared
	// Logger defaults to slog's.
	Logger *slog.Logger
}

// Trust says which master to believe. By default it is the first one that accepts the minion.
type Trust struct {
	// KeyFile keeps that master's key between runs. Without it the key is kept in memory.
	KeyFile string
	// Fingerprint is master_finger, under HashType.
	Fingerprint, HashType string
	// Signer is master_sign.pub under verify_master_pubkey_sign. The master's key
	// must then be signed by it, and may change.
	Signer *PublicKey
	// Anyone is open_mode: the master's key may change.
	Anyone bool
	// SignedJobs is the minion's sign_pub_messages: jobs without the master's signature are dropped.
	SignedJobs bool
}

// Timing sets deadlines and delays. A zero field takes the default shown.
type Timing struct {
	// SignInTimeout bounds one sign-in attempt: 60 s.
	SignInTimeout time.Duration
	// RequestTimeout bounds each of a request's RequestTries: 60 s, 3 times.
	RequestTimeout time.Duration
	RequestTries   int
	// AcceptanceWait separates attempts while the key is pending: 10 s. If
	// AcceptanceWaitMax is set, the wait doubles up to it.
	AcceptanceWait, AcceptanceWaitMax time.Duration
	// RetryRejected makes a rejected key wait like a pending one.
	RetryRejected bool
	// Reconnect is the first wait for a master that cannot be reached: 1 s. It
	// doubles up to ReconnectMax, 10 s, and each wait is drawn from half to one and a half times that.
	Reconnect, ReconnectMax time.Duration
	// ReauthDelay is the longest random wait before signing in after a key rotation: none.
	ReauthDelay time.Duration
}

// Hooks observe a client. They may be called from any goroutine, and must not call the client.
type Hooks struct {
	// SignIn follows each attempt. err is nil if accepted, and may be ErrPending, ErrRejected or ErrFull.
	SignIn func(took time.Duration, err error)
	// Request follows each request, its resends included.
	Request func(cmd string, took time.Duration, err error)
}

func (c *Config) complete() error {
	if c.ID == "" || c.Key == nil {
		return errors.New("a minion needs an id and a key")
	}
	if _, _, err := net.SplitHostPort(c.Master); err != nil {
		return fmt.Errorf("the master's address must be host:port: %w", err)
	}
	c.Version = cmp.Or(c.Version, wire.Version3)
	c.MinimumVersion = cmp.Or(c.MinimumVersion, c.Version)
	if c.MinimumVersion < wire.Version1 || c.MinimumVersion > c.Version || c.Version > wire.Version3 {
		return fmt.Errorf("protocol versions run from 1 to 3, so %d to %d is not a range of them", c.MinimumVersion, c.Version)
	}
	c.EncryptionAlgorithm = cmp.Or(c.EncryptionAlgorithm, wire.OAEPSHA1)
	c.SigningAlgorithm = cmp.Or(c.SigningAlgorithm, wire.PKCS1v15SHA1)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	t := &c.Timing
	t.SignInTimeout = cmp.Or(t.SignInTimeout, time.Minute)
	t.RequestTimeout = cmp.Or(t.RequestTimeout, time.Minute)
	t.RequestTries = cmp.Or(t.RequestTries, 3)
	t.AcceptanceWait = cmp.Or(t.AcceptanceWait, 10*time.Second)
	t.Reconnect = cmp.Or(t.Reconnect, time.Second)
	t.ReconnectMax = max(t.Reconnect, cmp.Or(t.ReconnectMax, 10*time.Second))
	return wire.CheckAlgorithms(c.EncryptionAlgorithm, c.SigningAlgorithm)
}
