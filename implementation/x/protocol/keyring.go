package protocol

import (
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"math/rand/v2"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

const publicExponent = 65537

// KeyRing gives each minion of a test fleet a key of its own, made from a pair out of a small set of primes: 142
// primes serve 10,000 minions. Two such public keys that share a prime give both private keys away, so they are for
// tests only. It is safe for concurrent use.
type KeyRing struct {
	secret []byte
	primes sync.Map // from index to func() *big.Int
}

// NewKeyRing returns the ring that follows from a key, so that every shard and every restart derives the same keys.
func NewKeyRing(root *Key) *KeyRing { return &KeyRing{secret: root.PEM()} }

// Key returns the key with a number from 1.
func (r *KeyRing) Key(number int) (*Key, error) {
	low, high := number-1, 1
	for ; low >= high; high++ {
		low -= high
	}
	p, q, one := r.prime(low), r.prime(high), big.NewInt(1)
	totient := new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one))
	key := &rsa.PrivateKey{
		PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q), E: publicExponent},
		D:         new(big.Int).ModInverse(big.NewInt(publicExponent), totient), Primes: []*big.Int{p, q},
	}
	return ParseKey(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}

func (r *KeyRing) prime(index int) *big.Int {
	search, _ := r.primes.LoadOrStore(index, sync.OnceValue(func() *big.Int {
		return findPrime(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%s%d", r.secret, index))))
	}))
	return search.(func() *big.Int)()
}

// findPrime is needed because crypto/rand.Prime does not repeat itself for the same source.
func findPrime(source *rand.ChaCha8) *big.Int {
	bytes, candidate, rest := make([]byte, wire.MinKeyBits/16), new(big.Int), new(big.Int)
	for {
		_, _ = source.Read(bytes) // It never fails.
		bytes[0] |= 0xc0          // Any product of two then has its full length.
		bytes[len(bytes)-1] |= 1
		if candidate.SetBytes(bytes).ProbablyPrime(0) && rest.Mod(candidate, big.NewInt(publicExponent)).Int64() != 1 {
			return candidate
		}
	}
}
