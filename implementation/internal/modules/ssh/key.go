package ssh

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrInvalidKey is a key that is not one word of base64.
var ErrInvalidKey = errors.New("Invalid public ssh key, most likely has spaces or invalid syntax")

// Key is one line of an authorized_keys file.
type Key struct {
	Options []string
	Type    string
	Blob    string
	Comment string
}

// String returns the key's line.
func (k Key) String() string {
	return strings.TrimLeft(strings.Join(k.Options, ",")+" ", " ") + k.Type + " " + k.Blob + " " + k.Comment + "\n"
}

func isKeyType(word string) bool {
	return slices.ContainsFunc([]string{"ssh-", "ecdsa-", "sk-", "rsa-sha2-"}, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
}

// splitUnquoted splits text at separators that are outside double quotes, dropping empty parts.
func splitUnquoted(text, separators string) (parts []string) {
	start, quoted := 0, false
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || !quoted && strings.IndexByte(separators, text[i]) >= 0:
			if i > start {
				parts = append(parts, text[start:i])
			}
			start = i + 1
		case text[i] == '\\' && i+1 < len(text):
			i++
		case text[i] == '"':
			quoted = !quoted
		}
	}
	return parts
}

// ParseKey reads a line of the form "[options] type key [comment]".
func ParseKey(line string) (Key, bool) {
	words := splitUnquoted(strings.TrimSpace(line), " \t")
	at := slices.IndexFunc(words, isKeyType)
	if at < 0 || at == len(words)-1 || strings.HasPrefix(words[0], "#") {
		return Key{}, false
	}
	return Key{
		Options: splitUnquoted(strings.Join(words[:at], " "), ","),
		Type:    words[at], Blob: words[at+1], Comment: strings.Join(words[at+2:], " "),
	}, true
}

// ParseKeys reads the keys of a file.
func ParseKeys(text string) (keys []Key) {
	for line := range strings.Lines(text) {
		if key, ok := ParseKey(line); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// checked spells out an abbreviated type, and refuses what would not make one valid line.
func (k Key) checked() (Key, error) {
	switch k.Type {
	case "r", "rsa":
		k.Type = "ssh-rsa"
	case "d", "dsa", "dss":
		k.Type = "ssh-dss"
	case "e", "ecdsa":
		k.Type = "ecdsa-sha2-nistp256"
	case "ed25519":
		k.Type = "ssh-ed25519"
	}
	if !isKeyType(k.Type) {
		return k, fmt.Errorf("Incorrect encryption key type '%s'.", k.Type)
	}
	k.Comment = strings.Join(strings.Fields(k.Comment), " ")
	if _, err := base64.StdEncoding.DecodeString(k.Blob); err != nil || k.Blob == "" || strings.Count(k.String(), "\n") != 1 {
		return k, ErrInvalidKey
	}
	return k, nil
}
