package schedule

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	steps "github.com/saltsim/saltsim/harness/internal/step"
	"github.com/saltsim/saltsim/sim/x/document"
)

// tries is how often a kind's fields are drawn before it is taken not to suit the site.
const tries = 12

// troubleKinds are all kinds of fault and of step. Which of them can be drawn, their own validation and traits say.
func troubleKinds() (kinds []document.Kind) {
	for _, fault := range catalog.Language.Faults {
		kinds = append(kinds, fault)
	}
	for _, action := range catalog.Language.Actions {
		kinds = append(kinds, action)
	}
	return kinds
}

// FaultNames lists the kinds of fault.
func FaultNames() (names []string) {
	for _, fault := range catalog.Language.Faults {
		names = append(names, fault.About().Name)
	}
	return names
}

// addTrouble adds a fault or a step, and at times a fault of the network that overlaps it.
func (d *drawer) addTrouble(kinds []document.Kind) {
	number := len(d.Moves) + 1
	first, name := d.drawAmong(kinds, func(*scenario.Scenario) bool { return true })
	if first == nil {
		return
	}
	move, step := Move{Purpose: Trouble, Kinds: []string{name}, Number: number}, *first
	if d.dice.IntN(3) == 0 {
		if second, name := d.drawAmong(kinds, func(s *scenario.Scenario) bool { return len(s.Needs.Proxies) > 0 }); second != nil {
			move.Kinds, step = append(move.Kinds, name), scenario.Step{Action: &steps.Parallel{Steps: []scenario.Step{*first, *second}}}
		}
	}
	step.Name = fmt.Sprint(strings.Join(move.Kinds, "-and-"), "-", number)
	move.part = partOf(step)
	d.Moves = append(d.Moves, move)
}

func partOf(step scenario.Step) string {
	text, err := document.Text(document.Encode(map[string][]scenario.Step{"steps": {step}}))
	if err != nil {
		panic(err) // It has only names and numbers.
	}
	return string(text)
}

// drawAmong gives a step of the first kind that suits the site and is wanted, or nil.
func (d *drawer) drawAmong(kinds []document.Kind, wanted func(*scenario.Scenario) bool) (*scenario.Step, string) {
	site := render("site", d.Site)
	nodes := slices.Sorted(maps.Keys(parse(site, "").Nodes))
	for _, i := range d.dice.Perm(len(kinds)) {
		for range tries {
			// Long enough after a job's publication for it to have started, or so soon that it may not have.
			step := scenario.Step{After: pick(d.dice, []time.Duration{50 * time.Millisecond, time.Second, time.Second, 2 * time.Second})}
			switch kind := d.fill(kinds[i], nodes).(type) {
			case scenario.Fault:
				step.Faults, step.Action = []scenario.Fault{kind}, &steps.Idle{For: time.Duration(1+d.dice.IntN(5)) * time.Second}
			case scenario.Action:
				step.Action = kind
			}
			if s := parse(site, partOf(step)); s == nil {
				continue
			} else if isTrouble(s) && wanted(s) {
				return &step, kinds[i].About().Name
			}
			break
		}
	}
	return nil, ""
}

// parse is nil if a site and its steps make no valid scenario.
func parse(site, steps string) *scenario.Scenario {
	s, _ := catalog.Parse("", []byte(site+"\n"+steps), nil)
	return s
}

// isTrouble is true of a scenario whose one step disturbs the site, and leaves it whole. A step that gives a result or
// waits for a count needs a check that understands it, and so is an operation.
func isTrouble(s *scenario.Scenario) bool {
	step := s.Steps[0]
	return len(step.Faults) > 0 && !s.Needs.HarmsHosts ||
		step.IsHarmless && !step.HasResults && !step.IsGroup && !step.IsTimed && step.Progress == nil && !step.Lasts && !s.Needs.SumsOnly
}

// fill gives a new value of a kind, with a value by its type in each field that needs one, and in half of the others.
func (d *drawer) fill(kind document.Kind, nodes []string) any {
	made := reflect.New(reflect.TypeOf(kind).Elem())
	for field := range document.Fields(made.Elem()) {
		if field.IsBeside || !field.IsNeeded && d.dice.IntN(2) == 0 {
			continue
		}
		words := nodes
		if len(field.Words) > 0 {
			words = field.Words
		}
		switch into := field.Value.Addr().Interface().(type) {
		case *time.Duration:
			*into = pick(d.dice, []time.Duration{100 * time.Millisecond, 400 * time.Millisecond, time.Second})
		case *scenario.Size:
			*into = pick(d.dice, []scenario.Size{2 << 10, 16 << 10})
		case *int:
			*into = 1 + d.dice.IntN(3)
		case *float64:
			*into = pick(d.dice, []float64{0.25, 0.5, 1})
		case *bool:
			*into = true
		case *string:
			*into = pick(d.dice, words)
		case *[]string:
			*into = []string{pick(d.dice, words)}
		}
	}
	return made.Interface()
}
