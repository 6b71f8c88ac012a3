package target

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// Limits on a compound target with its nodegroups expanded.
const (
	maxDepth = 100
	maxTerms = 100_000
)

var operators = []string{"and", "or", "not", "(", ")"}

// parser reads a compound target with Python's precedence: not, and, or.
type parser struct {
	*compiler
	rest []string
}

func (c *compiler) compound(words []string) (term, error) {
	p := parser{compiler: c, rest: words}
	root, err := p.disjunction()
	if err == nil && len(p.rest) > 0 {
		err = fmt.Errorf("expected \"and\" or \"or\" before %q", p.rest[0])
	}
	if err != nil && len(c.open) == 0 {
		return nil, fmt.Errorf("Invalid compound target %.200q: %w", strings.Join(words, " "), err)
	}
	return root, err
}

func (p *parser) at(word string) bool { return len(p.rest) > 0 && p.rest[0] == word }

func (p *parser) take(word string) bool {
	found := p.at(word)
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

func (p *parser) disjunction() (term, error) {
	terms, err := sequence(p.conjunction, func() bool { return p.take("or") })
	return func(m minion) truth {
		best := no
		for i := 0; i < len(terms) && best != yes && m.budget.spend(termWork); i++ {
			best = max(best, terms[i](m))
		}
		return best
	}, err
}

func (p *parser) conjunction() (term, error) {
	// "a not b" is short for "a and not b".
	terms, err := sequence(p.operand, func() bool { return p.take("and") || p.at("not") })
	return func(m minion) truth {
		worst := yes
		for i := 0; i < len(terms) && worst != no && m.budget.spend(termWork); i++ {
			worst = min(worst, terms[i](m))
		}
		return worst
	}, err
}

func sequence(next func() (term, error), more func() bool) ([]term, error) {
	var terms []term
	for {
		t, err := next()
		if err != nil {
			return nil, err
		}
		terms = append(terms, t)
		if !more() {
			return terms, nil
		}
	}
}

func (p *parser) operand() (term, error) {
	p.depth++
	defer func() { p.depth-- }()
	p.terms++
	if p.depth > maxDepth || p.terms > maxTerms {
		return nil, fmt.Errorf("it passes the limit of %d levels or %d terms", maxDepth, maxTerms)
	}
	switch {
	case len(p.rest) == 0:
		return nil, errors.New("it ends where a target is expected")
	case p.take("not"):
		p.negated = !p.negated
		inner, err := p.operand()
		p.negated = !p.negated
		return func(m minion) truth { return yes - inner(m) }, err
	case p.take("("):
		inner, err := p.disjunction()
		if err == nil && !p.take(")") {
			err = errors.New("a parenthesis is not closed")
		}
		return inner, err
	case slices.Contains(operators, p.rest[0]):
		return nil, fmt.Errorf("expected a target before %q", p.rest[0])
	}
	word := p.rest[0]
	p.rest = p.rest[1:]
	tgtType, delimiter, pattern := splitWord(word)
	return p.simple(pattern, tgtType, delimiter)
}

// splitWord reads "G@os:Debian", or "G|@os|Debian" with a delimiter of its own.
func splitWord(word string) (tgtType, delimiter, pattern string) {
	const letters = "GPIJLNSER"
	types := [...]string{"grain", "grain_pcre", "pillar", "pillar_pcre", "list", "nodegroup", "ipcidr", "pcre", "range"}
	if len(word) > 2 {
		switch i := strings.IndexByte(letters, word[0]); {
		case i >= 0 && i < 4 && len(word) > 3 && word[2] == '@':
			return types[i], word[1:2], word[3:]
		case i >= 0 && word[1] == '@':
			return types[i], ":", word[2:]
		}
	}
	return "glob", ":", word
}

func (c *compiler) nodegroup(name string) (term, error) {
	definition, err := definitionOf(name, c.Nodegroups, c.open)
	if err != nil {
		return nil, err
	}
	c.open = append(c.open, name)
	defer func() { c.open = c.open[:len(c.open)-1] }()
	root, err := c.compound(definition)
	if err != nil && len(c.open) == 1 {
		err = fmt.Errorf("nodegroup %s: %w", name, err)
	}
	return root, err
}

// definitionOf returns a nodegroup as the words of a compound target.
func definitionOf(name string, nodegroups *value.Map, open []string) ([]string, error) {
	if slices.Contains(open, name) {
		return nil, fmt.Errorf("nodegroups include each other: %s -> %s", strings.Join(open, " -> "), name)
	}
	if nodegroups == nil || !nodegroups.Has(name) {
		return nil, fmt.Errorf("Node group %s unavailable", name)
	}
	definition := words(nodegroups.At(name), strings.Fields)
	isCompound := slices.ContainsFunc(definition, func(word string) bool {
		tgtType, _, _ := splitWord(word)
		return tgtType != "glob" || strings.Contains(word, "*") || slices.Contains(operators, word)
	})
	joined := strings.Join(definition, ",")
	switch {
	case isCompound:
		return definition, nil
	case strings.ContainsAny(joined, `([{\?}])`):
		return []string{"E@" + joined}, nil
	case joined == "":
		return []string{"L@,"}, nil
	}
	return []string{"L@" + joined}, nil
}

// Expand rewrites a nodegroup or compound target as a compound target that
// names no nodegroup, since minions do not know the master's nodegroups.
// Any other target comes back unchanged.
func Expand(tgt any, tgtType string, nodegroups *value.Map) (any, string, error) {
	if tgtType != "nodegroup" && tgtType != "compound" {
		return tgt, tgtType, nil
	}
	// Compiling first enforces the limits and finds unknown names and cycles.
	if _, err := Compile(tgt, tgtType, Options{Nodegroups: nodegroups}); err != nil {
		return nil, "", err
	}
	given := words(tgt, strings.Fields)
	if tgtType == "nodegroup" {
		given, _ = definitionOf(strings.Join(given, " "), nodegroups, nil)
	}
	expanded := expandWords(given, nodegroups)
	if tgtType == "compound" && len(expanded) == len(given) {
		return tgt, tgtType, nil
	}
	list := make([]any, len(expanded))
	for i, word := range expanded {
		list[i] = word
	}
	return list, "compound", nil
}

func expandWords(given []string, nodegroups *value.Map) []string {
	var expanded []string
	for _, word := range given {
		tgtType, _, name := splitWord(word)
		if tgtType != "nodegroup" {
			expanded = append(expanded, word)
			continue
		}
		definition, _ := definitionOf(name, nodegroups, nil)
		expanded = append(append(append(expanded, "("), expandWords(definition, nodegroups)...), ")")
	}
	return expanded
}
