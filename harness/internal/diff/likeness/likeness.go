// Package likeness tells which minions some files of a site cannot tell apart, so that one can be compiled for all. It
// goes by the files' text, and where that leaves doubt it keeps minions apart.
package likeness

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"index/suffixarray"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dlclark/regexp2"

	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/glob"
)

// Reading is what some files look at in a minion.
type Reading struct {
	// Templated is set if a template uses what identifies a minion, and TopTemplated if that is a top file.
	Templated, TopTemplated bool
	corpus                  *suffixarray.Index
	allGrains               bool
	// probes are what ids and addresses may be held against.
	probes []probe
}

var (
	templateCode = regexp.MustCompile(`(?s)\{%.*?%\}|\{\{.*?\}\}`)
	otherCode    = regexp.MustCompile(`\A#!.*\b(?:py|pydsl|pyobjects|mako|wempy|cheetah|genshi)\b`)
	word         = regexp.MustCompile(`\w+`)
	personalCall = regexp.MustCompile(`\b(?:minion_id|match\.\w+|network\.\w+)\b`)
	wholeGrains  = regexp.MustCompile(`grains(?:__)?\.(?:items|values|ls)\b|\bgrains\s*(?:\||\}\})`)
	quoted       = regexp.MustCompile(`'([^'\n]+)'|"([^"\n]+)"`)
	matcherMark  = regexp.MustCompile(`^[A-Z].?@`)
)

// Read takes files by their paths. isTop tells top files. targets is further text that may hold targets, and names
// are those of files that a minion might have fetched in their place.
func Read(files map[string]string, isTop func(path string) bool, targets string, names []string) *Reading {
	r := &Reading{}
	corpus, patterns := bytes.NewBufferString(strings.Join(append(names, targets), "\n")), targetsIn(targets)
	for name, text := range files {
		corpus.WriteString("\n" + text)
		code := templateCode.FindAllString(text, -1)
		if strings.HasSuffix(name, ".py") || otherCode.MatchString(text) {
			code = strings.Split(text, "\n")
		}
		for _, statement := range code {
			r.allGrains = r.allGrains || wholeGrains.MatchString(statement)
			if personalCall.MatchString(statement) || slices.ContainsFunc(word.FindAllString(statement, -1), own.IsIdentity) {
				r.Templated, r.TopTemplated = true, r.TopTemplated || isTop(name)
				patterns = append(patterns, targetsIn(strings.Join(quoted.FindAllString(statement, -1), "\n"))...)
			}
		}
		if isTop(name) {
			patterns = append(patterns, targetsIn(text)...)
		}
	}
	r.corpus = suffixarray.New(corpus.Bytes())
	for _, text := range slices.Compact(slices.Sorted(slices.Values(patterns))) {
		if text != "" {
			r.probes = append(r.probes, newProbe(text))
		}
	}
	return r
}

