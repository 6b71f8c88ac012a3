// Package api is salt-api: the HTTP interface that clients of rest_cherrypy know.
// It decides nothing about who may run what. Every command goes to the master,
// ours or Salt's, with the client's own credentials.
package api

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	headerTimeout = 30 * time.Second
	idleTimeout   = 2 * time.Minute
	// transferTimeout bounds reading one request's body, and writing one reply or event.
	transferTimeout = 2 * time.Minute
	maxHeaderBytes  = 64 << 10
	// shutdownGrace lets interrupted requests say so before their connections close.
	shutdownGrace = time.Second
)

// Client is how the API reaches the master. *localclient.Client is one.
type Client interface {
	Publish(context.Context, localclient.Job) (localclient.Publication, error)
	Run(context.Context, localclient.Job) ([]localclient.Return, error)
	Batch(context.Context, localclient.Job, localclient.Batch) iter.Seq2[localclient.Return, error]
	Subset(context.Context, localclient.Job, int) (localclient.Job, error)
	Runner(context.Context, string, function.Args, localclient.Credentials) (localclient.Outcome, error)
	StartRunner(context.Context, string, function.Args, localclient.Credentials) (localclient.Outcome, error)
	Wheel(context.Context, string, function.Args, localclient.Credentials) (localclient.Outcome, error)
	MakeToken(context.Context, localclient.Credentials) (*value.Map, error)
	Token(context.Context, string) (*value.Map, error)
	Close()
}

// Parts are the API's replaceable parts. The zero value is the sound product.
type Parts struct {
	// NewClient defaults to one localclient for all requests.
	NewClient func(*config.Master) Client
}

// Serve runs the API of each of rest_cherrypy and rest_tornado that is configured, until ctx ends.
func Serve(ctx context.Context, cfg *config.Master, parts Parts) error {
	sections, err := readSettings(cfg)
	if err != nil {
		return err
	}
	if len(cfg.NetAPIEnableClients) == 0 {
		slog.Warn("netapi_enable_clients is empty, so the API can run nothing")
	}
	var client Client
	if parts.NewClient != nil {
		client = parts.NewClient(cfg)
	} else {
		client = localclient.New(cfg)
	}
	defer client.Close()
	group, ctx := errgroup.WithContext(ctx)
	limits := newLimits()
	for _, section := range sections {
		s := &server{
			master: cfg, settings: section, client: client, limits: limits,
			events: eventbus.NewSender(localclient.BusAddress(cfg)),
		}
		group.Go(func() error { return s.serve(ctx) })
	}
	return group.Wait()
}

// server is one HTTP port.
type server struct {
	master   *config.Master
	settings settings
	client   Client
	events   *eventbus.Sender
	sessions sessions
	limits   *limits
}

func (s *server) serve(ctx context.Context) error {
	address := net.JoinHostPort(s.settings.Host, strconv.Itoa(s.settings.Port))
	listener, err := net.Listen(peer.ListenNetwork(address), address)
	if err != nil {
		return fmt.Errorf("%s: %w", s.settings.section, err)
	}
	listener = s.limits.connections.Guard(listener)
	web := &http.Server{
		ConnContext: withConn, ConnState: s.limits.observe,
		Handler: s.handler(), TLSConfig: s.settings.tls,
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelInfo),
	}
	slog.Info("The API is listening", "address", listener.Addr().String(), "tls", web.TLSConfig != nil)
	failed := make(chan error, 1)
	go func() {
		if web.TLSConfig != nil {
			failed <- web.ServeTLS(listener, "", "")
		} else {
			failed <- web.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := web.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return web.Close()
}
