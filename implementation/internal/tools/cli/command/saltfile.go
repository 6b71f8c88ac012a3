package command

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// saltfileFlags maps the Saltfile keys that are not spelled like their flags.
var saltfileFlags = map[string]string{"log_level_logfile": "log-file-level", "pidfile": "pid-file", "cli_summary": "summary"}

// applySaltfile gives flags that the command line left alone their values from the tool's section of a Saltfile.
func (inv *Invocation) applySaltfile() error {
	path, err := inv.findSaltfile()
	if path == "" {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var sections map[string]map[string]yaml.Node
	if err := yaml.Unmarshal(text, &sections); err != nil {
		return Usagef("%s: %v", path, err)
	}
	for key, setting := range sections[inv.Name] {
		name, renamed := saltfileFlags[key]
		if !renamed {
			name = strings.ReplaceAll(key, "_", "-")
		}
		flag := inv.Flags.Lookup(name)
		if flag == nil {
			fmt.Fprintf(inv.Stderr, "%s: %s has no flag for %q; ignored\n", path, inv.Name, key)
			continue
		}
		if flag.Changed {
			continue
		}
		if err := inv.Flags.Set(flag.Name, setting.Value); err != nil {
			return Usagef("%s:%d: %v", path, setting.Line, err)
		}
	}
	return nil
}

func (inv *Invocation) findSaltfile() (string, error) {
	named, _ := inv.Flags.GetString("saltfile")
	if named == "" {
		named = os.Getenv("SALT_SALTFILE")
	}
	if named != "" {
		if _, err := os.Stat(named); err != nil {
			return "", Usagef("'%s' file does not exist.", named)
		}
		return named, nil
	}
	for _, path := range []string{"Saltfile", filepath.Join(os.Getenv("HOME"), ".salt", "Saltfile")} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, nil
		}
	}
	return "", nil
}
