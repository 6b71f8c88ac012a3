package wire

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/subtle"
	"hash"
	"math/big"
)

// throwawayPrimes is how many primes make up a throwaway key.
const throwawayPrimes = 8

// GenerateThrowawayKey makes a key that costs a master what any other does, and its holder a fraction of that. Its
// primes are small enough to be found and its arithmetic is not constant-time, so it must guard nothing of value.
func GenerateThrowawayKey() (*PrivateKey, error) {
	key, err := rsa.GenerateMultiPrimeKey(rand.Reader, throwawayPrimes, MinKeyBits) //nolint:staticcheck // its weakness is known
	if err != nil {
		return nil, err
	}
	private, err := newPrivateKey(key)
	if err != nil {
		return nil, err
	}
	for _, prime := range key.Primes {
		others := new(big.Int).Div(key.N, prime)
		private.factors = append(private.factors, factor{
			prime:    prime,
			exponent: new(big.Int).Mod(key.D, new(big.Int).Sub(prime, big.NewInt(1))),
			weight:   new(big.Int).Mul(others, new(big.Int).ModInverse(others, prime)),
		})
	}
	return private, nil
}

// factor is one prime's part in the Chinese remainder theorem, which crypto/rsa applies only to keys of two.
type factor struct{ prime, exponent, weight *big.Int }

func (k *PrivateKey) decryptByFactors(h hash.Hash, ciphertext []byte) ([]byte, error) {
	c := new(big.Int).SetBytes(ciphertext)
	if len(ciphertext) > k.rsa.Size() || c.Cmp(k.rsa.N) >= 0 {
		return nil, rsa.ErrDecryption
	}
	var whole, rest, part big.Int
	for _, f := range k.factors {
		part.Exp(rest.Mod(c, f.prime), f.exponent, f.prime)
		whole.Add(&whole, rest.Mul(&part, f.weight))
	}
	return unpadOAEP(h, whole.Mod(&whole, k.rsa.N).FillBytes(make([]byte, k.rsa.Size())))
}

// unpadOAEP follows section 7.1.2 of RFC 8017, with no label.
func unpadOAEP(h hash.Hash, block []byte) ([]byte, error) {
	label := h.Sum(nil)
	seed, data := block[1:1+h.Size()], block[1+h.Size():]
	unmask(h, seed, data)
	unmask(h, data, seed)
	data, labelled := bytes.CutPrefix(data, label)
	message, marked := bytes.CutPrefix(bytes.TrimLeft(data, "\x00"), []byte{1})
	if block[0] != 0 || !labelled || !marked {
		return nil, rsa.ErrDecryption
	}
	return message, nil
}

// unmask applies MGF1.
func unmask(h hash.Hash, masked, seed []byte) {
	for counter := byte(0); len(masked) > 0; counter++ {
		h.Reset()
		h.Write(seed)
		h.Write([]byte{0, 0, 0, counter})
		masked = masked[subtle.XORBytes(masked, masked, h.Sum(nil)):]
	}
}
