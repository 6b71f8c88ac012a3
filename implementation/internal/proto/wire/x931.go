package wire

import (
	"bytes"
	"crypto/subtle"
	"fmt"
	"math/big"
)

// tokenMessage is what a minion signs to make the tok of its requests.
const tokenMessage = "salt"

// x931Block pads the raw message: Salt neither hashes it nor names a hash.
func x931Block(size int, message []byte) ([]byte, error) {
	filler := size - len(message) - 3
	if filler < 0 {
		return nil, fmt.Errorf("a message of %d bytes is too long for an X9.31 signature", len(message))
	}
	block := append([]byte{0x6b}, bytes.Repeat([]byte{0xbb}, filler)...)
	block = append(block, 0xba)
	return append(append(block, message...), 0xcc), nil
}

// SignX931 makes Salt's raw X9.31 signature. The arithmetic is not constant-time,
// so it is only for messages that no peer chooses. Both sides sign one message
// over and over, so the last result is kept; do not modify it.
func (k *PrivateKey) SignX931(message []byte) ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.lastSignature != nil && bytes.Equal(message, k.lastMessage) {
		return k.lastSignature, nil
	}
	block, err := x931Block(k.rsa.Size(), message)
	if err != nil {
		return nil, err
	}
	s := new(big.Int).SetBytes(block)
	s.Exp(s, k.rsa.D, k.rsa.N)
	if complement := new(big.Int).Sub(k.rsa.N, s); complement.Cmp(s) < 0 {
		s = complement
	}
	k.lastMessage, k.lastSignature = bytes.Clone(message), s.FillBytes(make([]byte, len(block)))
	return k.lastSignature, nil
}

// VerifyX931 checks a signature made by SignX931.
func (k *PublicKey) VerifyX931(message, signature []byte) error {
	block, err := x931Block(k.rsa.Size(), message)
	if err != nil {
		return err
	}
	if len(signature) != len(block) {
		return ErrSignature
	}
	x := new(big.Int).SetBytes(signature)
	if x.Cmp(k.rsa.N) >= 0 {
		return ErrSignature
	}
	x.Exp(x, big.NewInt(int64(k.rsa.E)), k.rsa.N)
	recovered := x.FillBytes(make([]byte, len(block)))
	if recovered[len(recovered)-1]&0x0f != 0x0c {
		x.Sub(k.rsa.N, x).FillBytes(recovered)
	}
	if subtle.ConstantTimeCompare(recovered, block) != 1 {
		return ErrSignature
	}
	return nil
}

// Token is the tok that a minion puts in its requests.
func (k *PrivateKey) Token() ([]byte, error) { return k.SignX931([]byte(tokenMessage)) }

// VerifyToken checks a request's tok. A key's token never changes, so only the first check costs RSA.
func (k *PublicKey) VerifyToken(token []byte) error {
	if known := k.token.Load(); known != nil && subtle.ConstantTimeCompare(*known, token) == 1 {
		return nil
	}
	if err := k.VerifyX931([]byte(tokenMessage), token); err != nil {
		return err
	}
	known := bytes.Clone(token)
	k.token.Store(&known)
	return nil
}
