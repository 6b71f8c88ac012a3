// Package wire is Salt's message layer, for masters and minions alike: RSA keys
// and signatures, the Crypticle that seals loads, and the envelopes of requests,
// sign-ins, pillar replies and publications. It does no network I/O.
package wire

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"hash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
)

// Limits on RSA moduli. The upper one bounds the work an unknown peer's key can cause.
const (
	MinKeyBits = 2048
	MaxKeyBits = 16384
)

// The algorithm names of Salt's options and envelopes. An empty name means SHA-1.
const (
	OAEPSHA1       = "OAEP-SHA1"
	OAEPSHA224     = "OAEP-SHA224"
	PKCS1v15SHA1   = "PKCS1v15-SHA1"
	PKCS1v15SHA224 = "PKCS1v15-SHA224"
)

// Errors of the RSA operations.
var (
	ErrEncryptionAlgorithm = errors.New("unknown encryption algorithm")
	ErrSigningAlgorithm    = errors.New("unknown signing algorithm")
	ErrSignature           = errors.New("the signature does not match")
)

// PublicKey is a master's or minion's RSA public key. It is safe for concurrent use.
type PublicKey struct {
	rsa   *rsa.PublicKey
	text  string
	token atomic.Pointer[[]byte] // the last token that verified
}

// PrivateKey is an RSA key pair. It is safe for concurrent use.
type PrivateKey struct {
	rsa    *rsa.PrivateKey
	public *PublicKey
	// factors are set for a throwaway key.
	factors []factor

	mu                         sync.Mutex
	lastMessage, lastSignature []byte // of SignX931
}

// GenerateKey makes a new key pair.
func GenerateKey(bits int) (*PrivateKey, error) {
	if err := checkKeySize(bits); err != nil {
		return nil, err
	}
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return nil, err
	}
	return newPrivateKey(key)
}

func checkKeySize(bits int) error {
	if bits < MinKeyBits || bits > MaxKeyBits {
		return fmt.Errorf("an RSA key must have %d to %d bits, not %d", MinKeyBits, MaxKeyBits, bits)
	}
	return nil
}

func newPrivateKey(key *rsa.PrivateKey) (*PrivateKey, error) {
	der, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	if err != nil {
		return nil, err
	}
	text := CleanKey(string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})))
	return &PrivateKey{rsa: key, public: &PublicKey{rsa: &key.PublicKey, text: text}}, nil
}

// ParsePrivateKey reads a PKCS#1 or PKCS#8 PEM. The passphrase is Salt's key_pass, normally empty.
func ParsePrivateKey(text []byte, passphrase string) (*PrivateKey, error) {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("not a PEM private key")
	}
	der := block.Bytes
	if block.Type == "ENCRYPTED PRIVATE KEY" {
		return nil, errors.New("encrypted PKCS#8 keys are not available; convert the key with `openssl rsa -traditional`")
	}
	if x509.IsEncryptedPEMBlock(block) { //nolint:staticcheck // key_pass is this legacy format
		var err error
		if der, err = x509.DecryptPEMBlock(block, []byte(passphrase)); err != nil { //nolint:staticcheck // as above
			return nil, fmt.Errorf("the private key is encrypted and key_pass does not open it: %w", err)
		}
	}
	key, err := x509.ParsePKCS1PrivateKey(der)
	if err != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(der)
		if key, _ = parsed.(*rsa.PrivateKey); key == nil {
			return nil, fmt.Errorf("not an RSA private key: %w", err)
		}
	}
	return newPrivateKey(key)
}

// ParsePublicKey reads a PEM public key and keeps its text, by which Salt compares keys.
func ParsePublicKey(text string) (*PublicKey, error) {
	text = CleanKey(text)
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil, errors.New("not a PEM public key")
	}
	parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		if parsed, err = x509.ParsePKCS1PublicKey(block.Bytes); err != nil {
			return nil, errors.New("not an RSA public key")
		}
	}
	key, ok := parsed.(*rsa.PublicKey)
	if !ok {
		return nil, errors.New("not an RSA public key")
	}
	if err := checkKeySize(key.Size() * 8); err != nil {
		return nil, err
	}
	return &PublicKey{rsa: key, text: text}, nil
}

