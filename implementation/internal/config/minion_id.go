package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
)

// Naming holds the options by which a minion finds and uses its id.
type Naming struct {
	IDCaching   bool `salt:"minion_id_caching"`
	IDLowercase bool `salt:"minion_id_lowercase"`
	// IDRemoveDomain is True for any domain, or names one.
	IDRemoveDomain any      `salt:"minion_id_remove_domain"`
	AppendDomain   string   `salt:"append_domain,orFalse"`
	AppendIDToDirs []string `salt:"append_minionid_config_dirs"`
}

// settleID sets the id option, before the others are decoded, since some paths contain it.
func (m *Minion) settleID() error {
	var given struct {
		ID      string `salt:"id"`
		RootDir string `salt:"root_dir"`
	}
	if err := errors.Join(Decode(m.Opts, &given), Decode(m.Opts, &m.Naming)); err != nil {
		return err
	}
	id := given.ID
	if id == "" && m.IDCaching {
		cache := filepath.Join(given.RootDir, "etc/salt/minion_id")
		var err error
		if id, err = cachedID(cache); err != nil {
			return err
		}
		if id == "" {
			m.idCache = cache
		}
	}
	if id == "" {
		id = m.guessID()
	}
	if !strings.HasSuffix(id, m.AppendDomain) && !strings.HasSuffix(id, ".") {
		id += "." + m.AppendDomain
	}
	m.Opts.Set("id", id)
	return nil
}

func cachedID(path string) (string, error) {
	saved, _ := os.ReadFile(path) // without the file the id is guessed
	text, err := utf8text.Decode(saved)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	line, _, _ := strings.Cut(text, "\n")
	if id := strings.TrimSpace(line); id != "localhost" {
		return id, nil
	}
	return "", nil
}

func (n Naming) guessID() string {
	id := hostinfo.Identify().FQDN
	if n.IDLowercase {
		id = strings.ToLower(id)
	}
	switch domain := n.IDRemoveDomain.(type) {
	case bool:
		if domain {
			id, _, _ = strings.Cut(id, ".")
		}
	case string:
		if strings.HasSuffix(strings.ToLower(id), "."+strings.ToLower(domain)) {
			id = id[:len(id)-len(domain)-1]
		}
	}
	return id
}

// RememberID saves an id that was guessed from the host's name, so that renaming the host keeps the minion's identity.
func (m *Minion) RememberID() error {
	if m.idCache == "" {
		return nil
	}
	return atomicfile.Write(m.idCache, []byte(m.ID), 0o644)
}
