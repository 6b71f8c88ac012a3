package wire

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// LoadOrCreateKey reads NAME.pem in dir, first generating it if there is none,
// and makes sure that NAME.pub lies beside it. Processes that race to create
// the pair all end up with the same one.
func LoadOrCreateKey(dir, name string, bits int, passphrase string) (*PrivateKey, error) {
	path := filepath.Join(dir, name+".pem")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = createKey(path, bits, passphrase)
	}
	if err != nil {
		return nil, err
	}
	key, err := ParsePrivateKey(text, passphrase)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	publicPath := filepath.Join(dir, name+".pub")
	if stored, err := LoadPublicKey(publicPath); err == nil && stored.Equal(key.public) {
		// Peers compare the text, so keep the spelling they have seen.
		key.public = stored
		return key, nil
	}
	return key, SavePublicKey(publicPath, key.public)
}

func createKey(path string, bits int, passphrase string) ([]byte, error) {
	key, err := GenerateKey(bits)
	if err != nil {
		return nil, err
	}
	text, err := key.encryptedPEM(passphrase)
	if err != nil {
		return nil, err
	}
	// Unlike a rename, a link never replaces the key of a process that got there first.
	if err := writeWhole(path, text, 0o400, os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}

// LoadPublicKey reads a PEM file.
func LoadPublicKey(path string) (*PublicKey, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, err := ParsePublicKey(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// SavePublicKey replaces a PEM file atomically.
func SavePublicKey(path string, key *PublicKey) error {
	return writeWhole(path, []byte(key.text), 0o644, os.Rename)
}

func writeWhole(path string, data []byte, mode fs.FileMode, place func(from, to string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return place(file.Name(), path)
}

func (k *PrivateKey) encryptedPEM(passphrase string) ([]byte, error) {
	if passphrase == "" {
		return k.PEM(), nil
	}
	//nolint:staticcheck // key_pass is this legacy format
	block, err := x509.EncryptPEMBlock(rand.Reader, "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(k.rsa),
		[]byte(passphrase), x509.PEMCipherAES256)
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}
