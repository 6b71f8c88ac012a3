package api

import (
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

// An endpoint returns the document to answer with, or nil once it has written its own reply.
type endpoint func(*exchange) (any, error)

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, handle endpoint) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			x := &exchange{Request: r, writer: w, status: http.StatusOK, maxBodyBytes: s.settings.MaxBodyBytes, limits: s.limits}
			x.preventEviction()
			defer func() { x.allowEviction() }()
			x.reply(handle(x))
		})
	}
	route("GET /{$}", welcome)
	route("POST /{$}", s.withSession(s.runCommands))
	route("POST /run", s.runCommands)
	route("POST /token", s.makeTokens)
	route("GET /keys", s.withSession(s.listKeys))
	route("GET /keys/{id}", s.withSession(s.listKeys))
	route("POST /keys", s.generateKey)
	route("GET /events", s.streamEvents)
	route("GET /ws", s.streamSocket(socketStyle{cherrypy: true}))
	route("GET /ws/{token}", s.streamSocket(socketStyle{cherrypy: true}))
	if s.settings.WebSockets {
		route("GET /all_events/{token}", s.streamSocket(socketStyle{}))
		route("GET /formatted_events/{token}", s.streamSocket(socketStyle{formatted: true}))
	}
	route("GET /stats", notAvailable)
	route("POST "+s.settings.WebhookURL, s.fireHook)
	route("POST "+s.settings.WebhookURL+"/{tag...}", s.fireHook)
	if s.settings.EnableSessions {
		route("GET /login", askToLogIn)
		route("POST /login", s.logIn)
		route("POST /logout", s.withSession(s.logOut))
		route("GET /minions", s.withSession(s.listMinions))
		route("GET /minions/{id}", s.withSession(s.listMinions))
		route("POST /minions", s.withSession(s.startJobs))
		route("GET /jobs", s.withSession(s.listJobs))
		route("GET /jobs/{jid}", s.withSession(s.showJob))
	}
	s.routeFiles(mux)
	return s.checkAccess(http.StripPrefix(s.settings.RootPrefix, ignoreTrailingSlash(mux)))
}

// routeFiles serves a web application that is installed beside the API.
func (s *server) routeFiles(mux *http.ServeMux) {
	if s.settings.App != "" {
		app := func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, s.settings.App) }
		mux.HandleFunc("GET "+s.settings.AppPath, app)
		mux.HandleFunc("GET "+s.settings.AppPath+"/{rest...}", app)
	}
	if s.settings.Static != "" {
		mux.HandleFunc("GET "+s.settings.StaticPath+"/{file...}", func(w http.ResponseWriter, r *http.Request) {
			file, err := os.OpenInRoot(s.settings.Static, r.PathValue("file"))
			if err == nil {
				defer file.Close()
				if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
					http.ServeContent(w, r, info.Name(), info.ModTime(), file)
					return
				}
			}
			http.NotFound(w, r)
		})
	}
}

func ignoreTrailingSlash(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path, r.URL.RawPath = "/"+strings.Trim(r.URL.Path, "/"), ""
		next.ServeHTTP(w, r)
	})
}

// checkAccess applies authorized_ips and answers CORS. Other origins may call with a
// token but never with the browser's cookie, which any page could otherwise borrow.
func (s *server) checkAccess(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A kept-alive connection still has the deadline of its last reply.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
		if r.ContentLength != 0 { // also for a body that is refused unread, which the server waits for all the same
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTimeout))
		}
		shown := r.URL.Path
		if r.Header.Get("Upgrade") != "" {
			shown = "(a WebSocket, whose path may hold a token)"
		}
		slog.Debug("API request", "method", r.Method, "path", shown, "from", r.RemoteAddr)
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Expose-Headers", tokenHeader)
		switch allowed := s.settings.AuthorizedIPs; {
		case len(allowed) > 0 && !slices.Contains(allowed, remoteHost(r)):
			(&exchange{Request: r, writer: w}).reply(nil, refuse(http.StatusForbidden, "Bad IP"))
		case r.Method == http.MethodOptions:
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
			w.Header().Set("Access-Control-Allow-Headers", "Content-Type, X-Auth-Token, X-Requested-With")
			w.Header().Set("Access-Control-Max-Age", "1400")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func remoteHost(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

func notAvailable(x *exchange) (any, error) {
	return nil, refuse(http.StatusNotImplemented, "%s is not available in saltgo", x.URL.Path)
}
