package profile

import (
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/saltsim/saltsim/implementation/value"
)

// Releases are those whose minions can be imitated.
var Releases = []int{3006, 3007, 3008}

var functionName = regexp.MustCompile(`^\w+\.\w+$`)

func parse(name string, text []byte, under *Profile) (*Profile, error) {
	doc := &document{name: name}
	root, err := doc.load(text)
	if err != nil {
		return nil, err
	}
	if top, ok := root.value.(*value.Map); !ok || !top.Has("format") {
		root.fail("expected a mapping with the entry `format: %d`", Format)
		return nil, doc.err()
	}
	for _, e := range root.entries() {
		if e.key == "format" && e.value != int64(Format) {
			e.expected("1, the only format that this release reads")
			return nil, doc.err()
		}
	}
	p := &Profile{Grains: under.Grains, Mixes: slices.Clone(under.Mixes), Functions: map[string]Function{}}
	maps.Copy(p.Functions, under.Functions)
	fields := root.fields("format", "salt", "grains", "mixes", "startup", "functions", "mine", "sign_returns")
	if e, given := fields["salt"]; given {
		release, _ := e.value.(int64)
		if p.Salt = int(release); !slices.Contains(Releases, p.Salt) {
			e.expected("3006, 3007 or 3008")
		}
	}
	if e, given := fields["sign_returns"]; given {
		sign, isBool := e.value.(bool)
		if p.SignReturns = sign; !isBool {
			e.expected("true or false")
		}
	}
	if e, given := fields["grains"]; given {
		p.setGrains(e.grains())
	}
	for _, e := range fields["mixes"].entries() {
		p.addMix(e)
	}
	if e, given := fields["startup"]; given {
		p.Startup = e.spread(entry.duration)
	}
	for _, e := range fields["functions"].entries() {
		p.Functions[e.key] = e.function()
	}
	for _, e := range fields["mine"].items() {
		name, _ := e.value.(string)
		if p.Mine = append(p.Mine, name); !functionName.MatchString(name) {
			e.expected("a function's name, such as network.ip_addrs")
		}
	}
	if err := doc.err(); err != nil {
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

func (p *Profile) addMix(e entry) {
	mix, before := Mix{Name: e.key}, len(e.doc.problems)
	for _, item := range e.items() {
		choice, fields := Choice{Weight: 1}, item.fields("weight", "grains")
		if weight, given := fields["weight"]; given {
			choice.Weight = weight.weight()
		}
		choice.Grains = fields["grains"].grains()
		mix.Choices = append(mix.Choices, choice)
	}
	if len(mix.Choices) == 0 && len(e.doc.problems) == before {
		e.fail("a mix needs at least one choice")
	}
	// The default's mixes stay first, so that a file's own win where both set a grain.
	if i := slices.IndexFunc(p.Mixes, func(m Mix) bool { return m.Name == mix.Name }); i >= 0 {
		p.Mixes = slices.Delete(p.Mixes, i, i+1)
	}
	if p.Mixes = append(p.Mixes, mix); len(p.Mixes) == maxMixes+1 {
		e.fail("a profile may have %d mixes, the default's included", maxMixes)
	}
}

func (e entry) weight() float64 {
	weight, _ := e.value.(float64)
	if whole, ok := e.value.(int64); ok {
		weight = float64(whole)
	}
	if math.IsNaN(weight) || weight <= 0 || weight > 1e9 {
		e.expected("a number above 0, such as 70")
	}
	return weight
}

func (e entry) grains() *value.Map {
	for _, grain := range e.entries() {
		if grain.key == "id" || grain.key == "saltsim" {
			grain.fail("saltsim sets this grain itself")
		}
	}
	grains, _ := e.value.(*value.Map)
	return grains
}

func (e entry) function() Function {
	if !functionName.MatchString(e.key) {
		e.fail("a function is named module.function, such as state.apply")
	}
	var f Function
	fields := e.fields("duration", "size", "fails", "returns")
	if duration, given := fields["duration"]; given {
		f.Duration = duration.spread(entry.duration)
	}
	if size, given := fields["size"]; given {
		f.Size = size.spread(entry.size)
	}
	if fails, given := fields["fails"]; given {
		f.Fails = fails.percentage()
	}
	if returns, given := fields["returns"]; given {
		if f.Returns = returns.value; IsStateRun(e.key) {
			returns.fail("the result of a state run comes from the state tree; only its size can be set")
		} else if f.Size != nil {
			returns.fail("cannot be given together with size")
		}
	}
	return f
}

func (e entry) spread(read func(entry) (int64, bool)) Spread {
	if _, isMapping := e.value.(*value.Map); !isMapping {
		fixed, _ := read(e)
		return Spread{{0, fixed}, {1, fixed}}
	}
	var names []string
	for _, q := range quantileNames {
		names = append(names, q.name)
	}
	fields, previous := e.fields(names...), ""
	var spread Spread
	for _, q := range quantileNames {
		field, given := fields[q.name]
		if !given {
			if q.share == 0 || q.share == 1 {
				e.fail("%q is missing", q.name)
			}
			continue
		}
		amount, ok := read(field)
		if !ok {
			continue
		}
		if len(spread) > 0 && amount < spread[len(spread)-1].Value {
			field.fail("must not be less than %s", previous)
		}
		spread, previous = append(spread, Quantile{q.share, amount}), q.name
	}
	return spread
}
