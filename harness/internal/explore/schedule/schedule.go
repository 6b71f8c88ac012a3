// Package schedule draws random scenarios: a site, and rounds of traffic, trouble, healing and proof that it works.
package schedule

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Purpose is what a move is for.
type Purpose string

// The purposes. A template's name starts with one.
const (
	Traffic Purpose = "traffic"
	Trouble Purpose = "trouble"
	Proof   Purpose = "proof"
)

// Move is a few steps with their checks, which a schedule can do without.
type Move struct {
	Purpose Purpose
	// Kinds names the operation, or the kinds of fault and step.
	Kinds []string
	// Number is in the names of its steps and checks, and stays as other moves are dropped.
	Number int
	part   string
}

// Schedule is a scenario in pieces.
type Schedule struct {
	Site  Site
	Moves []Move
	// Usual has the signatures of the tracebacks that the site logs with no trouble.
	Usual []string
}

//go:embed parts.yaml.tmpl
var partsText string

var parts = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(partsText)) })

func render(name string, data any) string {
	var text strings.Builder
	if err := parts().ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // The templates are ours, and a spec draws them all.
	}
	return strings.TrimSpace(text.String())
}

// Operations lists the templates for a purpose, without it.
func Operations(purpose Purpose) (names []string) {
	for _, t := range parts().Templates() {
		if name, found := strings.CutPrefix(t.Name(), string(purpose)+" "); found {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// moveData is what a template is given.
type moveData struct {
	Site
	N             int
	Minion, Token string
	dice          *rand.Rand
}

// Between draws a whole number.
func (d moveData) Between(least, most int) int { return least + d.dice.IntN(most-least+1) }

type drawer struct {
	Schedule
	dice *rand.Rand
}

// Draw gives a seed's nth schedule. With mayMix it can have two Salts.
func Draw(seed uint64, n int, mayMix bool) Schedule {
	d := &drawer{dice: rand.New(rand.NewPCG(seed, uint64(n)))}
	d.Site = drawSite(d.dice, mayMix)
	// Each schedule has only some of what there is, so that it meets those often.
	traffic, proofs, kinds := some(d.dice, Operations(Traffic)), some(d.dice, Operations(Proof)), some(d.dice, troubleKinds())
	for range 1 + d.dice.IntN(2) {
		for range 1 + d.dice.IntN(2) {
			d.addOperation(Traffic, traffic)
			d.addTrouble(kinds)
			if d.dice.IntN(3) == 0 {
				d.addTrouble(kinds) // while the minions are still coming back
			}
		}
		if d.dice.IntN(2) == 0 {
			d.addOperation(Trouble, Operations(Trouble))
		}
		for range 2 + d.dice.IntN(2) {
			d.addOperation(Proof, proofs)
		}
	}
	return d.Schedule
}

// some keeps about half, and at least one.
func some[T any](dice *rand.Rand, all []T) []T {
	all = slices.Clone(all)
	dice.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:(len(all)+1+dice.IntN(2))/2]
}

// addOperation takes the first that suits the site, if any does.
func (d *drawer) addOperation(purpose Purpose, names []string) {
	data := moveData{Site: d.Site, N: len(d.Moves) + 1, Minion: pick(d.dice, d.Site.Real), dice: d.dice}
	data.Token = fmt.Sprint("token-", data.N, "-", d.dice.IntN(1000))
	for _, i := range d.dice.Perm(len(names)) {
		if part := render(string(purpose)+" "+names[i], data); part != "" {
			d.Moves = append(d.Moves, Move{purpose, names[i : i+1], data.N, part})
			return
		}
	}
}

// With gives the schedule with other moves.
func (s Schedule) With(moves []Move) Schedule {
	s.Moves = moves
	return s
}

// Calm gives it without its trouble.
func (s Schedule) Calm() Schedule {
	return s.With(slices.DeleteFunc(slices.Clone(s.Moves), func(m Move) bool { return m.Purpose == Trouble }))
}

// Text writes the scenario. Healing follows each stretch of trouble, so that it is never dropped, and so that no job
// is published to a minion that is still away: Salt does not deliver those.
func (s Schedule) Text(name, summary string) ([]byte, error) {
	head, err := document.Text(document.Encode(map[string]string{"name": name, "summary": summary}))
	if err != nil {
		return nil, err
	}
	all, troubled := []string{render("site", s.Site), string(head)}, false
	for i, move := range s.Moves {
		all, troubled = append(all, move.part), troubled || move.Purpose == Trouble
		if troubled && (i == len(s.Moves)-1 || s.Moves[i+1].Purpose != Trouble) {
			all, troubled = append(all, render("healing", moveData{Site: s.Site, N: move.Number})), false
		}
	}
	return catalog.Join(append(all, render("hygiene", s.Usual))...)
}

// Invariant takes a check's name apart. The number is that of its move, or 0.
func Invariant(check string) (name string, number int) {
	name, digits, _ := strings.Cut(check, " #")
	number, _ = strconv.Atoi(digits)
	return name, number
}
