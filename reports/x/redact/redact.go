// Package redact takes pillar values, tokens and keys out of text that is bound for a report.
//
// Like everything under x, this API may change in any release.
package redact

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Mask stands for what was taken out.
const Mask = "[redacted]"

const (
	// A value shorter than this could be any word, so it is hidden only where it stands in quotes.
	distinctive = 8
	// A number shorter than this is a count or a port more often than a secret.
	fewestDigits = 6
)

// secretName matches the end of a name only, so that token.go and TokenError are not taken for one.
const secretName = `(?:(?:password|passwd|passphrase|secret|token|credentials?|authorization|cookie|(?:api|access|private|priv|root|session|secret)[_-]?key)` +
	`|\b(?:key|aes|tok|pub|priv|sig)|_pass)`

type patterns struct{ pem, named, flag, login, pillar, blob *regexp.Regexp }

// Secrets knows the values of one run. The zero value knows none, and still hides what looks like a secret.
type Secrets struct {
	// numbers tells values apart, so that "gave [pillar 1], not [pillar 2]" still explains a failure.
	numbers map[string]int
	public  map[string]bool
	known   *strings.Replacer
	*patterns
}

// AddPillar learns every value in decoded JSON or YAML. Keys are names, and stay.
func (s *Secrets) AddPillar(data any) {
	switch data := data.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(data)) {
			s.AddPillar(data[key])
		}
	case []any:
		for _, item := range data {
			s.AddPillar(item)
		}
	case json.Number:
		if len(data) >= fewestDigits {
			s.AddPillar(string(data))
		}
	case string:
		for line := range strings.Lines(data) {
			if line = strings.TrimSpace(line); line != "" && s.numbers[line] == 0 {
				if s.numbers == nil {
					s.numbers = map[string]int{}
				}
				s.numbers[line], s.known = len(s.numbers)+1, nil
			}
		}
	}
}

// AddPublic names text that is no secret though pillar may hold it, such as a minion's id.
func (s *Secrets) AddPublic(text string) {
	if s.public == nil {
		s.public = map[string]bool{}
	}
	s.public[text], s.known = true, nil
}

// Text hides known values, and whatever has the name or the shape of a secret.
func (s *Secrets) Text(text string) string {
	s.prepare()
	text = s.pem.ReplaceAllString(text, Mask)
	text = s.hideCut(s.known.Replace(text))
	text = s.pillar.ReplaceAllString(text, "${1}"+Mask)
	return s.blob.ReplaceAllStringFunc(s.Command(text), func(word string) string {
		if looksRandom(word) {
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
		if value := strings.TrimLeft(parts[2], `"'`); strings.HasPrefix(value, "[pillar") || strings.HasPrefix(value, Mask) {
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
	if s.known != nil {
		return
	}
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, value := range slices.SortedFunc(maps.Keys(s.numbers), longestFirst) {
		if s.public[value] {
			continue
		}
		for _, form := range slices.Compact([]string{value, inJSON(value)}) {
			if mask := s.maskOf(value); len(value) >= distinctive || strings.ContainsAny(value, "0123456789") && len(value) >= fewestDigits {
				pairs = append(pairs, form, mask)
			} else {
				pairs = append(pairs, `"`+form+`"`, `"`+mask+`"`, `'`+form+`'`, `'`+mask+`'`)
			}
		}
	}
	s.known = strings.NewReplacer(pairs...)
}

func (s *Secrets) maskOf(value string) string { return fmt.Sprintf("[pillar %d]", s.numbers[value]) }

func inJSON(value string) string {
	quoted, _ := json.Marshal(value)
	return string(quoted[1 : len(quoted)-1])
}

// hideCut hides the start of a quoted value that a message shortened with "...".
func (s *Secrets) hideCut(text string) string {
	pieces := strings.Split(text, "...")
	for i, piece := range pieces[:len(pieces)-1] {
		start := strings.LastIndexByte(piece, '"') + 1
		for start > 1 && piece[start-2] == '\\' {
			start = strings.LastIndexByte(piece[:start-1], '"') + 1
		}
		if start == 0 || start == len(piece) {
			continue
		}
		for value := range s.numbers {
			if !s.public[value] && strings.HasPrefix(inJSON(value), piece[start:]) {
				pieces[i] = piece[:start] + Mask
				break
			}
		}
	}
	return strings.Join(pieces, "...")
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
