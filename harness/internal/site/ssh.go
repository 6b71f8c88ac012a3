package site

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"strconv"

	"golang.org/x/crypto/ssh"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

// SSHD is where OpenSSH's server is, which has to be started by its whole path.
const SSHD = "/usr/sbin/sshd"

// SSHKey is the file below a master's root that lets it into every sshd of the site.
const SSHKey = "ssh/key"

// sshdConfig moves HOME, so that no shell reads the profile of whoever runs saltsim.
const sshdConfig = `ListenAddress %s
HostKey %s/ssh/key
AuthorizedKeysFile %[2]s/ssh/key.pub
AuthenticationMethods publickey
PermitRootLogin yes
StrictModes no
UsePAM no
PidFile none
SetEnv HOME=%[2]s
Subsystem sftp internal-sftp
`

type rosterEntry struct {
	Host string `salt:"host"`
	Port int    `salt:"port"`
	User string `salt:"user"`
	Thin string `salt:"thin_dir"`
}

// startSSH starts each sshd, and gives the masters a roster of them. One key pair serves as the hosts' and the user's.
func (s *Site) startSSH(ctx context.Context) error {
	if len(s.spec.Scenario.NodesWith(scenario.SSHD)) == 0 {
		return nil
	}
	keys, err := newSSHKeys()
	if err != nil {
		return err
	}
	roster := value.NewMap()
	for _, h := range s.helpers {
		if h.Role != scenario.SSHD {
			continue
		}
		info := h.host.Info
		roster.Set(h.Name, value.From(rosterEntry{h.host.Address, info.Ports[0], info.User, filepath.Join(info.Root, "thin")}))
		if err := h.startSSHD(ctx, keys); err != nil {
			return err
		}
	}
	for _, master := range s.DaemonsWith(scenario.Master) {
		if err := master.Host.Write(ctx, append(keys, agent.File{Path: filepath.Join(configFolder, "roster"), Text: saltyaml.Dump(roster)})...); err != nil {
			return err
		}
	}
	return nil
}

func newSSHKeys() ([]agent.File, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.NewSignerFromKey(key)
	if err != nil {
		return nil, err
	}
	private, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, err
	}
	return []agent.File{
		{Path: SSHKey, Text: string(pem.EncodeToMemory(private)), Mode: 0o600},
		{Path: SSHKey + ".pub", Text: string(ssh.MarshalAuthorizedKey(signer.PublicKey()))},
	}, nil
}

func (h *helper) startSSHD(ctx context.Context, keys []agent.File) error {
	root, address := h.host.Info.Root, net.JoinHostPort(h.host.Address, strconv.Itoa(h.host.Info.Ports[0]))
	err := h.host.Write(ctx, append(keys, agent.File{Path: "ssh/config", Text: fmt.Sprintf(sshdConfig, address, root)})...)
	if err == nil {
		err = h.host.ReadyForSSHD(ctx)
	}
	if err == nil {
		err = h.host.Start(ctx, agent.Daemon{Node: h.Name, Argv: []string{SSHD, "-D", "-e", "-f", filepath.Join(root, "ssh/config")}})
	}
	if err != nil {
		return err
	}
	return h.host.await(ctx, h.Name, "its port", func() (bool, error) { return h.host.Listening(ctx, address) })
}
