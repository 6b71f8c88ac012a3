package pillar

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/secrets/gpg"
	"github.com/saltsim/saltsim/implementation/value"
)

// decrypt applies decrypt_pillar. A key that cannot be decrypted is left out, so that nothing takes its ciphertext for the secret.
func (j *job) decrypt(ctx context.Context, pillar *value.Map) {
	for _, key := range j.cfg.DecryptPillar {
		steps := strings.Split(key.Path, cmp.Or(j.cfg.DecryptDelimiter, ":"))
		parent, last := pillar, steps[len(steps)-1]
		for _, step := range steps[:len(steps)-1] {
			parent, _ = parent.At(step).(*value.Map)
		}
		if parent.At(last) == nil {
			continue
		}
		if plain, err := j.cfg.Decrypt(ctx, key.Renderer, parent.At(last)); err != nil {
			parent.Delete(last)
			j.failf("Failed to decrypt pillar key '%s': %v", key.Path, err)
		} else {
			parent.Set(last, plain)
		}
	}
}

// gpgSource is the ext_pillar source that decrypts the whole pillar so far. It works in place, since a merge could
// keep the ciphertext of a list beside its plaintext.
func (j *job) gpgSource(ctx context.Context, call SourceCall) (*value.Map, error) {
	var problems []error
	for _, key := range call.Pillar.Keys() {
		if plain, err := gpg.Keyring(j.cfg.GPGKeydir).Decrypt(ctx, value.NewMap(key, call.Pillar.At(key))); err != nil {
			call.Pillar.Delete(key)
			problems = append(problems, err)
		} else {
			call.Pillar.Set(key, plain.(*value.Map).At(key))
		}
	}
	return nil, errors.Join(problems...)
}
