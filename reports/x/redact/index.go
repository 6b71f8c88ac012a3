package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"hash/maphash"
	"index/suffixarray"
	"slices"
	"sort"
	"strings"
)

// Lengths, in bytes of a skeleton.
const (
	// shortest is the least that can be told from other text, and longestHead what a search starts from.
	shortest    = 2
	longestHead = 6
	// distinctive values are found inside other words too. Shorter ones would often be there by chance.
	distinctive = 8
	// shortestPiece is the least of a value that is hidden when the rest has been cut off. Among more than
	// manyLetters it would be found by chance, and distinctive takes its place.
	shortestPiece = 6
	manyLetters   = 256 << 10
)

// between stands before and after each skeleton in a corpus.
const between = "\x00"

// index finds values in text, in a time that does not depend on how many there are.
type index struct {
	seed  maphash.Seed
	forms map[uint64]form
	// lengths has those of the forms that start with each head.
	lengths map[string][]int
	// literals are the values that are nearly all punctuation.
	literals []string

	// corpus joins all skeletons, to look for pieces in. grams has a bit for each run of piece bytes in it.
	corpus *suffixarray.Index
	grams  []uint64
	piece  int
}

// form is a skeleton that a value may have.
type form struct {
	// lead and trail are the punctuation at the value's ends.
	lead, trail string
	// bounded forms count only as whole words, and solid ones only within one.
	bounded, solid bool
	// encoded forms lack the letters at their ends that depend on what was encoded along with them.
	encoded bool
}

func newIndex(values []string) *index {
	x := &index{seed: maphash.MakeSeed(), forms: map[uint64]form{}, lengths: map[string][]int{}, piece: shortestPiece}
	corpus, encodings := []byte(between), []byte{}
	for _, value := range values {
		for line := range strings.Lines(value) {
			for _, letters := range x.addPlain(strings.TrimSpace(line)) {
				corpus = append(append(corpus, letters...), between...)
			}
			for _, letters := range x.addEncoded(strings.TrimRight(line, "\r\n")) {
				if len(encodings) < manyLetters {
					encodings = append(append(encodings, letters...), between...)
				}
			}
		}
	}
	if corpus = append(corpus, encodings...); len(corpus) > manyLetters {
		x.piece = distinctive
	}
	x.corpus, x.grams = suffixarray.New(corpus), make([]uint64, len(corpus)/4+1)
	for i := 0; i+x.piece <= len(corpus); i++ {
		word, bit := x.gram(maphash.Bytes(x.seed, corpus[i:i+x.piece]))
		x.grams[word] |= bit
	}
	return x
}

func (x *index) gram(hash uint64) (word, bit uint64) {
	return hash / 64 % uint64(len(x.grams)), 1 << (hash % 64)
}

// addPlain returns the skeletons that are new.
func (x *index) addPlain(value string) (added []string) {
	for _, unescape := range slices.Compact([]bool{false, mayHaveEscapes(value)}) {
		s := skeletonOf(value, unescape)
		n := len(s.letters)
		if n <= shortest && len(value) >= n+3 && strings.Trim(value, value[:1]) != "" {
			quoted, _ := json.Marshal(value)
			x.literals = append(x.literals, value, string(quoted[1:len(quoted)-1]))
		}
		isNumber, common := strings.Trim(s.letters, "0123456789") == "", commonWords()[s.letters]
		if n < shortest || n == shortest && (isNumber || common) || slices.Contains(constants, strings.ToLower(value)) {
			continue
		}
		isWord := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
		f := form{
			lead: value[:s.spans[0].from], trail: value[s.spans[n-1].to:],
			bounded: common || n < distinctive && (n < 4 || isNumber || isWord && n < shortestPiece),
			solid:   n < distinctive && s.wordEnd(0) == n,
		}
		if x.add(s.letters, f) {
			added = append(added, s.letters)
		}
	}
	return added
}

// constants are results, whatever else they may be.
var constants = []string{"true", "false", "none", "null"}

// addEncoded covers hex, and base64 wherever in the encoded bytes the value starts.
func (x *index) addEncoded(value string) (added []string) {
	const shortestEncoded = 3
	if len(value) < shortestEncoded {
		return nil
	}
	x.add(hex.EncodeToString([]byte(value)), form{bounded: len(value) < shortestPiece})
	if len(value) < distinctive {
		for _, whole := range []string{value, value + "\n"} {
			x.add(skeletonOf(base64.StdEncoding.EncodeToString([]byte(whole)), false).letters, form{bounded: true, trail: "=="})
		}
	}
	for before := range 3 {
		text := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), value...))
		letters := skeletonOf(text[(before*8+5)/6:(before+len(value))*8/6], false).letters
		if len(letters) >= shortestPiece && x.add(letters, form{encoded: true, trail: "=="}) {
			added = append(added, letters)
		}
	}
	return added
}

func (x *index) add(letters string, f form) (isNew bool) {
	key := maphash.String(x.seed, letters)
	known, wasKnown := x.forms[key]
	if wasKnown {
		f.bounded, f.solid = f.bounded && known.bounded, f.solid && known.solid
		if !strings.Contains(known.lead, f.lead) {
			known.lead += f.lead
		}
		if !strings.Contains(known.trail, f.trail) {
			known.trail += f.trail
		}
		f.lead, f.trail = known.lead, known.trail
	}
	x.forms[key] = f
	if head := letters[:headLength(len(letters))]; !slices.Contains(x.lengths[head], len(letters)) {
		x.lengths[strings.Clone(head)] = append(x.lengths[head], len(letters))
	}
	return !wasKnown
}