// targetsIn lists all that might be a target of any type in a text, or a part of a compound one.
func targetsIn(text string) (patterns []string) {
	for line := range strings.Lines(text) {
		pieces := append(strings.Fields(line), strings.TrimSpace(line))
		for _, literal := range quoted.FindAllStringSubmatch(line, -1) {
			pieces = append(append(pieces, literal[1]+literal[2]), strings.Fields(literal[1]+literal[2])...)
		}
		for _, piece := range pieces {
			patterns = append(patterns, strings.Trim(piece, `{}[],:`))
			piece = matcherMark.ReplaceAllString(strings.Trim(piece, `'":,`), "")
			patterns = append(append(patterns, piece, strings.ReplaceAll(piece, `\\`, `\`)), strings.Split(strings.Trim(piece, `[]'"`), ",")...)
			for rest, more := piece, true; more; {
				_, rest, more = strings.Cut(rest, ":")
				patterns = append(patterns, rest)
			}
		}
	}
	return patterns
}

// probe holds a text against a pattern in each way that Salt might.
type probe struct {
	text       string
	expression *regexp2.Regexp
	network    netip.Prefix
}

func newProbe(text string) probe {
	p := probe{text: text}
	if strings.ContainsAny(text, `*?[]()|^$+\{`) {
		if p.expression, _ = regexp2.Compile(`^(?:`+text+`)`, regexp2.RE2); p.expression != nil {
			p.expression.MatchTimeout = time.Second
		}
	}
	p.network, _ = netip.ParsePrefix(text) // Most are not one.
	return p
}

func (p probe) outcome(text string) (bits byte) {
	lower, wanted := strings.ToLower(text), strings.ToLower(p.text)
	var matches bool
	if p.expression != nil {
		matches, _ = p.expression.MatchString(text)
	} else if p.network.IsValid() {
		address, _ := netip.ParseAddr(text)
		matches = p.network.Contains(address)
	}
	isGlob := strings.ContainsAny(p.text, "*?[")
	for i, holds := range []bool{
		matches, text == p.text, lower == wanted, strings.HasPrefix(text, p.text), len(p.text) > 1 && strings.Contains(text, p.text),
		isGlob && glob.Match(p.text, text), isGlob && glob.Match(wanted, lower), strings.HasSuffix(text, p.text),
	} {
		if holds {
			bits |= 1 << i
		}
	}
	return bits
}

// Has reports whether the files have a text in them.
func (r *Reading) Has(text string) bool { return len(r.corpus.Lookup([]byte(text), 1)) > 0 }

// Key is the same for minions that the files cannot tell apart, unless they are Templated.
func (r *Reading) Key(m own.Member) [sha256.Size]byte {
	var key bytes.Buffer
	if host, _, _ := strings.Cut(m.ID, "."); r.Has(host) {
		key.WriteString(m.ID)
	} else if r.Templated {
		key.WriteString(own.Shape(m.ID))
	}
	names := m.Grains.Keys()
	for _, name := range slices.SortedFunc(slices.Values(names), func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		grain := fmt.Sprint(name)
		switch isRead := r.Has(grain) || r.allGrains; {
		case own.IsIdentity(grain) && (isRead || grain == "id" || strings.HasPrefix(grain, "ipv")):
			fmt.Fprintf(&key, "\x00%s=%s", grain, r.outcomes(grain, pillar.Leaves(m.Grains.At(name))))
		case !own.IsIdentity(grain) && (isRead || slices.Contains(own.PlatformGrains, grain)):
			fmt.Fprintf(&key, "\x00%s=%v", grain, value.NewMap("", m.Grains.At(name)))
		}
	}
	return sha256.Sum256(key.Bytes())
}

func (r *Reading) outcomes(grain string, texts []string) []byte {
	isName := slices.Contains([]string{"id", "host", "fqdn", "nodename", "localhost"}, grain)
	outcomes := make([]byte, len(r.probes))
	for i, p := range r.probes {
		// A short pattern is in a serial number or an address only by chance.
		if !isName && len(p.text) < 3 {
			continue
		}
		for _, text := range texts {
			outcomes[i] |= p.outcome(text)
		}
	}
	return outcomes
}

// Split keeps together the minions with one key, in their order.
func Split[K comparable](members []own.Member, key func(own.Member) K) (groups [][]own.Member) {
	places := map[K]int{}
	for _, m := range members {
		k := key(m)
		if _, known := places[k]; !known {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], m)
	}
	return groups
}

// Anonymous replaces a minion's own names and addresses in a text.
func Anonymous(m own.Member, text string) string {
	host, _, _ := strings.Cut(m.ID, ".")
	names := slices.DeleteFunc(append(identity(m), host), func(text string) bool { return len(text) < 3 })
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, name := range names {
		text = replaceWord(text, name)
	}
	return text
}

func identity(m own.Member) (texts []string) {
	for name, grain := range m.Grains.All() {
		if own.IsIdentity(fmt.Sprint(name)) {
			texts = append(texts, pillar.Leaves(grain)...)
		}
	}
	return texts
}

func replaceWord(text, name string) string {
	isInWord := func(b byte) bool { return unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)) }
	pieces := strings.Split(text, name)
	var replaced strings.Builder
	for i, piece := range pieces[:len(pieces)-1] {
		next := pieces[i+1]
		if replaced.WriteString(piece); piece != "" && isInWord(piece[len(piece)-1]) || next != "" && isInWord(next[0]) {
			replaced.WriteString(name)
		} else {
			replaced.WriteString("\x00")
		}
	}
	return replaced.String() + pieces[len(pieces)-1]
}
