package target

import (
	"errors"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// MaxTime is how long the targets of one request may take to match, over all minions. Reading their data is not counted.
const MaxTime = 5 * time.Second

// ErrTooCostly is the error of a Budget that is spent.
var ErrTooCostly = errors.New("the target takes too long to match: the limit is 5 s in all, and 1 s for one regular expression")

const (
	// workPerCheck is roughly the bytes compared between two looks at the clock. Most matches end before the first.
	workPerCheck = 4096
	// termWork is charged for any term, so that a great many cheap ones count too.
	termWork = 16
	// regexpTries allows for a process that was paused while a match's time ran out.
	regexpTries = 3
)

// Budget is the time left for matching, which a minion that chooses a target, or its own grains, could otherwise make
// endless. Once it is spent nothing matches. It is for one goroutine.
type Budget struct {
	left  time.Duration
	work  int
	since time.Time // zero until the match in hand has looked at the clock
}

// NewBudget returns a budget of MaxTime.
func NewBudget() *Budget { return &Budget{left: MaxTime} }

// Err is ErrTooCostly once the budget is spent.
func (b *Budget) Err() error {
	if b.left <= 0 {
		return ErrTooCostly
	}
	return nil
}

// Part lends work at most limit, and charges the time that it took. Spending the part does not spend the whole.
func (b *Budget) Part(limit time.Duration, work func(*Budget)) {
	start := time.Now()
	work(&Budget{left: min(limit, b.left)})
	b.left -= time.Since(start)
}

// Match is Matcher.Match within the budget.
func (b *Budget) Match(m *Matcher, id string, grains, pillar *value.Map) bool {
	return b.judge(m, minion{id: id, grains: grains, pillar: pillar, hasData: true}) == yes
}

// MatchID is Matcher.MatchID within the budget.
func (b *Budget) MatchID(m *Matcher, id string) (possible, certain bool) {
	answer := b.judge(m, minion{id: id})
	return answer != no, answer != maybe
}

func (b *Budget) judge(m *Matcher, candidate minion) truth {
	candidate.budget, b.work, b.since = b, 0, time.Time{}
	answer := m.root(candidate)
	if !b.since.IsZero() {
		b.spend(workPerCheck)
	}
	if b.left <= 0 {
		return no
	}
	return answer
}

// spend reports whether the work may be done.
func (b *Budget) spend(work int) bool {
	b.work += work
	if b.work >= workPerCheck {
		now := time.Now()
		if !b.since.IsZero() {
			b.left -= now.Sub(b.since)
		}
		b.work, b.since = 0, now
	}
	return b.left > 0
}

func (b *Budget) equal(text, pattern string) bool { return text == pattern }

func (b *Budget) glob(text, pattern string) bool {
	return pyval.FnmatchWhile(text, pattern, func() bool { return b.spend(len(pattern)) })
}

// regexp lets an invalid pattern match nothing: it may be just one of several ways to split a target.
func (b *Budget) regexp(text, pattern string) bool {
	if !b.spend(workPerCheck) {
		return false
	}
	expression, err := pyval.Regexp(pattern, 0)
	return err == nil && b.compiled(text, expression)
}

func (b *Budget) compiled(text string, expression *pyval.Pattern) bool {
	for try := 0; try < regexpTries && b.spend(workPerCheck); try++ {
		if matches, finished := expression.MatchesBriefly(text); finished {
			return matches
		}
	}
	b.left = 0
	return false
}