func headLength(n int) int {
	if n < longestHead {
		return min(n, shortest)
	}
	return longestHead
}

// find gives the places of values, and of pieces of them that have a word which is not public. They may overlap.
func (x *index) find(text string, isPublic func(word string) bool) []span {
	var found []span
	for _, unescape := range slices.Compact([]bool{false, mayHaveEscapes(text)}) {
		s := skeletonOf(text, unescape)
		found = x.findPieces(x.findWhole(found, text, s), s, isPublic)
		found = x.findCuts(found, text, s, isPublic)
	}
	for _, literal := range x.literals {
		for at := 0; strings.Contains(text[at:], literal); at += len(literal) {
			at += strings.Index(text[at:], literal)
			found = append(found, span{at, at + len(literal)})
		}
	}
	return found
}

func (x *index) findWhole(found []span, text string, s skeleton) []span {
	for from := range len(s.letters) {
		for _, head := range [...]int{shortest, longestHead} {
			if from+head > len(s.letters) {
				break
			}
			for _, length := range x.lengths[s.letters[from:from+head]] {
				if to := from + length; to <= len(s.letters) {
					if f, ok := x.forms[maphash.String(x.seed, s.letters[from:to])]; ok && f.fits(s, from, to) {
						found = append(found, f.widen(text, s, from, to))
					}
				}
			}
		}
	}
	return found
}

func (f form) fits(s skeleton, from, to int) bool {
	// A number ends where its digits do, as in pin4821.
	ends := func(i int) bool {
		return s.breaksAt(i) || strings.Trim(s.letters[from:to], "0123456789") == "" && to-from > 3 && isDigit(s.letters[i-1]) != isDigit(s.letters[i])
	}
	for i := from + 1; f.solid && i < to; i++ {
		if s.breaksAt(i) {
			return false
		}
	}
	return !f.bounded || ends(from) && ends(to)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// widen takes in the parts of the value that its skeleton lacks.
func (f form) widen(text string, s skeleton, from, to int) span {
	if f.encoded {
		from, to = s.wordStart(from), s.wordEnd(to-1)
	}
	at := s.inText(from, to)
	for range len(f.lead) {
		if before := strings.TrimRight(text[:at.from], `\`); before != "" && strings.IndexByte(f.lead, before[len(before)-1]) >= 0 {
			at.from = len(before) - 1
		}
	}
	for range len(f.trail) {
		if next := at.to + backslashes(text[at.to:]); next < len(text) && strings.IndexByte(f.trail, text[next]) >= 0 {
			at.to = next + 1
		}
	}
	return at
}

// findPieces looks for runs of whole words that lie within a value, which is what a cut or a split leaves of one.
func (x *index) findPieces(found []span, s skeleton, isPublic func(word string) bool) []span {
	for from := 0; from+x.piece <= len(s.letters); from = s.wordEnd(from) {
		if word, bit := x.gram(maphash.String(x.seed, s.letters[from:from+x.piece])); x.grams[word]&bit == 0 {
			continue
		}
		to, telling := from, 0
		for to < len(s.letters) {
			next := s.wordEnd(to)
			if !x.has(s.letters[from:next]) {
				break
			}
			if !isPublic(s.letters[to:next]) {
				telling += next - to
			}
			to = next
		}
		// Letters that are not public must be most of it, or two common words and a number would do.
		if to-from >= x.piece && telling >= min(x.piece, (to-from)/2+1) {
			found = append(found, s.inText(from, to))
			from = to - 1
		}
	}
	return found
}

func (x *index) has(letters string) bool { return x.corpus.Lookup([]byte(letters), 1) != nil }

// findCuts looks for the end of a value where a text starts, and for the start of one where it ends or has "...".
// There a shorter piece tells, and it need not be a whole word.
func (x *index) findCuts(found []span, text string, s skeleton, isPublic func(word string) bool) []span {
	// Nothing shortens a text to less than this, so the ends of a shorter one are where they were written.
	const shortestCutText = 100
	least := x.piece
	if len(text) >= shortestCutText {
		least -= 2
	}
	keep := func(from, to int) {
		if to > from && slices.ContainsFunc(s.wordsAround(from, to), func(word string) bool { return !isPublic(word) }) {
			found = append(found, s.inText(from, to))
		}
	}
	head := func(n int) string { return s.letters[:n] }
	keep(0, x.longestEnd(least, len(s.letters), head, func(n int) string { return head(n) + between }))
	at := 0
	for part := range strings.SplitSeq(text, "...") {
		at += len(part)
		to := sort.Search(len(s.spans), func(i int) bool { return s.spans[i].to > at })
		tail := func(n int) string { return s.letters[to-n : to] }
		keep(to-x.longestEnd(least, to, tail, func(n int) string { return between + tail(n) }), to)
		at += len("...")
	}
	return found
}

// longestEnd gives the greatest length at which some letters are the end of a value, or 0. anchored adds that end to them.
func (x *index) longestEnd(least, most int, letters, anchored func(n int) string) int {
	// The text beyond the value's end may go on for a few letters as another value does.
	const slack = 16
	if most < least || !x.has(letters(least)) {
		return 0
	}
	within := sort.Search(most+1, func(n int) bool { return n > least && !x.has(letters(n)) }) - 1
	for n := within; n >= max(least, within-slack); n-- {
		if x.has(anchored(n)) {
			return n
		}
	}
	return 0
}
