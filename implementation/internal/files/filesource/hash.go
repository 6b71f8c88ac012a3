package filesource

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
)

// Hash is the digest that a source must have. The zero value expects nothing.
type Hash struct {
	Type string `salt:"hash_type"`
	Sum  string `salt:"hsum"`
}

// ParseHash reads "type=digest", "type:digest", or a digest whose length tells its type.
func ParseHash(text string) (Hash, bool) {
	named, sum, hasType := strings.Cut(strings.ToLower(strings.ReplaceAll(text, ":", "=")), "=")
	if !hasType {
		sum = named
	}
	sum = strings.TrimSpace(sum)
	hashType := map[int]string{32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}[len(sum)]
	if hashType == "" || strings.Trim(sum, "0123456789abcdef") != "" || hasType && strings.TrimSpace(named) != hashType {
		return Hash{}, false
	}
	return Hash{Type: hashType, Sum: sum}, true
}

// Matches reports whether a local file has the digest.
func (h Hash) Matches(file string) bool {
	if h.Sum == "" {
		return false
	}
	sum, err := fileclient.HashFile(file, h.Type)
	return err == nil && sum == h.Sum
}

// Expected reads source_hash: a digest, or the location of a file of digests.
func (s Source) Expected(ctx context.Context, destination string) (Hash, error) {
	if s.SourceHash == "" || s.SkipVerify {
		return Hash{}, nil
	}
	hash, ok := ParseHash(s.SourceHash)
	list := Source{URL: s.SourceHash, files: s.files, saltenv: s.saltenv, Options: Options{UseETag: true, VerifySSL: s.VerifySSL}}
	if strings.Contains(list.URL, "://") || path.IsAbs(list.URL) {
		local, err := list.Fetch(ctx, "")
		if err != nil {
			return Hash{}, fmt.Errorf("Source hash file %s not found: %w", list, err)
		}
		text, err := os.ReadFile(local)
		if err != nil {
			return Hash{}, err
		}
		location, _, _ := strings.Cut(s.URL, "?")
		hash, ok = findHash(string(text), s.SourceHashName, path.Base(destination), path.Base(location))
	}
	if !ok {
		return Hash{}, fmt.Errorf("Source hash %s format is invalid. Give a digest (md5, sha1, sha224, sha256, sha384 or "+
			"sha512), type=digest, or the path or URL of a file that holds one", list)
	}
	return hash, nil
}

// findHash returns the digest on the line that names the first of names to be listed, or else the first digest.
func findHash(list string, names ...string) (best Hash, found bool) {
	bestRank := len(names) + 1
	for line := range strings.Lines(list) {
		words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("*()=:", r) })
		rank := slices.IndexFunc(names, func(name string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return word == name || path.Base(word) == name })
		})
		if rank < 0 {
			rank = len(names)
		}
		for _, word := range words {
			if hash, ok := ParseHash(word); ok && rank < bestRank {
				best, bestRank, found = hash, rank, true
			}
		}
	}
	return best, found
}
