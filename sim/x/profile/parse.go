package profile

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Releases are those whose minions can be imitated.
var Releases = []int{3006, 3007, 3008}

var expected = fmt.Sprintf("a mapping with the entry `format: %d`", Format)

func parse(name string, text []byte, under *Profile) (*Profile, error) {
	problems := &document.Problems{File: name}
	if root := document.Parse(text, expected, problems); root != nil {
		return decode(root, under, problems)
	}
	return nil, problems
}

func decode(root *yaml.Node, under *Profile, problems *document.Problems) (*Profile, error) {
	if !document.HasFormat(root, Format, problems) {
		return nil, problems
	}
	if document.Lookup(root, "format") == nil {
		problems.Add(1, "expected %s", expected)
		return nil, problems
	}
	var f file
	document.Decoder{Problems: problems}.Decode(root, &f, "profile")
	p := &Profile{
		Salt: int(f.Salt), Grains: under.Grains, Mixes: slices.Clone(under.Mixes), Functions: map[string]Function{},
		Startup: Spread(f.Startup).or(under.Startup), JobStart: Spread(f.JobStart).or(under.JobStart),
		Minion: overlay(f.Minion.values), Beacons: map[string]float64{},
	}
	if f.SignReturns {
		p.Minion.Set("minion_sign_messages", true)
	}
	for _, beacon := range f.Beacons {
		p.Beacons[beacon.name] = float64(beacon.value)
	}
	p.setGrains(f.Grains.values)
	for _, mix := range f.Mixes {
		p.addMix(mix, problems)
	}
	maps.Copy(p.Functions, under.Functions)
	for _, function := range f.Functions {
		p.addFunction(function, problems)
	}
	for _, function := range f.Mine {
		p.Mine = append(p.Mine, string(function))
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return p, nil
}

// setGrains lets a file's own grains win over the mixes that it inherits.
func (p *Profile) setGrains(grains *value.Map) {
	p.Grains = overlay(p.Grains, grains)
	for i := range p.Mixes {
		choices := slices.Clone(p.Mixes[i].Choices)
		for j := range choices {
			choices[j].Grains = overlay(choices[j].Grains)
			for key := range grains.All() {
				choices[j].Grains.Delete(key)
			}
		}
		p.Mixes[i].Choices = choices
	}
}

func (p *Profile) addMix(e entry[[]choice], problems *document.Problems) {
	mix := Mix{Name: e.name}
	for _, c := range e.value {
		mix.Choices = append(mix.Choices, Choice{Weight: float64(c.Weight), Grains: c.Grains.values})
	}
	// What is not a list at all is nil, and has been reported.
	if e.value != nil && len(e.value) == 0 {
		problems.Add(e.line, "%s: a mix needs at least one choice", e.name)
	}
	// The default's mixes stay first, so that a file's own win where both set a grain.
	p.Mixes = append(slices.DeleteFunc(p.Mixes, func(m Mix) bool { return m.Name == mix.Name }), mix)
	if len(p.Mixes) == maxMixes+1 {
		problems.Add(e.line, "%s: a profile may have %d mixes, the default's included", e.name, maxMixes)
	}
}

func (p *Profile) addFunction(e entry[cost], problems *document.Problems) {
	if !functionName.MatchString(e.name) {
		problems.Add(e.line, "%s: a function is named module.function, such as state.apply", e.name)
	}
	f := Function{Duration: Spread(e.value.Duration), Size: Spread(e.value.Size), Fails: float64(e.value.Fails)}
	if returns := e.value.Returns; returns != nil {
		f.Returns = returns.value
		if IsStateRun(e.name) {
			problems.Add(returns.line, "returns: the result of a state run comes from the state tree; only its size can be set")
		} else if f.Size != nil {
			problems.Add(returns.line, "returns: cannot be given together with size")
		}
	}
	p.Functions[e.name] = f
}
