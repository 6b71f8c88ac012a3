package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/secrets/gpg"
	"github.com/saltsim/saltsim/implementation/internal/secrets/sdb"
	"github.com/saltsim/saltsim/implementation/value"
)

// Decryption holds the options that say where secrets are and how they are decrypted.
type Decryption struct {
	// GPGKeydir is never empty in a daemon's configuration.
	GPGKeydir        string        `salt:"gpg_keydir"`
	DecryptPillar    EncryptedKeys `salt:"decrypt_pillar"`
	DecryptDelimiter string        `salt:"decrypt_pillar_delimiter"`
	DecryptDefault   string        `salt:"decrypt_pillar_default"`
	DecryptRenderers []string      `salt:"decrypt_pillar_renderers"`
}

// EncryptedKey is one entry of decrypt_pillar. An empty Renderer means decrypt_pillar_default.
type EncryptedKey struct{ Path, Renderer string }

// EncryptedKeys is written as a list of paths and of mappings from paths to renderers, or as one such mapping.
type EncryptedKeys []EncryptedKey

// UnmarshalValue reads the option.
func (e *EncryptedKeys) UnmarshalValue(setting any) error {
	if !pyval.Truthy(setting) {
		return nil
	}
	for _, entry := range pyval.AsList(setting) {
		byPath, ok := entry.(*value.Map)
		if !ok && isCollection(entry) {
			return errors.New("each entry must be a pillar key, or map one to a renderer")
		} else if !ok {
			byPath = value.NewMap(entry, nil)
		}
		for path, renderer := range byPath.All() {
			key := EncryptedKey{Path: pyval.Str(path)}
			if pyval.Truthy(renderer) {
				key.Renderer = pyval.Str(renderer)
			}
			*e = append(*e, key)
		}
	}
	return nil
}

// Decrypt passes data through a renderer that decrypt_pillar_renderers allows.
func (d Decryption) Decrypt(ctx context.Context, renderer string, data any) (any, error) {
	allowed := d.DecryptRenderers
	if len(allowed) == 0 {
		allowed = []string{"gpg"}
	}
	if renderer = cmp.Or(renderer, d.DecryptDefault, "gpg"); !slices.Contains(allowed, renderer) {
		return nil, fmt.Errorf("'%s' is not a valid decryption renderer. Valid choices are: %s", renderer, strings.Join(allowed, ", "))
	} else if renderer != "gpg" {
		return nil, fmt.Errorf("Decryption renderer '%s' is not available", renderer)
	}
	return gpg.Keyring(d.GPGKeydir).Decrypt(ctx, data)
}

// DecryptOverride reads the arguments pillar and pillar_enc. The whole pillar may be one message that holds YAML.
func (d Decryption) DecryptOverride(ctx context.Context, pillar, renderer any) (_ *value.Map, err error) {
	if pillar != nil && pyval.Truthy(renderer) {
		if pillar, err = d.Decrypt(ctx, pyval.Str(renderer), pillar); err != nil {
			return nil, fmt.Errorf("Failed to decrypt pillar override: %w", err)
		}
		if text, ok := pillar.(string); ok {
			if pillar, err = yamldoc.Load([]byte(text), "pillar"); err != nil {
				return nil, errors.New("The decrypted pillar override is not valid YAML") // the cause may quote a secret
			}
		}
	}
	override, isMap := pillar.(*value.Map)
	if pillar != nil && !isMap {
		return nil, function.BadArguments("Pillar data must be formatted as a dictionary, unless pillar_enc is specified.")
	}
	return override, nil
}

// settleKeydir gives gpg_keydir its default, beside the configuration file.
func (d *Daemon) settleKeydir() {
	d.GPGKeydir = cmp.Or(d.GPGKeydir, defaultKeydir(d.Opts))
}

func defaultKeydir(options *value.Map) string {
	if file, _ := options.At("conf_file").(string); file != "" {
		return filepath.Join(filepath.Dir(file), "gpgkeys")
	}
	root, _ := options.At("root_dir").(string)
	return filepath.Join(cmp.Or(root, "/"), "etc/salt/gpgkeys")
}

// resolveReferences returns the options with their sdb:// values looked up, and a problem for each that it had to leave.
// Those stop only a master: a minion may have the profile in its pillar, and a tool may have no need of the value.
func resolveReferences(given *value.Map) (resolved *value.Map, problems []error) {
	if given == nil {
		return nil, nil
	}
	keydir, _ := given.At("gpg_keydir").(string)
	profiles := sdb.Profiles{Find: func(name string) any { return given.At(name) }}
	if found, _ := profiles.Resolve(context.Background(), keydir); found != nil {
		keydir = pyval.Str(found)
	}
	profiles.Keyring = gpg.Keyring(cmp.Or(keydir, defaultKeydir(given)))
	var resolve func(option, setting any) any
	resolve = func(option, setting any) any {
		switch setting := setting.(type) {
		case string:
			if !strings.HasPrefix(setting, sdb.Scheme) {
				break
			}
			found, err := profiles.Get(context.Background(), setting)
			if err == nil {
				return found
			}
			problems = append(problems, fmt.Errorf("option %v: cannot look up %s: %w", option, setting, err))
		case []any:
			items := make([]any, len(setting))
			for i, item := range setting {
				items[i] = resolve(option, item)
			}
			return items
		case *value.Map:
			entries := value.NewMap()
			for key, item := range setting.All() {
				entries.Set(key, resolve(cmp.Or(option, key), item))
			}
			return entries
		}
		return setting
	}
	return resolve(nil, given).(*value.Map), problems
}
