package render_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// generator expands the grammar in testdata/grammar.txt. SALTSIM_SEED picks another set of cases.
type generator struct {
	random *rand.Rand
	rules  map[string][]string
}

// maxExpansion is the depth from which only a rule's first line, which must lead to an end, is used.
const maxExpansion = 5

var placeholder = regexp.MustCompile(`<[a-z_]+>`)

func newGenerator() *generator {
	g := &generator{random: rand.New(rand.NewPCG(uint64(setting("SALTSIM_SEED", 1)), 0)), rules: map[string][]string{}}
	for _, line := range table("grammar.txt") {
		name, choices, _ := strings.Cut(line, " ")
		g.rules[name] = append(g.rules[name], strings.NewReplacer("␣", " ", "␉", "\t", "␍", "\r", "∅", "").Replace(choices))
	}
	return g
}

func (g *generator) many(count int, one func() string) []string {
	cases := make([]string, count)
	for i := range cases {
		cases[i] = one()
	}
	return cases
}

func pick[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *generator) expand(text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		lines := g.rules[name]
		if lines == nil {
			return name
		}
		line := lines[0]
		if g.random.IntN(maxExpansion) >= depth {
			line = pick(g, lines...)
		}
		return g.expand(pick(g, strings.Split(line, " ¦ ")...), depth+1)
	})
}
