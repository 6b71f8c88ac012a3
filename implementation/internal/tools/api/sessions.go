package api

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	tokenHeader   = "X-Auth-Token"
	sessionCookie = "session_id"
	// sweepInterval is how often logging in also forgets the expired sessions.
	sweepInterval = time.Minute
)

var errNoSession = refuse(http.StatusUnauthorized, "No permission: log in, and send the token as "+tokenHeader)

// sessions maps what /login hands out to the master's tokens. They live in memory, as CherryPy's do.
type sessions struct {
	mu sync.Mutex
	// open is keyed by a digest, so that the time of a look-up says nothing about an id.
	open map[[sha256.Size]byte]eauth.Token
	// issued holds the same sessions by a digest of the master's token.
	issued map[[sha256.Size]byte]eauth.Token
	swept  time.Time
}

func expired(token eauth.Token) bool { return float64(time.Now().UnixMicro())/1e6 > token.Expire }

func (s *sessions) start(token eauth.Token) string {
	var secret [20]byte
	_, _ = rand.Read(secret[:]) // documented never to fail
	id := hex.EncodeToString(secret[:])
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open, s.issued = map[[sha256.Size]byte]eauth.Token{}, map[[sha256.Size]byte]eauth.Token{}
	}
	if time.Since(s.swept) > sweepInterval {
		s.swept = time.Now()
		isOver := func(_ [sha256.Size]byte, token eauth.Token) bool { return expired(token) }
		maps.DeleteFunc(s.open, isOver)
		maps.DeleteFunc(s.issued, isOver)
	}
	s.open[sha256.Sum256([]byte(id))] = token
	s.issued[sha256.Sum256([]byte(token.Token))] = token
	return id
}

// token returns the master's token for a live session, or "".
func (s *sessions) token(id string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if token := s.open[sha256.Sum256([]byte(id))]; !expired(token) {
		return token.Token
	}
	return ""
}

// covers reports whether a secret is the id of a live session, or the master's token behind one.
func (s *sessions) covers(secret string) bool {
	digest := sha256.Sum256([]byte(secret))
	s.mu.Lock()
	defer s.mu.Unlock()
	return !expired(s.open[digest]) || !expired(s.issued[digest])
}

func (s *sessions) end(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	digest := sha256.Sum256([]byte(id))
	delete(s.issued, sha256.Sum256([]byte(s.open[digest].Token)))
	delete(s.open, digest)
}

func (x *exchange) sessionID() string {
	if cookie, err := x.Cookie(sessionCookie); err == nil {
		return cmp.Or(x.Header.Get(tokenHeader), cookie.Value)
	}
	return x.Header.Get(tokenHeader)
}

func (x *exchange) setCookie(id string, maxAge int) {
	http.SetCookie(x.writer, &http.Cookie{
		Name: sessionCookie, Value: id, Path: "/", MaxAge: maxAge,
		HttpOnly: true, Secure: x.TLS != nil, SameSite: http.SameSiteStrictMode,
	})
}

func (s *server) withSession(next endpoint) endpoint {
	return func(x *exchange) (any, error) {
		if x.token = s.sessions.token(x.sessionID()); x.token == "" {
			return nil, errNoSession
		}
		return next(x)
	}
}

func askToLogIn(x *exchange) (any, error) {
	x.writer.Header().Set("WWW-Authenticate", "Session")
	return value.NewMap("status", nil, "return", "Please log in"), nil
}

func (s *server) makeToken(x *exchange, form *value.Map) (token eauth.Token, err error) {
	credentials := credentialsIn(form)
	credentials.Token = ""
	var issued *value.Map
	if credentials.Eauth != "" && s.settings.admits(credentials.Username, remoteHost(x.Request)) {
		issued, err = s.client.MakeToken(x.Context(), credentials)
	}
	if errors.As(err, new(*localclient.RefusedError)) || err == nil && issued == nil {
		slog.Warn("A login to the API was refused", "user", credentials.Username, "from", remoteHost(x.Request))
		return token, refuse(http.StatusUnauthorized, "Could not authenticate using provided credentials")
	}
	if err != nil {
		return token, err
	}
	err = value.Decode(issued, &token)
	return token, err
}

func (s *server) logIn(x *exchange) (any, error) {
	form, err := x.command()
	if err != nil {
		return nil, err
	}
	token, err := s.makeToken(x, form)
	if err != nil {
		return nil, err
	}
	id := s.sessions.start(token)
	x.writer.Header().Set(tokenHeader, id)
	x.setCookie(id, int(token.Expire-token.Start))
	return returning(value.NewMap("token", id, "expire", token.Expire, "start", token.Start,
		"user", token.Name, "eauth", token.Eauth, "perms", s.permissions(token))), nil
}

// permissions lists a user's grants for display: patterns first, without repeats.
func (s *server) permissions(token eauth.Token) any {
	grants := slices.Clone([]any(eauth.New(s.master).ACL(token.Eauth, token.Name, token.Groups...)))
	if len(grants) == 0 {
		return value.NewMap() // as Salt does
	}
	slices.SortFunc(grants, func(a, b any) int { return cmp.Compare(pyval.Repr(a), pyval.Repr(b)) })
	return slices.CompactFunc(grants, pyval.Equal)
}

func (s *server) logOut(x *exchange) (any, error) {
	// The master's token goes first, so that a logout which fails can be tried again.
	if err := eauth.New(s.master).Revoke(x.token); err != nil {
		return nil, err
	}
	s.sessions.end(x.sessionID())
	x.setCookie("", -1)
	return value.NewMap("return", "Your token has been cleared"), nil
}

// makeTokens hands out the master's own tokens, for /run and /events.
func (s *server) makeTokens(x *exchange) (any, error) {
	forms, err := x.commands()
	if err != nil {
		return nil, err
	}
	tokens := []any{}
	for _, form := range forms {
		token, err := s.makeToken(x, form)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, value.From(token))
	}
	return tokens, nil
}
