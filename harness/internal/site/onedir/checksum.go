package onedir

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
)

// checksumSuffixes follow an archive's name in that of its checksum file. Salt's own is the first.
var checksumSuffixes = []string{".SHA512", ".sha512", ".sha256", ".SHA256"}

const maxChecksumFile = 64 << 10

// checksum is a SHA-512 or a SHA-256, in lower-case hex.
type checksum string

var (
	// namedSum is how the package site's JSON gives it. Other files start with it, or have it alone on a line.
	namedSum = regexp.MustCompile(`"sha256"\s*:\s*"([0-9a-fA-F]{64})"`)
	bareSum  = regexp.MustCompile(`\b(?:[0-9a-fA-F]{128}|[0-9a-fA-F]{64})\b`)
)

func readChecksum(from io.Reader, name string) (checksum, error) {
	text, err := io.ReadAll(io.LimitReader(from, maxChecksumFile))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	sum := bareSum.Find(text)
	if named := namedSum.FindSubmatch(text); named != nil {
		sum = named[1]
	}
	if sum == nil {
		return "", fmt.Errorf("%s holds no SHA-512 or SHA-256 checksum", name)
	}
	return checksum(bytes.ToLower(sum)), nil
}

// checksumBeside is "" if a file has no checksum file.
func checksumBeside(archive string) (checksum, error) {
	for _, suffix := range checksumSuffixes {
		file, err := os.Open(archive + suffix)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", err
		}
		defer file.Close()
		return readChecksum(file, file.Name())
	}
	return "", nil
}

// verify reads a file from its start. name is where it came from.
func (c checksum) verify(file io.ReadSeeker, name string) error {
	digest := sha512.New()
	if len(c) == hex.EncodedLen(sha256.Size) {
		digest = sha256.New()
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := io.Copy(digest, file); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if got := hex.EncodeToString(digest.Sum(nil)); got != string(c) {
		return fmt.Errorf("%s has the wrong checksum, so it is damaged or has been changed: it is %.16s…, and should be %.16s…", name, got, c)
	}
	return nil
}
