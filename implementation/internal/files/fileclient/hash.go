package fileclient

import (
	"encoding/hex"
	"io"
	"os"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
)

// HashFile returns the hexadecimal digest of a local file.
func HashFile(path, hashType string) (string, error) {
	hash, err := digest.New(hashType)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// Most files are small, and io.Copy would allocate 32 KiB for each.
	if _, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, make([]byte, 8<<10)); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
