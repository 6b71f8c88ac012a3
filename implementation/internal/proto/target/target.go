// Package target decides which minions a Salt target expression names.
package target

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// ErrNotAvailable marks a type of target that saltgo lacks, and that may match under Salt.
var ErrNotAvailable = errors.New("not available")

// maxPattern bounds a pattern, which a minion may choose and whose compiled form is cached.
const maxPattern = 256 << 10

// Options are the settings that give an expression its meaning.
type Options struct {
	// Delimiter separates the keys of a grain or pillar path; empty means ":".
	Delimiter string
	// Nodegroups is the nodegroups option; it may be nil.
	Nodegroups *value.Map
	// ExactPillar turns pillar patterns into plain comparisons. Requests from
	// minions need it, or they could guess others' secrets letter by letter.
	ExactPillar bool
}

// Matcher is a compiled target. It is safe for concurrent use.
type Matcher struct {
	root      term
	needsData bool
	inPillar  bool
	listed    []string
	only      []string
}

// minion is what a term is tried on. Without data, only the id is known.
type minion struct {
	id             string
	grains, pillar *value.Map
	hasData        bool
	budget         *Budget
}

// truth is three-valued, so that "not G@os:Debian" stays open for a minion
// whose grains nobody has seen. The order makes "and" min and "or" max.
type truth int

const (
	no truth = iota
	maybe
	yes
)

type term func(minion) truth

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// Compile reads tgt as a target of the given type: glob (also ""), pcre, list,
// grain, grain_pcre, pillar, pillar_pcre, pillar_exact, ipcidr, nodegroup or compound.
func Compile(tgt any, tgtType string, options Options) (*Matcher, error) {
	if options.Delimiter == "" {
		options.Delimiter = ":"
	}
	// Salt's minions would take its keys for ids.
	if _, isMap := tgt.(*value.Map); isMap {
		return nil, errors.New("a target cannot be a mapping")
	}
	c := compiler{Options: options, matcher: &Matcher{}}
	var err error
	switch tgtType {
	case "list":
		c.matcher.root = c.list(words(tgt, splitCommas))
		c.matcher.only = c.matcher.listed
	case "compound", "compound_pillar_exact":
		c.ExactPillar = c.ExactPillar || tgtType != "compound"
		c.matcher.root, err = c.compound(words(tgt, strings.Fields))
	default:
		switch tgt.(type) {
		case nil, []any, []string:
			return nil, fmt.Errorf("a target of type %q must be text", tgtType)
		}
		pattern := pyval.Str(tgt)
		c.matcher.root, err = c.simple(pattern, tgtType, options.Delimiter)
		if (tgtType == "" || tgtType == "glob") && isLiteral(pattern) {
			c.matcher.only = []string{pattern}
		}
	}
	if err != nil {
		return nil, err
	}
	return c.matcher, nil
}

// Match reports whether the minion is targeted. grains and pillar may be nil.
// A target that takes too long matches nobody; to try many minions, share one Budget.
func (m *Matcher) Match(id string, grains, pillar *value.Map) bool {
	return NewBudget().Match(m, id, grains, pillar)
}

// MatchID judges a minion by its id alone. certain is false when the answer
// depends on its grains or pillar; possible then is true.
func (m *Matcher) MatchID(id string) (possible, certain bool) {
	return NewBudget().MatchID(m, id)
}

// NeedsData reports whether the target mentions grains or pillar.
func (m *Matcher) NeedsData() bool { return m.needsData }

// NeedsPillar reports whether the target mentions pillar.
func (m *Matcher) NeedsPillar() bool { return m.inPillar }

// Listed returns the ids that the target asks for by name in lists.
func (m *Matcher) Listed() []string { return m.listed }

// Only returns all the ids that the target matches if it is nothing but ids, and otherwise nil.
func (m *Matcher) Only() []string { return m.only }

type compiler struct {
	Options
	matcher *Matcher
	negated bool
	// open holds the nodegroups being expanded, to catch a cycle.
	open  []string
	depth int
	terms int
	// regexpBytes counts the regular expressions so far, which are costly to compile.
	regexpBytes int
}

