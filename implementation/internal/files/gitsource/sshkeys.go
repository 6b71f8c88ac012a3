package gitsource

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	sshconfig "github.com/kevinburke/ssh_config"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// accountKeys signs in as the ssh program would for the master's account, which is how Salt does with GitPython: with
// an agent's keys, the host's IdentityFile in ~/.ssh/config, or else the default key files.
func accountKeys(endpoint *transport.Endpoint) transport.AuthMethod {
	home, name := os.Getenv("HOME"), ""
	if account, err := user.Current(); err == nil {
		home, name = cmp.Or(home, account.HomeDir), account.Username
	}
	settings := func(key string) (values []string) {
		text, _ := os.ReadFile(filepath.Join(home, ".ssh/config")) // most accounts have none
		if parsed, err := sshconfig.DecodeBytes(text); err == nil {
			values, _ = parsed.GetAll(endpoint.Host, key)
		}
		return values
	}
	return &gitssh.PublicKeysCallback{
		User: cmp.Or(slices.Concat([]string{endpoint.User}, settings("User"), []string{name, "git"})...),
		Callback: func() ([]ssh.Signer, error) {
			files := settings("IdentityFile")
			if len(files) == 0 {
				files = []string{"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"}
			}
			signers := agentKeys()
			for _, file := range files {
				text, _ := os.ReadFile(strings.NewReplacer("~", home, "%d", home).Replace(strings.Trim(file, `"`))) // each is optional
				if signer, err := ssh.ParsePrivateKey(text); err == nil {
					signers = append(signers, signer)
				}
			}
			if len(signers) == 0 {
				return nil, fmt.Errorf("there is no SSH key: set privkey, or put one without a passphrase at %s", strings.Join(files, " or "))
			}
			return signers, nil
		},
	}
}

// agentKeys keeps the connection to the agent for as long as a handshake may need it.
func agentKeys() []ssh.Signer {
	conn, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil
	}
	time.AfterFunc(time.Minute, func() { conn.Close() })
	signers, _ := agent.NewClient(conn).Signers() // an agent that fails has none
	return signers
}
