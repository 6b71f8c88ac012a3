package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/charset"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/value"
)

// access is the arguments that say as whom git runs, and how it signs in.
type access struct {
	User          string   `arg:"user,keyword"`
	Password      string   `arg:"password,keyword"` // only Windows needs it to change user
	Identities    []string `arg:"identity,keyword"`
	HTTPSUser     string   `arg:"https_user,keyword"`
	HTTPSPassword string   `arg:"https_pass,keyword"`
	Encoding      string   `arg:"output_encoding,keyword"`
}

// A client runs git in one repository. After a failure it runs nothing more, and err holds git's message.
type client struct {
	ctx context.Context
	access
	dir     string
	url     string // of the remote, without a password
	env     []string
	scratch string
	err     error
}

// credentialHelper answers git from the environment, which keeps a password off command lines and out of .git/config.
const credentialHelper = `!f() { printf 'username=%s\npassword=%s\n' "$SALT_GIT_USER" "$SALT_GIT_PASSWORD"; }; f`

func (a access) open(ctx context.Context, env *execution.Env, dir, remote, saltenv string) *client {
	c := &client{ctx: ctx, access: a, dir: dir, url: remote, env: []string{"GIT_TERMINAL_PROMPT=0"}, err: systool.Operands(remote)}
	if address, err := url.Parse(remote); err == nil && strings.HasPrefix(address.Scheme, "http") {
		if a.HTTPSUser != "" && address.Scheme != "https" {
			c.err = errors.New("Basic Auth only supported for HTTPS")
		}
		password, _ := address.User.Password()
		if name := cmp.Or(a.HTTPSUser, address.User.Username()); name != "" {
			address.User = nil
			c.url, c.env = address.String(), append(c.env, "SALT_GIT_USER="+name, "SALT_GIT_PASSWORD="+cmp.Or(a.HTTPSPassword, password), "GIT_CONFIG_COUNT=1",
				"GIT_CONFIG_KEY_0=credential."+address.Scheme+"://"+address.Host+".helper", "GIT_CONFIG_VALUE_0="+credentialHelper)
		}
	}
	command := "ssh -o BatchMode=yes -o IdentitiesOnly=yes -o StrictHostKeyChecking=accept-new"
	for i, identity := range a.Identities {
		if identity = fsops.ExpandHome(identity); strings.HasPrefix(identity, fileclient.Scheme) && c.err == nil {
			identity, c.err = c.privateCopy(env, identity, saltenv, i)
		} else if !fsops.IsFile(identity) || !filepath.IsAbs(identity) {
			c.err = cmp.Or(c.err, fmt.Errorf("identity '%s' does not exist, or is not an absolute path", identity))
		}
		command += " -i '" + strings.ReplaceAll(identity, "'", `'\''`) + "'"
	}
	if a.Identities != nil {
		c.env = append(c.env, "GIT_SSH_COMMAND="+command)
	}
	return c
}

// privateCopy puts a key from the file server where only the user can read it.
func (c *client) privateCopy(env *execution.Env, source, saltenv string, n int) (string, error) {
	key, err := env.Files().Read(c.ctx, source, env.Saltenv(saltenv))
	if err == nil && c.scratch == "" {
		c.scratch, err = os.MkdirTemp("", "saltgo-git-")
	}
	if err != nil {
		return "", err
	}
	path := filepath.Join(c.scratch, strconv.Itoa(n))
	return path, cmp.Or(fsops.Replace(path, fsops.Bytes(key), fsops.Owner{User: pyval.TextOrNone(c.User)}.With("0400")), os.Chmod(c.scratch, 0o711))
}

func (c *client) close() {
	if c.scratch != "" {
		_ = os.RemoveAll(c.scratch) // it is ours and temporary
	}
}

func (c *client) in(dir string, args ...string) (string, error) {
	command := systool.As(c.User, append([]string{"git"}, args...)...)
	command.Dir, command.Env = dir, append(command.Env, c.env...)
	out, err := systool.RunCommand(c.ctx, command)
	text, unknown := charset.Decode([]byte(out), c.Encoding)
	return strings.TrimSpace(text), cmp.Or(err, unknown)
}

func (c *client) run(args ...string) (out string) {
	if c.err == nil {
		out, c.err = c.in(c.dir, args...)
	}
	return out
}

// ask runs a command whose failure is an answer.
func (c *client) ask(args ...string) (string, bool) {
	if out, err := c.in(c.dir, args...); err == nil && c.err == nil {
		return out, true
	}
	return "", false
}

// commit returns what a name stands for here, or "".
func (c *client) commit(name string) string {
	id, _ := c.ask("rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	return id
}

// branch returns the one that is checked out, or "".
func (c *client) branch() string {
	name, _ := c.ask("symbolic-ref", "--quiet", "--short", "HEAD")
	return name
}

func (c *client) remoteRefs(flags ...string) *value.Map {
	refs, out := value.NewMap(), ""
	if c.err == nil {
		out, c.err = c.in("/", slices.Concat([]string{"ls-remote"}, flags, []string{"--", c.url})...)
	}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) == 2 {
			refs.Set(fields[1], fields[0])
		}
	}
	return refs
}

func (c *client) clone(flags ...string) {
	if c.err != nil {
		return
	}
	if _, err := c.in("/", slices.Concat([]string{"clone"}, flags, []string{"--", c.url, c.dir})...); err != nil {
		c.err = fmt.Errorf("Clone failed: %w", err)
	}
}
