package pyval

import (
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// Flags are the flags of Python's re module, with the same numbers.
type Flags int

// The flags that change how a pattern matches.
const (
	IgnoreCase Flags = 2
	Multiline  Flags = 8
	DotAll     Flags = 16
	Verbose    Flags = 64
)

// MatchTimeLimit bounds the search for one match, because patterns may backtrack without end.
const MatchTimeLimit = 5 * time.Second

// briefMatchLimit is the limit of MatchesBriefly. It also bounds the memory that backtracking takes.
const briefMatchLimit = 200 * time.Millisecond

const (
	maxCachedPatterns = 512
	// maxCachedBytes counts the patterns' text. Compiled, they are up to a hundred times larger.
	maxCachedBytes = 1 << 20
)

// Pattern is a compiled Python regular expression. It is safe for concurrent use.
// Its methods fail only when MatchTimeLimit passes, or on a bad replacement.
type Pattern struct {
	source                string
	names                 map[string]int
	search                *regexp2.Regexp
	prefix, entire, brief func() (*regexp2.Regexp, error)
}

type patternKey struct {
	source string
	flags  Flags
}

var patterns struct {
	sync.RWMutex
	compiled map[patternKey]*Pattern
	bytes    int
}

// Regexp compiles a pattern in Python's syntax. Recent patterns are cached.
func Regexp(pattern string, flags Flags) (*Pattern, error) {
	key := patternKey{pattern, flags}
	patterns.RLock()
	p := patterns.compiled[key]
	patterns.RUnlock()
	if p != nil {
		return p, nil
	}
	p, err := compilePattern(pattern, flags)
	if err != nil {
		return nil, fmt.Errorf("invalid regular expression %s: %w", Repr(pattern), err)
	}
	patterns.Lock()
	defer patterns.Unlock()
	if patterns.compiled == nil || len(patterns.compiled) >= maxCachedPatterns || patterns.bytes > maxCachedBytes {
		patterns.compiled, patterns.bytes = map[patternKey]*Pattern{}, 0
	}
	patterns.bytes += len(pattern)
	patterns.compiled[key] = p
	return p, nil
}

func compilePattern(source string, flags Flags) (*Pattern, error) {
	t := translator{rest: source, flags: flags}
	if err := t.run(); err != nil {
		return nil, err
	}
	var options regexp2.RegexOptions
	for flag, option := range map[Flags]regexp2.RegexOptions{
		IgnoreCase: regexp2.IgnoreCase, Multiline: regexp2.Multiline, DotAll: regexp2.Singleline,
	} {
		if t.flags&flag != 0 {
			options |= option
		}
	}
	compile := func(before, after string, limit time.Duration) (*regexp2.Regexp, error) {
		re, err := regexp2.Compile(before+string(t.out)+after, options)
		if err == nil {
			re.MatchTimeout = limit
		}
		return re, err
	}
	search, err := compile("", "", MatchTimeLimit)
	return &Pattern{
		source: source, names: t.names, search: search,
		prefix: sync.OnceValues(func() (*regexp2.Regexp, error) { return compile(`\A(?:`, `)`, MatchTimeLimit) }),
		brief:  sync.OnceValues(func() (*regexp2.Regexp, error) { return compile(`\A(?:`, `)`, briefMatchLimit) }),
		entire: sync.OnceValues(func() (*regexp2.Regexp, error) { return compile(`\A(?:`, `)\z`, MatchTimeLimit) }),
	}, err
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// Match is one match of a Pattern.
type Match struct {
	// Start and End are byte offsets into the text.
	Start, End int
	// Groups holds the whole match and then each group: a string, or nil for a group that took no part.
	Groups []any
	names  map[string]int
}

// Matches reports whether the pattern matches at the start of text. Running out of time counts as no match.
func (p *Pattern) Matches(text string) bool {
	re, err := p.prefix()
	if err != nil {
		return false
	}
	ok, _ := re.MatchString(text)
	return ok
}

// MatchesBriefly is Matches with a fifth of a second, and says whether that was enough.
func (p *Pattern) MatchesBriefly(text string) (matches, finished bool) {
	re, err := p.brief()
	if err != nil {
		return false, true
	}
	matches, err = re.MatchString(text)
	return matches, err == nil
}

// Match is re.match: a match at the start of text, or nil.
func (p *Pattern) Match(text string) (*Match, error) { return p.first(p.prefix, text) }

// FullMatch is re.fullmatch: a match of all of text, or nil.
func (p *Pattern) FullMatch(text string) (*Match, error) { return p.first(p.entire, text) }

// Search is re.search: the first match anywhere in text, or nil.
func (p *Pattern) Search(text string) (*Match, error) {
	return p.first(func() (*regexp2.Regexp, error) { return p.search, nil }, text)
}

// FindAll is re.finditer: the first limit matches, or all of them if limit is not positive.
func (p *Pattern) FindAll(text string, limit int) ([]*Match, error) {
	return p.find(p.search, text, limit)
}

// Sub is re.subn: it replaces the first limit matches (all if limit is not positive) and counts them.
// The replacement may refer to groups as \1 or \g<name>.
func (p *Pattern) Sub(text, replacement string, limit int) (string, int, error) {
	matches, err := p.FindAll(text, limit)
	if err != nil {
		return "", 0, err
	}
	var out strings.Builder
	done := 0
	for _, m := range matches {
		expanded, err := m.Expand(replacement)
		if err != nil {
			return "", 0, err
		}
		out.WriteString(text[done:m.Start])
		out.WriteString(expanded)
		done = m.End
	}
	return out.String() + text[done:], len(matches), nil
}

func (p *Pattern) first(compiled func() (*regexp2.Regexp, error), text string) (*Match, error) {
	re, err := compiled()
	if err != nil {
		return nil, err
	}
	matches, err := p.find(re, text, 1)
	if len(matches) == 0 {
		return nil, err
	}
	return matches[0], nil
}

func (p *Pattern) find(re *regexp2.Regexp, text string, limit int) ([]*Match, error) {
	offset := byteOffsets(text)
	var matches []*Match
	found, err := re.FindRunesMatch([]rune(text))
	for ; found != nil; found, err = re.FindNextMatch(found) {
		m := &Match{Start: offset(found.Index), End: offset(found.Index + found.Length), names: p.names}
		for _, group := range found.Groups() {
			var captured any
			if len(group.Captures) > 0 {
				captured = text[offset(group.Index):offset(group.Index+group.Length)]
			}
			m.Groups = append(m.Groups, captured)
		}
		if matches = append(matches, m); len(matches) == limit {
			break
		}
	}
	if err != nil {
		// The library's own message quotes the text, which may be secret.
		return nil, fmt.Errorf("regular expression %s took longer than the limit of %v", Repr(p.source), MatchTimeLimit)
	}
	return matches, nil
}

// byteOffsets maps the library's rune indexes back to text, so that bytes that are not UTF-8 survive.
func byteOffsets(text string) func(int) int {
	count := utf8.RuneCountInString(text)
	if count == len(text) {
		return func(i int) int { return i }
	}
	offsets := make([]int, 0, count+1)
	for i := range text {
		offsets = append(offsets, i)
	}
	offsets = append(offsets, len(text))
	return func(i int) int { return offsets[i] }
}

// EscapeRegexp is re.escape.
func EscapeRegexp(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
