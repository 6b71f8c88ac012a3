package localclient

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

// exchange uses a new connection each time. On loopback that is cheap, and a connection kept
// over a restart of the master would fail in a way that leaves it unknown whether the job was published.
func exchange(ctx context.Context, cfg *config.Master, load *value.Map) (any, error) {
	secure, err := masterTLS(cfg)
	if err != nil {
		return nil, err
	}
	requester := transport.NewRequester(transport.Endpoint{Kind: transport.Kind(cfg.Transport), Address: cfg.RequestAddress(), TLS: secure}, 1)
	defer requester.Close()
	reply, err := requester.Request(ctx, wire.ClearRequest(load))
	switch {
	case err == nil || errors.Is(err, transport.ErrTooLarge):
		return reply, err
	case errors.Is(err, transport.ErrUnreachable):
		return nil, fmt.Errorf("%w (%w)", ErrMasterDown, err)
	}
	return nil, fmt.Errorf("%w (%w)", ErrNoReply, err)
}

// masterTLS trusts the very certificate that the master's configuration names, which seldom lists the local
// address that tools dial. Any other, such as the one that a renewal has replaced on disk, is verified as usual.
func masterTLS(cfg *config.Master) (*tls.Config, error) {
	secure, err := transport.ClientTLS(cfg.SSL)
	if secure == nil || secure.InsecureSkipVerify || len(secure.Certificates) == 0 {
		return secure, err
	}
	secure.InsecureSkipVerify = true // VerifyConnection takes its place
	secure.VerifyConnection = func(connection tls.ConnectionState) error {
		leaf := connection.PeerCertificates[0]
		if bytes.Equal(leaf.Raw, secure.Certificates[0].Certificate[0]) {
			return nil
		}
		usual := x509.VerifyOptions{Roots: secure.RootCAs, Intermediates: x509.NewCertPool()}
		usual.DNSName, _, _ = net.SplitHostPort(cfg.RequestAddress())
		for _, issuer := range connection.PeerCertificates[1:] {
			usual.Intermediates.AddCert(issuer)
		}
		_, err := leaf.Verify(usual)
		return err
	}
	return secure, nil
}

// Ping checks that the master answers requests. It needs no credentials.
func (c *Client) Ping(ctx context.Context) error {
	_, err := c.request(ctx, value.NewMap("cmd", "ping"), minPublishTimeout)
	return err
}

// Connected maps the minions that are connected to their addresses. It is nil for a Salt master, which cannot tell.
func (c *Client) Connected(ctx context.Context) (*value.Map, error) {
	load := value.NewMap("cmd", "connected")
	if err := c.sign(load, load, Credentials{}); err != nil {
		return nil, err
	}
	reply, err := c.request(ctx, load, minPublishTimeout)
	fields, _ := reply.(*value.Map)
	minions, _ := fields.At("minions").(*value.Map)
	return minions, err
}
