package wire

import (
	"errors"

	"github.com/saltsim/saltsim/implementation/value"
)

// SealPublication packs the envelope that carries a job, a Job or a map, to the
// minions. It is signed unless signer is nil.
func SealPublication(job any, aes *Crypticle, signer *PrivateKey, algorithm string) ([]byte, error) {
	sealed, err := aes.Seal(job, "")
	if err != nil {
		return nil, err
	}
	e := Envelope{Sealed: sealed}
	if signer != nil {
		e.SigAlgo = algorithm
		if algorithm == "" {
			e.SigAlgo = PKCS1v15SHA1
		}
		if e.Signature, err = signer.Sign(algorithm, sealed); err != nil {
			return nil, err
		}
	}
	return value.Pack(e.Value(), value.Network)
}

// OpenPublication returns the job in a packed envelope, and checks its signature
// unless signer is nil. ErrAuthentication usually means that the key was rotated.
func OpenPublication(packed []byte, aes *Crypticle, signer *PublicKey) (*value.Map, error) {
	e, err := ParseEnvelope(packed)
	if err != nil {
		return nil, err
	}
	if e.Sealed == nil {
		return nil, errors.New("the publication is not encrypted")
	}
	if signer != nil {
		if err := signer.Verify(e.SigAlgo, e.Sealed, e.Signature); err != nil {
			return nil, err
		}
	}
	return aes.OpenLoad(e.Sealed)
}

// SealHello builds the message with which a TCP subscriber proves its id.
func SealHello(version int, aes *Crypticle, id string, key *PrivateKey) (*value.Map, error) {
	token, err := key.Token()
	if err != nil {
		return nil, err
	}
	sealed, err := aes.Seal(value.NewMap("id", id, "tok", token), "")
	if err != nil {
		return nil, err
	}
	return Envelope{Version: version, Sealed: sealed}.Value(), nil
}

// OpenHello returns the id that a subscriber claims and the token to check against that id's key.
func OpenHello(packed []byte, aes *Crypticle) (id string, token []byte, err error) {
	e, err := ParseEnvelope(packed)
	if err != nil {
		return "", nil, err
	}
	load, err := aes.OpenLoad(e.Sealed)
	if err != nil {
		return "", nil, err
	}
	return text(load, "id"), Bytes(load.At("tok")), nil
}
