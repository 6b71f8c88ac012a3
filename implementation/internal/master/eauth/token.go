package eauth

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/value"
)

// Token stands in for a password until it expires. Times are Unix seconds.
type Token struct {
	Start  float64 `salt:"start"`
	Expire float64 `salt:"expire"`
	Name   string  `salt:"name"`
	Eauth  string  `salt:"eauth"`
	Token  string  `salt:"token"`
	// Groups are the user's as of the login.
	Groups []string `salt:"groups,omitempty"`
}

func unixSeconds(at time.Time) float64 { return float64(at.UnixMicro()) / 1e6 }

// MakeToken checks a password and issues a token. lifetime, unless 0, replaces
// token_expire where token_expire_user_override allows that.
func (s *Service) MakeToken(ctx context.Context, credentials Credentials, lifetime time.Duration) (Token, error) {
	credentials.Token = ""
	identity, err := s.Authenticate(ctx, credentials)
	if err != nil {
		return Token{}, err
	}
	if lifetime == 0 || !s.mayChooseLifetime(identity) {
		lifetime = s.cfg.TokenExpire
	}
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // never fails
	now := time.Now()
	token := Token{
		Start: unixSeconds(now), Expire: unixSeconds(now.Add(lifetime)),
		Name: identity.Name, Eauth: identity.Eauth, Token: hex.EncodeToString(secret), Groups: identity.Groups,
	}
	packed, err := value.Pack(token, value.Modern)
	if err == nil {
		err = os.MkdirAll(s.cfg.TokenDir, 0o700)
	}
	if err == nil {
		err = withoutPath(atomicfile.Write(filepath.Join(s.cfg.TokenDir, token.Token), packed, 0o600))
	}
	if err != nil {
		return Token{}, fmt.Errorf("cannot store a token in %s: %w", s.cfg.TokenDir, err)
	}
	return token, nil
}

// withoutPath keeps a token, which is its file's name, out of error messages.
func withoutPath(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

func (s *Service) mayChooseLifetime(identity Identity) bool {
	override := s.cfg.TokenExpireUserOverride
	if backends, ok := override.(*value.Map); ok {
		return slices.Contains(pyval.AsList(backends.At(identity.Eauth)), any(identity.Name))
	}
	return override == true
}

// tokenFiles returns where a token may be stored: Salt 3008 adds a suffix.
func (s *Service) tokenFiles(secret string) []string {
	if len(secret) < 32 || len(secret) > 128 || strings.Trim(secret, "0123456789abcdef") != "" {
		return nil
	}
	path := filepath.Join(s.cfg.TokenDir, secret)
	return []string{path, path + ".p"}
}

// Token returns a live token, or ErrRefused.
func (s *Service) Token(secret string) (Token, error) {
	for _, path := range s.tokenFiles(secret) {
		token, err := readToken(path)
		if err == nil && token.Expire > unixSeconds(time.Now()) && s.cfg.ExternalAuth.Has(token.Eauth) {
			token.Token = secret
			return token, nil
		}
	}
	return Token{}, ErrRefused
}

func readToken(path string) (token Token, err error) {
	packed, err := os.ReadFile(path)
	if err != nil {
		return token, err
	}
	stored, err := value.Unpack(packed)
	if err != nil {
		return token, err
	}
	if wrapper, ok := stored.(*value.Map); ok && wrapper.Has("_expires") {
		stored = wrapper.At("data")
	}
	err = value.Decode(stored, &token)
	return token, err
}

// Revoke ends a token. An unknown token is no error.
func (s *Service) Revoke(secret string) error {
	for _, path := range s.tokenFiles(secret) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot remove a token from %s: %w", s.cfg.TokenDir, withoutPath(err))
		}
	}
	return nil
}

// RemoveExpiredTokens deletes the files of tokens that have expired.
func (s *Service) RemoveExpiredTokens() {
	files, _ := os.ReadDir(s.cfg.TokenDir)
	for _, file := range files {
		path := filepath.Join(s.cfg.TokenDir, file.Name())
		if token, err := readToken(path); err == nil && token.Expire < unixSeconds(time.Now()) {
			_ = os.Remove(path) // it is refused either way
		}
	}
}
