// Package eauth decides who a client of the master is and what it may run:
// external_auth with its tokens, and the ACL lists that publisher_acl and peer share.
package eauth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

// failureDelay is the least time that a failed login takes, which hides its cause.
const failureDelay = 300 * time.Millisecond

// loginTimeout bounds the wait for PAM or a directory.
const loginTimeout = 30 * time.Second

// denial is a back end's no, as opposed to its failure to answer.
type denial string

func (d denial) Error() string { return string(d) }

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
	Name   string
	Eauth  string
	Groups []string
	ACL    ACL
}

// Service checks credentials against a master's external_auth. It keeps tokens
// on disk only, so salt-api and the master share them.
type Service struct{ cfg *config.Master }

// New returns the service of the given master. It touches nothing on disk.
func New(cfg *config.Master) *Service { return &Service{cfg: cfg} }

// Check reports the back ends of external_auth that cannot work as they are set up.
func (s *Service) Check() error {
	var problems []error
	if s.cfg.ExternalAuth.Has("ldap") {
		if _, err := config.NewLDAP(s.cfg.Opts); err != nil {
			problems = append(problems, fmt.Errorf("option external_auth: ldap: %w", err))
		}
	}
	if s.cfg.ExternalAuth.Has("pam") {
		if _, err := pamPython(s.cfg.PAM); err != nil {
			problems = append(problems, fmt.Errorf("option external_auth: %w", err))
		}
	}
	return errors.Join(problems...)
}

// Authenticate returns who the credentials belong to, or ErrRefused.
func (s *Service) Authenticate(ctx context.Context, credentials Credentials) (Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	if credentials.Token != "" {
		token, err := s.Token(credentials.Token)
		if err != nil {
			return Identity{}, err
		}
		return s.identity(ctx, token.Eauth, token.Name, token.Groups), nil
	}
	delay := time.NewTimer(failureDelay)
	defer delay.Stop()
	groups, err := s.checkPassword(ctx, credentials)
	if err == nil {
		return s.identity(ctx, credentials.Eauth, credentials.Username, groups), nil
	}
	level := slog.LevelError
	if errors.As(err, new(denial)) {
		level = slog.LevelWarn
	}
	// The name is left out, since people type their password there by mistake.
	slog.Log(ctx, level, `Authentication failure of type "eauth" occurred.`, "cause", err)
	select {
	case <-delay.C:
	case <-ctx.Done():
	}
	return Identity{}, ErrRefused
}

func (s *Service) identity(ctx context.Context, backend, user string, groups []string) Identity {
	acl := s.ACL(backend, user, groups...)
	if backend == "ldap" {
		acl = expandComputers(ctx, s.cfg.Opts, user, acl)
	}
	return Identity{Name: user, Eauth: backend, Groups: groups, ACL: acl}
}

// checkPassword returns the user's groups, if the back end has any.
func (s *Service) checkPassword(ctx context.Context, credentials Credentials) (groups []string, err error) {
	user, password := credentials.Username, credentials.Password
	settings, enabled := s.cfg.ExternalAuth.At(credentials.Eauth).(*value.Map)
	if !enabled || user == "" {
		return nil, denial("there is no name, or external_auth does not enable the back end")
	}
	accepted := false
	switch credentials.Eauth {
	case "auto":
		accepted = true
	case "sharedsecret":
		accepted = s.cfg.SharedSecret != "" && SameSecret(password, s.cfg.SharedSecret)
	case "file":
		if accepted, err = checkPasswordFile(settings, user, password); err != nil {
			return nil, fmt.Errorf("the file back end of external_auth cannot check a password: %w", err)
		}
	case "pam", "ldap":
		// A directory takes an empty password for an anonymous bind, and C ends a text at its first NUL.
		if password == "" || strings.ContainsRune(password, 0) || strings.ContainsFunc(user, unicode.IsControl) || !utf8.ValidString(user) {
			return nil, denial("the password is empty, or it or the name holds a control character")
		} else if credentials.Eauth == "pam" {
			return checkPAM(ctx, s.cfg.PAM, user, password)
		}
		return checkLDAP(ctx, s.cfg.Opts, user, password)
	}
	if !accepted {
		return nil, denial("the name or the password is wrong")
	}
	return nil, nil
}

// ACL returns what external_auth grants a user and their groups. The "*" entry counts only for
// users without one under their name, unless permissive_acl is set.
func (s *Service) ACL(backend, user string, groups ...string) ACL {
	users, _ := s.cfg.ExternalAuth.At(backend).(*value.Map)
	var acl ACL
	named := false
	for key, grants := range users.All() {
		pattern := pyval.Str(key)
		group, isGroup := strings.CutSuffix(pattern, "%")
		switch {
		case pattern == "*" || strings.HasPrefix(pattern, "^"): // "^name" is a setting
		case isGroup && slices.Contains(groups, group):
			acl = append(acl, pyval.AsList(grants)...)
		case !isGroup && target.GlobOrRegexp(user, pattern):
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
