package fileclient

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
)

// NewHash returns the hash that Salt calls hashType.
func NewHash(hashType string) (hash.Hash, error) {
	switch hashType {
	case "md5":
		return md5.New(), nil
	case "sha1":
		return sha1.New(), nil
	case "sha224":
		return sha256.New224(), nil
	case "sha256":
		return sha256.New(), nil
	case "sha384":
		return sha512.New384(), nil
	case "sha512":
		return sha512.New(), nil
	}
	return nil, fmt.Errorf("Invalid hash type: %s", hashType)
}

// HashFile returns the hexadecimal digest of a local file.
func HashFile(path, hashType string) (string, error) {
	digest, err := NewHash(hashType)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// Most files are small, and io.Copy would allocate 32 KiB for each.
	if _, err := io.CopyBuffer(digest, struct{ io.Reader }{file}, make([]byte, 8<<10)); err != nil {
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}
