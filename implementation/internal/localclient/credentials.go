package localclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/saltsim/saltsim/implementation/value"
)

// Credentials say who is asking: a token, or an external authentication back end with a name and password.
// The zero value stands for the user running this process, who proves it by reading their key file.
type Credentials struct {
	Token    string `salt:"token,omitempty"`
	Eauth    string `salt:"eauth,omitempty"`
	Username string `salt:"username,omitempty"`
	Password string `salt:"password,omitempty"`
}

// External reports whether the credentials are anything but the user's key file.
func (c Credentials) External() bool { return c != Credentials{} }

// User returns the name under which the master knows the user of this process.
func (c *Client) User() string {
	name, _ := c.identity()
	return name
}

func (c *Client) identity() (name, keyOwner string) {
	if os.Geteuid() == 0 {
		name = "root"
	} else if account, err := user.LookupId(strconv.Itoa(os.Geteuid())); err == nil {
		name = account.Username
	} else {
		name = c.config.User
	}
	if name != "root" {
		return name, name
	}
	if invoker := os.Getenv("SUDO_USER"); invoker != "" {
		name = "sudo_" + invoker
	}
	return name, c.config.User
}

// sign adds the credentials to a request. External ones go into holder, which publish nests inside the request.
// They never travel with the user's key, which the master would accept in their place.
func (c *Client) sign(load, holder *value.Map, credentials Credentials) error {
	name, keyOwner := c.identity()
	load.Set("user", name)
	if credentials.External() {
		if credentials.Token == "" && credentials.Eauth == "" {
			return errors.New("a username or password needs the name of an external authentication back end")
		}
		for field, text := range value.From(credentials).(*value.Map).All() {
			holder.Set(field, text)
		}
		return nil
	}
	// The master may write a new key when it starts, so the file is read every time.
	key, err := os.ReadFile(filepath.Join(c.config.CacheDir, "."+keyOwner+"_key"))
	switch {
	case errors.Is(err, fs.ErrNotExist) && keyOwner == c.config.User:
		return fmt.Errorf("%w (%w)", ErrMasterDown, err)
	case err != nil:
		return &RefusedError{Name: "AuthenticationError", Message: fmt.Sprintf("Authentication error occurred. (%v)", err)}
	}
	load.Set("key", string(key))
	return nil
}

func authenticationFailed() error {
	return &RefusedError{Name: "EauthAuthenticationError", Message: "Authentication failure of type \"eauth\" occurred."}
}

// MakeToken trades a name and password for a token. The map holds token, name, eauth, start and expire.
func (c *Client) MakeToken(ctx context.Context, credentials Credentials) (*value.Map, error) {
	return c.tokenCommand(ctx, value.NewMap("cmd", "mk_token",
		"eauth", credentials.Eauth, "username", credentials.Username, "password", credentials.Password))
}

// Token returns what MakeToken returned for a token that is still valid, and a *RefusedError for any other.
func (c *Client) Token(ctx context.Context, token string) (*value.Map, error) {
	return c.tokenCommand(ctx, value.NewMap("cmd", "get_token", "token", token))
}

func (c *Client) tokenCommand(ctx context.Context, load *value.Map) (*value.Map, error) {
	reply, err := c.request(ctx, load, commandTimeout)
	if err != nil {
		return nil, err
	}
	token, isMap := reply.(*value.Map)
	if !isMap || textAt(token, "token") == "" {
		return nil, authenticationFailed()
	}
	return token, nil
}

// HasUserKey reports whether this process can read a key file, which makes other credentials unnecessary.
func (c *Client) HasUserKey() bool {
	load := value.NewMap()
	return c.sign(load, load, Credentials{}) == nil
}
