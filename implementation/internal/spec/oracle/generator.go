package oracle

import (
	_ "embed" // the grammar
	"math/rand/v2"
	"regexp"
	"strings"
)

// Generator expands the grammar in grammar.txt. SALTSIM_SEED picks another set of cases.
type Generator struct {
	Random *rand.Rand
	rules  map[string][]string
}

// maxExpansion is the depth from which only a rule's first line, which must lead to an end, is used.
const maxExpansion = 5

//go:embed grammar.txt
var grammar string

var placeholder = regexp.MustCompile(`<[a-z_]+>`)

// NewGenerator returns a generator at the start of its seed's sequence.
func NewGenerator() *Generator {
	g := &Generator{Random: rand.New(rand.NewPCG(uint64(setting("SALTSIM_SEED", 1)), 0)), rules: map[string][]string{}}
	for _, line := range lines(grammar) {
		name, choices, _ := strings.Cut(line, " ")
		g.rules[name] = append(g.rules[name], strings.NewReplacer("␣", " ", "␉", "\t", "␍", "\r", "∅", "").Replace(choices))
	}
	return g
}

// Many makes count cases.
func (g *Generator) Many(count int, one func() string) []string {
	cases := make([]string, count)
	for i := range cases {
		cases[i] = one()
	}
	return cases
}

// Pick draws one of the choices.
func Pick[T any](g *Generator, choices ...T) T { return choices[g.Random.IntN(len(choices))] }

// Expand replaces each <name> in text by one of its rule's choices.
func (g *Generator) Expand(text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		rule := g.rules[name]
		if rule == nil {
			return name
		}
		line := rule[0]
		if g.Random.IntN(maxExpansion) >= depth {
			line = Pick(g, rule...)
		}
		return g.Expand(Pick(g, strings.Split(line, " ¦ ")...), depth+1)
	})
}
