package diff

import (
	"index/suffixarray"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/saltsim/saltsim/reports/x/redact"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

// mostDiffBytes bounds the diff of one file or state.
const mostDiffBytes = 16 << 10

// cleaner makes text fit to publish.
type cleaner struct {
	// known hides the pillar's values. blind hides every word that is not public, for the errors of a pillar that did
	// not compile, and so has values that nobody saw.
	known, blind *redact.Redactor
	shapes       redact.Secrets
}

func (c *comparison) newCleaner() *cleaner {
	found := c.learner.Findings()
	served := strings.Join(slices.Collect(maps.Keys(c.served)), "\n")
	public := suffixarray.New([]byte(served))
	// What the file server gives to any minion is no secret, unless the pillar has it under a secret's name.
	values := slices.DeleteFunc(slices.Clone(found.Values), func(text string) bool { return hasWhole(public, text) })
	k := redact.Knowledge{Values: slices.Concat(values, slices.Collect(maps.Keys(c.secrets)), c.Before.Own.Secrets, c.After.Own.Secrets), Words: redact.Words(served)}
	for _, m := range c.Roster.Members {
		k.Names = append(k.Names, m.ID)
	}
	for _, s := range c.sides {
		if s != nil {
			k.Names = append(k.Names, s.name())
			k.Words = slices.AppendSeq(k.Words, maps.Keys(s.Own.Pillar))
		}
	}
	k.Incomplete = found.Overflowed
	cl := &cleaner{known: redact.New(k)}
	k.Incomplete = true
	cl.blind = redact.New(k)
	return cl
}

// hasWhole reports whether a text is in a corpus other than inside a longer word.
func hasWhole(corpus *suffixarray.Index, text string) bool {
	const mostPlaces = 200
	all := corpus.Bytes()
	isWordAt := func(i int) bool {
		return i >= 0 && i < len(all) && (unicode.IsLetter(rune(all[i])) || unicode.IsDigit(rune(all[i])))
	}
	return slices.ContainsFunc(corpus.Lookup([]byte(text), mostPlaces), func(at int) bool { return !isWordAt(at-1) && !isWordAt(at+len(text)) })
}

func (cl *cleaner) text(text string) string { return cl.shapes.Text(cl.known.Text(text)) }

// ofPillar cleans what is said of a pillar that did not compile. saltsim's own words come before its first colon, or
// are a line about a function.
func (cl *cleaner) ofPillar(text string) string {
	ours, theirs := "", text
	if first, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(first, "`") {
		ours, theirs = first+"\n", rest
	} else if first, rest, found := strings.Cut(text, ": "); found && strings.HasPrefix(first, "it ") {
		ours, theirs = first+": ", rest
	}
	return strings.TrimSpace(cl.text(ours) + cl.blind.Text(theirs))
}

func (cl *cleaner) gap(gap sitediff.Gap) sitediff.Gap {
	if gap.Subject == thePillar {
		return sitediff.Gap{Subject: thePillar, Detail: cl.ofPillar(gap.Detail)}
	}
	return sitediff.Gap{Subject: cl.text(gap.Subject), Detail: cl.text(gap.Detail)}
}

func (cl *cleaner) difference(d difference) sitediff.Difference {
	clean := sitediff.Difference{Kind: d.kind, Subject: cl.known.Text(d.subject), Change: d.change, Detail: cl.text(d.detail)}
	switch {
	case d.kind == sitediff.Gone:
		clean.Subject, clean.Detail = d.subject, d.detail
	case d.kind == sitediff.Compile:
		if clean.Subject = d.subject; d.subject == thePillar {
			clean.Detail = cl.ofPillar(d.detail)
		}
	case d.kind == sitediff.Pillar, d.before == d.after:
	case d.hidden:
		clean.Detail = "its text is not shown, since it is secret, large or binary"
	default:
		// Whole texts are cleaned, since a diff may have only a part of a key.
		clean.Diff = unified(cl.text(d.before), cl.text(d.after))
		if changedLines(clean.Diff) < changedLines(unified(d.before, d.after)) && d.change == sitediff.Changed {
			clean.Detail = "hidden text has changed"
		}
		clean.Diff = result.Shorten(clean.Diff, mostDiffBytes)
	}
	return clean
}

func unified(before, after string) string {
	lines := func(text string) []string {
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += "\n\\ No newline at end of file\n"
		}
		return slices.Collect(strings.Lines(text))
	}
	text, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: lines(before), B: lines(after), Context: 2}) // It writes to memory.
	return text
}

func changedLines(diff string) int { return strings.Count(diff, "\n+") + strings.Count(diff, "\n-") }
