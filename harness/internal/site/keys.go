package site

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// siteKeys are the key pairs that masters have in common.
type siteKeys struct{ master, signing *protocol.Key }

// handOutKeys does what an operator would do by hand for several masters, or for signed master keys.
func (s *Site) handOutKeys(ctx context.Context, d *Daemon) error {
	masters := s.DaemonsWith(scenario.Master)
	signs := slices.ContainsFunc(masters, func(m *Daemon) bool { return m.Config.Map().At("master_sign_pubkey") == true })
	if len(masters) == 1 && !signs {
		return nil
	}
	if s.keys == nil {
		master, masterErr := protocol.GenerateKey()
		signing, signingErr := protocol.GenerateKey()
		if err := errors.Join(masterErr, signingErr); err != nil {
			return err
		}
		s.keys = &siteKeys{master, signing}
	}
	var files []agent.File
	give := func(name string, key *protocol.Key, private bool) {
		path := filepath.Join(d.pkiFolder(), name)
		if name == "cluster" {
			path = filepath.Join(clusterFolder, name)
		}
		if files = append(files, agent.File{Path: path + ".pub", Text: key.Public().PEM()}); private {
			files = append(files, agent.File{Path: path + ".pem", Text: string(key.PEM()), Mode: 0o600})
		}
	}
	switch {
	case d.Cluster: // It makes its own key, and has the cluster's from the default master.
	case d.behindBalancer != "":
		give("cluster", s.keys.master, true)
	case d.Role == scenario.Master && !d.OwnKey:
		give("master", s.keys.master, true)
	}
	if signs && d.Role != scenario.API {
		give("master_sign", s.keys.signing, d.Role == scenario.Master)
	}
	return d.Host.Write(ctx, files...)
}
