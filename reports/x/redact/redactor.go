// Package redact takes pillar values, tokens and keys out of records, logs and reports.
//
// A [Redactor] knows one site's pillar, and cleans its record and logs as they are written. [Secrets] knows no value,
// and hides in reports what has the name or the shape of a secret.
//
// Like everything under x, this API may change in any release.
package redact

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/reports/x/record"
)

// Knowledge is what a Redactor goes by.
type Knowledge struct {
	// Values are those of the pillar.
	Values []string
	// Incomplete is set if there may be others. Then every word is withheld that is not known to be public.
	Incomplete bool
	// Names are those of nodes, steps and functions. They are shown though pillar may hold them.
	Names []string
	// Named is the text of the checks. A value in it is test data, and is shown.
	Named []string
	// Words are public, but are hidden where they are a whole value.
	Words []string
}

// Redactor replaces a site's pillar values. It is not safe for concurrent use.
type Redactor struct {
	index      *index
	incomplete bool
	names      map[string]bool
	shown      map[string]bool
	words      map[string]bool
	// numbers tells values apart, so that "gave [pillar 1], not [pillar 2]" still explains a failure.
	numbers map[string]int
	seed    maphash.Seed
	// recent holds short texts with what they became, since a record repeats most of its own.
	recent map[string]string
}

var tools = strings.Fields("salt salt-call salt-run salt-key salt-api salt-master salt-minion salt-syndic")

// New indexes the values.
func New(k Knowledge) *Redactor {
	r := &Redactor{
		incomplete: k.Incomplete, names: map[string]bool{}, shown: map[string]bool{}, words: map[string]bool{},
		numbers: map[string]int{}, seed: maphash.MakeSeed(), recent: map[string]string{},
	}
	if len(k.Values) > 0 {
		r.index = newIndex(k.Values)
	}
	for _, name := range slices.Concat(k.Names, tools) {
		r.names[name] = true
	}
	for _, text := range k.Named {
		r.shown[text] = true
		for _, at := range r.find(text) {
			r.shown[strings.ReplaceAll(text[at.from:at.to], `\`, "")] = true
		}
	}
	for _, text := range slices.Concat(k.Names, k.Named, k.Words) {
		for _, word := range Words(text) {
			r.words[word] = true
		}
	}
	return r
}

// Text returns a text with no pillar value and no private key in it.
func (r *Redactor) Text(text string) string {
	const longestRecent, mostRecent = 512, 4096
	if strings.Contains(text, " PRIVATE KEY") {
		text = privateKey().ReplaceAllString(text, Mask)
	}
	if r.index == nil && !r.incomplete || r.names[text] || r.shown[text] {
		return text
	}
	clean, known := r.recent[text]
	if known {
		return clean
	}
	clean = r.inChunks(text)
	if len(r.recent) >= mostRecent {
		clear(r.recent)
	}
	if len(text) <= longestRecent {
		r.recent[text] = clean
	}
	return clean
}

var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]+-----|(?:[\s\\A-Za-z0-9+/=])*)`)
})

// inChunks bounds the memory that a search takes. A value that is wrapped across two chunks is found as two pieces.
func (r *Redactor) inChunks(text string) string {
	const chunk = 256 << 10
	var clean strings.Builder
	for text != "" {
		end := min(len(text), chunk)
		if rest := strings.IndexByte(text[end:], '\n'); rest >= 0 {
			end += rest
		} else {
			end = len(text)
		}
		clean.WriteString(r.replace(text[:end], nil))
		text = text[end:]
	}
	return clean.String()
}

// name is Text for a mapping's key or an event's tag, in which Salt's own words have a meaning to checks.
func (r *Redactor) name(text string) string {
	if slices.Contains(saltsNames, text) || r.names[text] || r.shown[text] {
		return text
	} else if r.index == nil {
		return r.Text(text)
	}
	// A state's key is MODULE_|-ID_|-NAME_|-FUNCTION.
	module, function := strings.Index(text, "_|-"), strings.LastIndex(text, "_|-")
	return r.replace(text, func(at span) bool {
		if module < function && (at.to <= module || at.from > function && !strings.ContainsAny(text[function+3:], " |-")) {
			return true
		}
		whole := (at.from == 0 || text[at.from-1] == '/') && (at.to == len(text) || text[at.to] == '/')
		return whole && !slices.ContainsFunc(strings.Split(text[at.from:at.to], "/"), func(part string) bool { return !slices.Contains(saltsNames, part) })
	})
}

// saltsNames are the keys of returns, and the parts of tags.
var saltsNames = strings.Fields(`result comment changes name duration retcode return ret jid id fun data success out outputter local
	stdout stderr pid diff old new salt job run wheel minion minions syndic start auth key refresh presence present change beacon prog
	start_time __id__ __sls__ __run_num__ __state_ran__`)

func (r *Redactor) find(text string) []span {
	if r.index == nil {
		return nil
	}
	return r.index.find(text, r.isPublicWord)
}

func (r *Redactor) replace(text string, spare func(span) bool) string {
	found := slices.DeleteFunc(r.find(text), func(at span) bool { return r.isShown(text, at) || spare != nil && spare(at) })
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var clean strings.Builder
	done := 0
	for i := 0; i < len(found); {
		at := found[i]
		for ; i < len(found) && found[i].from < at.to; i++ {
			at.to = max(at.to, found[i].to)
		}
		clean.WriteString(r.unknown(text[done:at.from]))
		clean.WriteString(r.maskOf(text[at.from:at.to]))
		done = at.to
	}
	return clean.String() + r.unknown(text[done:])
}

// unknown takes text in which no value was found.
func (r *Redactor) unknown(text string) string {
	if r.incomplete {
		return r.withhold(text)
	}
	return text
}

func (r *Redactor) maskOf(value string) string {
	if r.numbers[value] == 0 {
		r.numbers[strings.Clone(value)] = len(r.numbers) + 1
	}
	return fmt.Sprintf("%s%d]", record.PillarMask, r.numbers[value])
}

// isShown is true of test data, and of what lies within a public name or a job's id.
func (r *Redactor) isShown(text string, at span) bool {
	const (
		nameBytes   = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
		longestName = 255
	)
	found := text[at.from:at.to]
	if r.names[found] || r.shown[strings.ReplaceAll(found, `\`, "")] {
		return true
	}
	before, after := text[max(0, at.from-longestName):at.from], text[at.to:min(len(text), at.to+longestName)]
	before, after = before[len(strings.TrimRight(before, nameBytes)):], after[:len(after)-len(strings.TrimLeft(after, nameBytes))]
	token := strings.TrimLeft(before, "._-") + found + strings.TrimRight(after, "._-")
	return r.names[token] || token != found && isJobID(token)
}

func isJobID(text string) bool {
	stamp, _, _ := strings.Cut(text, "_")
	return len(stamp) == 20 && strings.HasPrefix(stamp, "20") && strings.Trim(text, "0123456789_") == ""
}
