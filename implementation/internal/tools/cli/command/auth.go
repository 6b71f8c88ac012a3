package command

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
)

// Auth holds the flags of external authentication.
type Auth struct {
	inv       *Invocation
	given     localclient.Credentials
	makeToken bool
}

// AddAuthFlags declares --auth, under a shorthand unless that is empty, and its relatives.
func (inv *Invocation) AddAuthFlags(shorthand string) *Auth {
	auth := &Auth{inv: inv}
	inv.Flags.StringVarP(&auth.given.Eauth, "auth", shorthand, "", "authenticate with this external `back end`")
	inv.Alias("auth", "eauth", "external-auth")
	inv.Flags.BoolVarP(&auth.makeToken, "make-token", "T", false, "save a token, so that later commands need no password")
	inv.Flags.StringVar(&auth.given.Username, "username", "", "`name` for external authentication")
	inv.Flags.StringVar(&auth.given.Password, "password", "", "`password` for external authentication")
	return auth
}

// Credentials returns what the flags ask for, prompting for what they leave out.
// Without --auth that is the user's key if they can read one, and otherwise any token that -T saved.
func (a *Auth) Credentials(ctx context.Context, client *localclient.Client) (localclient.Credentials, error) {
	tokenFile := tokenPath(client)
	given := a.given
	explicit := a.makeToken || given.Username != "" || given.Password != ""
	if given.Eauth == "" && explicit {
		return given, Usagef("--username, --password and --make-token need --auth")
	}
	if given.Eauth == "" && client.HasUserKey() {
		return given, nil
	}
	if token := savedToken(tokenFile, client.Config().TokenExpire); given.Eauth == "" || token != "" && !explicit {
		return localclient.Credentials{Token: token}, nil
	}
	var err error
	if given.Username == "" {
		if given.Username, err = a.inv.Ask(ctx, "username: "); err != nil {
			return given, err
		}
	}
	if given.Password == "" {
		if given.Password, err = a.inv.AskSecret(ctx, "password: "); err != nil {
			return given, err
		}
	}
	if !a.makeToken {
		return given, nil
	}
	issued, err := client.MakeToken(ctx, given)
	if err != nil {
		return given, Failf(StatusUsage, "ERROR: Authentication failed: %v", err)
	}
	token := issued.At("token").(string)
	if err := atomicfile.Write(tokenFile, []byte(token), 0o600); err != nil {
		return given, fmt.Errorf("cannot save the token: %w", err)
	}
	return localclient.Credentials{Token: token}, nil
}

func tokenPath(client *localclient.Client) string {
	path := cmp.Or(client.Config().TokenFile, "~/.salt_token")
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

func savedToken(path string, lifetime time.Duration) string {
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()) > lifetime {
		return ""
	}
	token, _ := os.ReadFile(path)
	return strings.TrimSpace(string(token))
}
