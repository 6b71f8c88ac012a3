package wire

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/value"
)

const (
	cipherKeySize = 24
	secretSize    = cipherKeySize + sha256.Size
	// marker starts every plaintext. It is historical: nothing is pickled.
	marker = "pickle::"
)

// Errors of Crypticle.Open.
var (
	ErrAuthentication = errors.New("message authentication failed")
	ErrNonce          = errors.New("the reply does not carry the request's nonce")
)

// Crypticle seals values with AES-192-CBC and HMAC-SHA256 under one key string.
// It is safe for concurrent use.
type Crypticle struct {
	keyString string
	block     cipher.Block
	macKey    []byte
	// idleMAC is kept between messages, since making one costs more than using it.
	idleMAC atomic.Pointer[hash.Hash]
}

// NewKeyString returns a fresh 76-character key string.
func NewKeyString() string { return base64.StdEncoding.EncodeToString(random(secretSize)) }

// NewNonce returns a fresh 32-character nonce.
func NewNonce() string { return hex.EncodeToString(random(16)) }

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // documented never to fail
	return b
}

// NewCrypticle returns a Crypticle with a fresh key.
func NewCrypticle() *Crypticle {
	c, _ := ParseCrypticle(NewKeyString()) // a new key string is well formed
	return c
}

// ParseCrypticle returns the Crypticle of a key string.
func ParseCrypticle(keyString string) (*Crypticle, error) {
	secret, err := base64.StdEncoding.DecodeString(keyString)
	if err != nil || len(secret) != secretSize {
		return nil, fmt.Errorf("a key string is the base64 of %d bytes", secretSize)
	}
	block, err := aes.NewCipher(secret[:cipherKeySize])
	if err != nil {
		return nil, err
	}
	return &Crypticle{keyString: keyString, block: block, macKey: secret[cipherKeySize:]}, nil
}

// KeyString is the secret, in the form that Salt stores and sends.
func (c *Crypticle) KeyString() string { return c.keyString }

// String keeps the secret out of logs.
func (c *Crypticle) String() string { return "Crypticle(secret)" }

// Seal packs and encrypts v. A reply passes its request's nonce; all else passes "".
func (c *Crypticle) Seal(v any, nonce string) ([]byte, error) {
	packed, err := value.Pack(v, value.Network)
	if err != nil {
		return nil, err
	}
	length := len(marker) + len(nonce) + len(packed)
	padding := aes.BlockSize - length%aes.BlockSize
	out := make([]byte, aes.BlockSize, aes.BlockSize+length+padding+sha256.Size)
	_, _ = rand.Read(out) // documented never to fail
	out = append(append(append(out, marker...), nonce...), packed...)
	for range padding {
		out = append(out, byte(padding))
	}
	cipher.NewCBCEncrypter(c.block, out[:aes.BlockSize]).CryptBlocks(out[aes.BlockSize:], out[aes.BlockSize:])
	return c.appendMAC(out, out), nil
}

func (c *Crypticle) appendMAC(dst, body []byte) []byte {
	mac := c.idleMAC.Swap(nil)
	if mac == nil {
		mac = new(hmac.New(sha256.New, c.macKey))
	}
	defer c.idleMAC.Store(mac)
	(*mac).Reset()
	(*mac).Write(body)
	return (*mac).Sum(dst)
}

// Decrypt checks a sealed message and returns the msgpack inside it.
func (c *Crypticle) Decrypt(sealed []byte, nonce string) ([]byte, error) {
	length := len(sealed) - sha256.Size
	if length < 2*aes.BlockSize || length%aes.BlockSize != 0 ||
		!hmac.Equal(c.appendMAC(nil, sealed[:length]), sealed[length:]) {
		return nil, ErrAuthentication
	}
	plain := make([]byte, length-aes.BlockSize)
	cipher.NewCBCDecrypter(c.block, sealed[:aes.BlockSize]).CryptBlocks(plain, sealed[aes.BlockSize:length])
	padding := int(plain[len(plain)-1])
	if padding == 0 || padding > aes.BlockSize {
		return nil, errors.New("a sealed message has bad padding")
	}
	plain, ok := bytes.CutPrefix(plain[:len(plain)-padding], []byte(marker))
	if !ok {
		return nil, errors.New("a sealed message lacks its marker")
	}
	if plain, ok = bytes.CutPrefix(plain, []byte(nonce)); !ok {
		return nil, ErrNonce
	}
	return plain, nil
}

// Open undoes Seal.
func (c *Crypticle) Open(sealed []byte, nonce string) (any, error) {
	packed, err := c.Decrypt(sealed, nonce)
	if err != nil {
		return nil, err
	}
	return value.Unpack(packed)
}

// OpenLoad opens a request, a publication or anything else that is a map with no nonce prefix.
func (c *Crypticle) OpenLoad(sealed []byte) (*value.Map, error) {
	packed, err := c.Decrypt(sealed, "")
	if err != nil {
		return nil, err
	}
	return unpackMap(packed, MaxSealedValues)
}
