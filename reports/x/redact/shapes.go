package redact

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/reports/x/record"
)

// Mask stands for what was taken out.
const Mask = record.SecretMask

// secretName matches the end of a name only, so that token.go and TokenError are not taken for one.
const secretName = `(?:(?:password|passwd|passphrase|secret|token|credentials?|authorization|cookie|(?:api|access|private|priv|root|session|secret)[_-]?key)` +
	`|\b(?:key|aes|tok|pub|priv|sig)|_pass)`

type patterns struct{ pem, named, flag, login, pillar, blob *regexp.Regexp }

// Secrets hides what looks like a secret, for reports. The zero value is ready.
type Secrets struct {
	// Named is the text of the checks. A value that stands in it is test data, and is shown.
	Named []string
	*patterns
}

func (s *Secrets) isNamed(value string) bool {
	return value != "" && slices.ContainsFunc(s.Named, func(text string) bool { return strings.Trim(text, "*") == value })
}

// Text hides whatever has the name or the shape of a secret.
func (s *Secrets) Text(text string) string {
	s.prepare()
	text = s.pem.ReplaceAllString(text, Mask)
	text = s.pillar.ReplaceAllString(text, "${1}"+Mask)
	return s.blob.ReplaceAllStringFunc(s.Command(text), func(word string) string {
		if looksRandom(word) && !s.isNamed(word) {
			return Mask
		}
		return word
	})
}

// Command hides only what is named as a secret, since a path or a commit must stay as it is to be run again.
func (s *Secrets) Command(text string) string {
	s.prepare()
	text = s.login.ReplaceAllString(text, "${1}"+Mask+"@")
	text = s.flag.ReplaceAllString(text, "${1}"+Mask)
	return s.named.ReplaceAllStringFunc(text, func(pair string) string {
		parts := s.named.FindStringSubmatch(pair)
		value := strings.Trim(parts[2], `"'\`)
		if s.isNamed(value) || strings.HasPrefix(value, "[") && record.HasMask(value+" ") {
			return pair
		}
		return parts[1] + Mask
	})
}

// prepare compiles on first use, because saltsim also starts as tools that redact nothing.
func (s *Secrets) prepare() {
	if s.patterns == nil {
		s.patterns = &patterns{
			// Either end of a key may have been cut off.
			pem: regexp.MustCompile(`(?s)-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)|(?:[A-Za-z0-9+/=]+(?:\r?\n|\\n))+-----END [A-Z ]+-----`),
			named: regexp.MustCompile(`(?i)(` + secretName + `\\?["']?(?: ?= ?|: ?))` +
				`(\\"[^"\n]*"?|b?"(?:[^"\\\n]|\\.)*"?|b?'(?:[^'\\\n]|\\.)*'?|(?:(?:Bearer|Basic) )?[^\s"',;&}` + "`" + `]+)`),
			flag:   regexp.MustCompile(`(--(?:password|token|secret) )(?:'[^']*'|\S+)`),
			login:  regexp.MustCompile(`(://)[^/\s@]+@`),
			pillar: regexp.MustCompile(`(?im)(pillar(?:[_ ](?:data|override))?\\?["']?\s?[:=]\s?["']?)(?:\w+\()?\{[^` + "`" + `\n]*`),
			blob:   regexp.MustCompile(`[A-Za-z0-9+/]{32,}={0,2}`),
		}
	}
}

// looksRandom tells hex and base64 from paths, long identifiers and padding, by how often the kind of character changes.
func looksRandom(word string) bool {
	kind := func(r rune) int {
		return slices.IndexFunc([]func(rune) bool{unicode.IsLower, unicode.IsUpper, unicode.IsDigit}, func(is func(rune) bool) bool { return is(r) })
	}
	changes := 0
	for i := 1; i < len(word); i++ {
		if a, b := kind(rune(word[i-1])), kind(rune(word[i])); a != b && a >= 0 && b >= 0 {
			changes++
		}
	}
	hex := strings.Trim(word, "0123456789abcdefABCDEF") == ""
	return hex && changes > 0 || 3*changes >= len(word)
}
