package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

// settleID sets the id option. If the id had to be guessed, it returns the file that should remember it.
func settleID(options *value.Map) (cache string, err error) {
	id := ""
	if given := options.At("id"); given != nil {
		id = pyval.Str(given)
	}
	if id == "" && pyval.Truthy(options.At("minion_id_caching")) {
		cache = filepath.Join(pyval.Str(options.At("root_dir")), "etc/salt/minion_id")
		saved, _ := os.ReadFile(cache)
		text, err := utf8text.Decode(saved)
		if err != nil {
			return "", fmt.Errorf("%s: %w", cache, err)
		}
		line, _, _ := strings.Cut(text, "\n")
		if line = strings.TrimSpace(line); line != "" && line != "localhost" {
			id, cache = line, ""
		}
	}
	if id == "" {
		id = guessID(options)
	}
	if domain, _ := options.At("append_domain").(string); domain != "" &&
		!strings.HasSuffix(id, domain) && !strings.HasSuffix(id, ".") {
		id += "." + domain
	}
	options.Set("id", id)
	return cache, nil
}

func guessID(options *value.Map) string {
	id := hostinfo.Identify().FQDN
	if pyval.Truthy(options.At("minion_id_lowercase")) {
		id = strings.ToLower(id)
	}
	switch domain := options.At("minion_id_remove_domain").(type) {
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
