package render

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/secrets/gpg"
)

// gpg decrypts the messages in text, or anywhere in the data that an earlier renderer gave.
func (r *Renderer) gpg(ctx context.Context, input any, src Source) (any, error) {
	plain, err := gpg.Keyring(r.settings().GPGKeydir).Decrypt(ctx, input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src.name(), err)
	}
	return plain, nil
}