// CleanKey trims a PEM and normalises its line breaks. Two keys are the same to Salt when these texts are.
func CleanKey(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"), "\r", "\n")
}

// Fingerprint is what salt-key -f prints for a PEM under the given hash_type.
func Fingerprint(text, hashType string) (string, error) {
	h, err := digest.New(cmp.Or(hashType, "sha256"))
	if err != nil {
		return "", err
	}
	for line := range strings.SplitSeq(CleanKey(text), "\n") {
		if line != "" && !strings.HasPrefix(line, "-----") {
			h.Write([]byte(line + "\n"))
		}
	}
	return strings.ReplaceAll(fmt.Sprintf("% x", h.Sum(nil)), " ", ":"), nil
}

// PEM is the private key as Salt stores it.
func (k *PrivateKey) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(k.rsa)})
}

// Public is the public half.
func (k *PrivateKey) Public() *PublicKey { return k.public }

// PEM is the key as Salt sends it, with no trailing newline.
func (k *PublicKey) PEM() string { return k.text }

// Equal reports whether both are the same RSA key, however they were written.
func (k *PublicKey) Equal(other *PublicKey) bool { return k.rsa.Equal(other.rsa) }

// CheckAlgorithms reports whether Salt knows both algorithm names.
func CheckAlgorithms(encryption, signing string) error {
	if _, err := signingHash(signing); err != nil {
		return err
	}
	_, err := encryptionHash(encryption)
	return err
}

func encryptionHash(algorithm string) (hash.Hash, error) {
	switch algorithm {
	case OAEPSHA1, "":
		return sha1.New(), nil
	case OAEPSHA224:
		return sha256.New224(), nil
	}
	return nil, fmt.Errorf("%w %.40q: use %s or %s", ErrEncryptionAlgorithm, algorithm, OAEPSHA1, OAEPSHA224)
}

func signingHash(algorithm string) (crypto.Hash, error) {
	switch algorithm {
	case PKCS1v15SHA1, "":
		return crypto.SHA1, nil
	case PKCS1v15SHA224:
		return crypto.SHA224, nil
	}
	return 0, fmt.Errorf("%w %.40q: use %s or %s", ErrSigningAlgorithm, algorithm, PKCS1v15SHA1, PKCS1v15SHA224)
}

func sum(h crypto.Hash, message []byte) []byte {
	state := h.New()
	state.Write(message)
	return state.Sum(nil)
}

// Encrypt applies RSA-OAEP.
func (k *PublicKey) Encrypt(algorithm string, message []byte) ([]byte, error) {
	h, err := encryptionHash(algorithm)
	if err != nil {
		return nil, err
	}
	return rsa.EncryptOAEP(h, rand.Reader, k.rsa, message, nil)
}

// Decrypt undoes Encrypt.
func (k *PrivateKey) Decrypt(algorithm string, ciphertext []byte) ([]byte, error) {
	h, err := encryptionHash(algorithm)
	if err != nil {
		return nil, err
	}
	if k.factors != nil {
		return k.decryptByFactors(h, ciphertext)
	}
	return rsa.DecryptOAEP(h, nil, k.rsa, ciphertext, nil)
}

// Sign makes a PKCS#1 v1.5 signature.
func (k *PrivateKey) Sign(algorithm string, message []byte) ([]byte, error) {
	h, err := signingHash(algorithm)
	if err != nil {
		return nil, err
	}
	return rsa.SignPKCS1v15(nil, k.rsa, h, sum(h, message))
}

// Verify checks a signature made by Sign.
func (k *PublicKey) Verify(algorithm string, message, signature []byte) error {
	h, err := signingHash(algorithm)
	if err != nil {
		return err
	}
	if rsa.VerifyPKCS1v15(k.rsa, h, sum(h, message), signature) != nil {
		return ErrSignature
	}
	return nil
}
