package engines

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// maxHookBytes is what Salt lets an event hold.
	maxHookBytes = 1 << 20
	hookTimeout  = 30 * time.Second
)

type webhookArgs struct {
	Address string `arg:"address"`
	Port    int    `arg:"port" default:"5000"`
	Cert    string `arg:"ssl_crt"`
	Key     string `arg:"ssl_key"`
}

// serveHooks asks for no credentials, as in Salt: whoever reaches the port may fire events below salt/engines/hook.
func serveHooks(ctx context.Context, host Host, a webhookArgs) (any, error) {
	address := net.JoinHostPort(a.Address, strconv.Itoa(a.Port))
	listener, err := net.Listen(peer.ListenNetwork(address), address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	// A quarter of the descriptors at most, so that strangers cannot take those of the daemon's own work.
	connections := peer.NewConnectionLimit(4)
	server := &http.Server{
		Handler: hookHandler(host), ReadTimeout: hookTimeout, WriteTimeout: 2 * hookTimeout, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelInfo),
		ConnState: func(conn net.Conn, state http.ConnState) {
			if secure, ok := conn.(*tls.Conn); ok {
				conn = secure.NetConn()
			}
			if state == http.StateClosed {
				connections.Release(conn)
			}
		},
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if a.Cert == "" && a.Key == "" {
		return nil, server.Serve(connections.Guard(listener))
	} else if a.Cert == "" {
		return nil, function.BadArguments("ssl_key needs ssl_crt")
	}
	return nil, server.ServeTLS(connections.Guard(listener), a.Cert, cmp.Or(a.Key, a.Cert))
}

func hookHandler(host Host) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "Only POST fires an event", http.StatusMethodNotAllowed)
			return
		}
		if strings.ContainsFunc(r.URL.Path, unicode.IsControl) || !utf8.ValidString(r.URL.Path) {
			http.Error(w, "A hook's path must be text on one line", http.StatusBadRequest)
			return
		}
		raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxHookBytes))
		if errors.As(err, new(*http.MaxBytesError)) {
			http.Error(w, "The body passes the limit of 1 MiB", http.StatusRequestEntityTooLarge)
			return
		} else if err != nil {
			http.Error(w, "The body could not be read", http.StatusBadRequest)
			return
		}
		var body any = raw
		if utf8.Valid(raw) {
			body = string(raw)
		}
		headers := value.NewMap("Host", r.Host)
		for _, name := range slices.Sorted(maps.Keys(r.Header)) {
			headers.Set(name, strings.Join(r.Header[name], ","))
		}
		tag := "salt/engines/hook/" + strings.TrimPrefix(r.URL.Path, "/")
		if err := host.Fire(r.Context(), tag, value.NewMap("headers", headers, "body", body)); err != nil {
			slog.Error("The webhook engine cannot fire an event", "tag", tag, "error", err)
			http.Error(w, "The event did not reach the master", http.StatusServiceUnavailable)
		}
	}
}
