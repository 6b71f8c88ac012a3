// Package eauth decides who a client of the master is and what it may run:
// external_auth with its tokens, and the ACL lists that publisher_acl and peer share.
package eauth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

// failureDelay is the least time that a failed login takes, which hides its cause.
const failureDelay = 300 * time.Millisecond

// ErrRefused is the error for any bad credentials. It does not say what was wrong.
var ErrRefused = errors.New("Authentication error occurred.")

// Credentials are a token, or a back end's name with a user name and password.
type Credentials struct {
	Token    string
	Eauth    string
	Username string
	Password string
}

// CredentialsIn reads credentials from a request. ok is false if it has none.
func CredentialsIn(load *value.Map) (credentials Credentials, ok bool) {
	if load == nil {
		return credentials, false
	}
	text := func(name string) string {
		if load.At(name) == nil {
			return ""
		}
		return pyval.Str(load.At(name))
	}
	credentials = Credentials{text("token"), text("eauth"), text("username"), text("password")}
	return credentials, load.Has("token") || load.Has("eauth")
}

// Identity is an authenticated user.
type Identity struct {
	Name  string
	Eauth string
	ACL   ACL
}

// Service checks credentials against a master's external_auth. It keeps tokens
// on disk only, so salt-api and the master share them.
type Service struct{ cfg *config.Master }

// New returns the service of the given master. It touches nothing on disk.
func New(cfg *config.Master) *Service { return &Service{cfg: cfg} }

// Authenticate returns who the credentials belong to, or ErrRefused.
func (s *Service) Authenticate(ctx context.Context, credentials Credentials) (Identity, error) {
	if credentials.Token != "" {
		token, err := s.Token(credentials.Token)
		if err != nil {
			return Identity{}, err
		}
		return Identity{Name: token.Name, Eauth: token.Eauth, ACL: s.ACL(token.Eauth, token.Name)}, nil
	}
	delay := time.NewTimer(failureDelay)
	defer delay.Stop()
	if s.checkPassword(credentials) {
		name, backend := credentials.Username, credentials.Eauth
		return Identity{Name: name, Eauth: backend, ACL: s.ACL(backend, name)}, nil
	}
	slog.Warn(`Authentication failure of type "eauth" occurred.`)
	select {
	case <-delay.C:
	case <-ctx.Done():
	}
	return Identity{}, ErrRefused
}

func (s *Service) checkPassword(credentials Credentials) bool {
	settings, enabled := s.cfg.ExternalAuth.At(credentials.Eauth).(*value.Map)
	if !enabled || credentials.Username == "" {
		return false
	}
	switch credentials.Eauth {
	case "auto":
		return true
	case "sharedsecret":
		return s.cfg.SharedSecret != "" && SameSecret(credentials.Password, s.cfg.SharedSecret)
	case "file":
		ok, err := checkPasswordFile(settings, credentials.Username, credentials.Password)
		if err != nil {
			slog.Error("The file back end of external_auth cannot check a password", "error", err)
		}
		return ok
	}
	return false
}

// ACL returns what external_auth grants a user. The "*" entry counts only for
// users without one of their own, unless permissive_acl is set.
func (s *Service) ACL(backend, user string) ACL {
	users, _ := s.cfg.ExternalAuth.At(backend).(*value.Map)
	if users == nil {
		return nil
	}
	var acl ACL
	named := false
	for key, grants := range users.All() {
		pattern := pyval.Str(key)
		// "^name" is a setting and "name%" a group, which no available back end has.
		if pattern == "*" || strings.HasPrefix(pattern, "^") || strings.HasSuffix(pattern, "%") {
			continue
		}
		if target.GlobOrRegexp(user, pattern) {
			acl, named = append(acl, pyval.AsList(grants)...), true
		}
	}
	if !named || s.cfg.PermissiveACL {
		acl = append(acl, pyval.AsList(users.At("*"))...)
	}
	return acl
}

// SameSecret compares two secrets in a time that reveals nothing of either.
func SameSecret(a, b string) bool {
	sumA, sumB := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(sumA[:], sumB[:]) == 1
}
