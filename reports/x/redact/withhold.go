package redact

import (
	_ "embed" // for the common words
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/reports/x/record"
)

//go:embed words.txt
var wordList string

// commonWords are those of which Salt, Python and saltsim make their messages.
var commonWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for _, word := range strings.Fields(wordList) {
		words[word], words[word+"s"] = true, true
	}
	return words
})

// Words splits a text as a Redactor does, into lower-case runs of letters and digits.
func Words(text string) []string {
	s := skeletonOf(text, true)
	return s.wordsAround(0, len(s.letters))
}

func (r *Redactor) isPublicWord(word string) bool { return r.words[word] || commonWords()[word] }

type withholdPatterns struct{ token, harmless *regexp.Regexp }

var withholding = sync.OnceValue(func() withholdPatterns {
	// These name code: a traceback's frame, and a variable that a template lacks.
	const code = `File "[^"\n]+\.py", line \d+, in [\w<>]+|variable '[A-Za-z_][\w.]*' is (?:undefined|not available)`
	return withholdPatterns{
		token: regexp.MustCompile(code + `|\\+[nt]|[^\s"'` + "`" + `=:;,/|()\[\]{}<>\\]+`),
		// Code, a line break, a date, seconds, a loopback address, a worker's name, or a rule.
		harmless: regexp.MustCompile(`^(?:` + code + `|\\+[nt]|\d{4}-\d\d-\d\d(?:T\d\d)?|\d\d?\.\d{1,6}[Zs]?|127(?:\.\d+){3}|MWorker-\d+|[-_*.+#~^]+)$`),
	}
})

// withhold replaces each token that has a word which is not public. Equal tokens get equal masks.
func (r *Redactor) withhold(text string) string {
	return withholding().token.ReplaceAllStringFunc(text, func(token string) string {
		if r.isPublic(token) {
			return token
		}
		return fmt.Sprintf("%s %06x]", record.WithheldMask, maphash.String(r.seed, token)>>40)
	})
}

func (r *Redactor) isPublic(token string) bool {
	const mostDigits, mostMarks = 3, 3
	name := strings.Trim(token, "._-")
	if r.names[name] || r.shown[name] || r.shown[token] || isJobID(name) {
		return true
	}
	words, digits := Words(token), 0
	// Common words make a password once they are joined by other marks than those in names of code.
	joined := len(words) > 1 && strings.ContainsFunc(name, func(r rune) bool { return !isLetter(r) && r != '.' && r != '_' })
	unknown := slices.ContainsFunc(words, func(word string) bool {
		if r.words[word] || !joined && commonWords()[word] {
			return false
		}
		digits += len(word)
		return digits > mostDigits || strings.Trim(word, "0123456789") != ""
	})
	return !unknown && (len(words) > 0 || len(token) <= mostMarks) || withholding().harmless.MatchString(token)
}