func (c *compiler) simple(pattern, tgtType, delimiter string) (term, error) {
	if strings.HasSuffix(tgtType, "pcre") {
		c.regexpBytes += len(pattern)
	}
	if len(pattern) > maxPattern && tgtType != "list" || c.regexpBytes > maxPattern {
		return nil, errors.New("a target's pattern passes the limit of 256 KiB")
	}
	switch tgtType {
	case "", "glob":
		return globTerm(pattern), nil
	case "pcre":
		expression, err := pyval.Regexp(pattern, 0)
		return func(m minion) truth { return truthOf(m.budget.compiled(m.id, expression)) }, err
	case "list":
		return c.list(splitCommas(pattern)), nil
	case "nodegroup":
		return c.nodegroup(pattern)
	case "ipcidr":
		return c.subnet(pattern)
	case "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact":
		return c.data(pattern, tgtType, delimiter)
	}
	return nil, fmt.Errorf("target type %.100q is %w", tgtType, ErrNotAvailable)
}

func isLiteral(glob string) bool { return !strings.ContainsAny(glob, "*?[") }

func globTerm(pattern string) term {
	switch {
	case pattern == "*":
		return func(minion) truth { return yes }
	case isLiteral(pattern):
		return func(m minion) truth { return truthOf(m.id == pattern) }
	}
	return func(m minion) truth { return truthOf(m.budget.spend(len(pattern)) && m.budget.glob(m.id, pattern)) }
}

func (c *compiler) list(ids []string) term {
	set := make(map[string]bool, len(ids))
	for _, id := range ids {
		if !set[id] && !c.negated {
			c.matcher.listed = append(c.matcher.listed, id)
		}
		set[id] = true
	}
	return func(m minion) truth { return truthOf(set[m.id]) }
}

func (c *compiler) overData(matches func(minion) bool) term {
	c.matcher.needsData = true
	return func(m minion) truth {
		if !m.hasData {
			return maybe
		}
		return truthOf(matches(m))
	}
}

func (c *compiler) data(expression, tgtType, delimiter string) (term, error) {
	inPillar := strings.HasPrefix(tgtType, "pillar")
	c.matcher.inPillar = c.matcher.inPillar || inPillar
	compare := (*Budget).glob
	switch {
	case tgtType == "pillar_exact", inPillar && c.ExactPillar:
		compare = (*Budget).equal
	case strings.HasSuffix(tgtType, "_pcre"):
		compare = (*Budget).regexp
	}
	return c.overData(func(m minion) bool {
		data := m.grains
		if inPillar {
			data = m.pillar
		}
		search := search{delimiter: delimiter, compare: compare, budget: m.budget}
		return data != nil && search.in(data, expression)
	}), nil
}

func (c *compiler) subnet(pattern string) (term, error) {
	subnet, err := netip.ParsePrefix(pattern)
	if address, addressErr := netip.ParseAddr(pattern); addressErr == nil {
		subnet, err = address.Prefix(address.BitLen())
	}
	if err != nil || subnet != subnet.Masked() {
		return nil, fmt.Errorf("Invalid IP/CIDR target: %s", pattern)
	}
	grain := "ipv6"
	if subnet.Addr().Is4() {
		grain = "ipv4"
	}
	return c.overData(func(m minion) bool {
		return m.grains != nil && slices.ContainsFunc(words(m.grains.At(grain), strings.Fields), func(text string) bool {
			m.budget.spend(termWork + len(text))
			address, err := netip.ParseAddr(text)
			return err == nil && subnet.Contains(address.WithZone(""))
		})
	}), nil
}

func splitCommas(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// words reads a target that may be a list or one text to split.
func words(tgt any, split func(string) []string) []string {
	switch tgt := tgt.(type) {
	case nil:
		return nil
	case []string:
		return tgt
	case []any:
		texts := make([]string, len(tgt))
		for i, item := range tgt {
			texts[i] = pyval.Str(item)
		}
		return texts
	}
	return split(pyval.Str(tgt))
}
