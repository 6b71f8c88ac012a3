package wire

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/saltsim/saltsim/implementation/value"
)

// PillarExchange is what both sides know about one _pillar request. Its reply is
// sealed with a single-use key that only the minion's RSA key opens.
type PillarExchange struct {
	Version          int
	EncAlgo, SigAlgo string
	Nonce            string
}

// Seal builds the master's reply, which is sent as it is.
func (x PillarExchange) Seal(master *PrivateKey, minion *PublicKey, pillar *value.Map) (*value.Map, error) {
	key := NewCrypticle()
	encryptedKey, err := minion.Encrypt(x.EncAlgo, []byte(key.keyString))
	if err != nil {
		return nil, err
	}
	content := pillar
	if x.Version >= Version2 {
		data, signature, err := packAndSign(master, x.SigAlgo,
			value.NewMap("key", encryptedKey, "pillar", pillar, "nonce", x.Nonce))
		if err != nil {
			return nil, err
		}
		content = value.NewMap("data", data, "sig", signature)
	}
	sealed, err := key.Seal(content, "")
	if err != nil {
		return nil, err
	}
	return value.NewMap("key", encryptedKey, "pillar", sealed), nil
}

// Open checks the reply and returns the pillar. ErrAuthentication means that the
// master did not take the request, so the minion should sign in again.
func (x PillarExchange) Open(minion *PrivateKey, master *PublicKey, reply any) (*value.Map, error) {
	outer, ok := reply.(*value.Map)
	if !ok || !outer.Has("key") {
		return nil, ErrAuthentication
	}
	encryptedKey := Bytes(outer.At("key"))
	key, err := minion.DecryptCrypticle(x.EncAlgo, encryptedKey)
	if err != nil {
		return nil, fmt.Errorf("the pillar's key: %w", err)
	}
	content, err := key.OpenLoad(Bytes(outer.At("pillar")))
	if err != nil || x.Version < Version2 {
		return content, err
	}
	data := Bytes(content.At("data"))
	if err := master.Verify(x.SigAlgo, data, Bytes(content.At("sig"))); err != nil {
		return nil, err
	}
	signed, err := unpackMap(data, MaxSealedValues)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(Bytes(signed.At("key")), encryptedKey) {
		return nil, errors.New("the pillar was signed for another key")
	}
	if text(signed, "nonce") != x.Nonce {
		return nil, ErrNonce
	}
	pillar, ok := signed.At("pillar").(*value.Map)
	if !ok {
		return nil, errors.New("the master could not compile the pillar: see its log")
	}
	return pillar, nil
}
