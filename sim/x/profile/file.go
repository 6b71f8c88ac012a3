package profile

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/document"
)

// file is a profile as it is written.
type file struct {
	Format      int                `yaml:"format"`
	Salt        release            `yaml:"salt"`
	Grains      grains             `yaml:"grains"`
	Mixes       named[[]choice]    `yaml:"mixes"`
	Startup     spreadOf[duration] `yaml:"startup"`
	JobStart    spreadOf[duration] `yaml:"job_start"`
	Beacons     named[share]       `yaml:"beacons"`
	Minion      minionOptions      `yaml:"minion"`
	Functions   named[cost]        `yaml:"functions"`
	Mine        []mineFunction     `yaml:"mine"`
	SignReturns saltBool           `yaml:"sign_returns"`
}

type choice struct {
	Weight weight `yaml:"weight" default:"1"`
	Grains grains `yaml:"grains"`
}

type cost struct {
	Duration spreadOf[duration] `yaml:"duration"`
	Size     spreadOf[size]     `yaml:"size"`
	Fails    share              `yaml:"fails"`
	Returns  *returned          `yaml:"returns"`
}

// named is a mapping whose entries keep their order and their lines.
type named[T any] []entry[T]

type entry[T any] struct {
	name  string
	line  int
	value T
}

// ReadYAML implements document.Reader.
func (n *named[T]) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	if !isMapping(d, node, key) {
		return
	}
	for _, pair := range d.Pairs(node) {
		e := entry[T]{name: pair[0].Value, line: pair[0].Line}
		d.Decode(pair[1], &e.value, e.name)
		*n = append(*n, e)
	}
}

// isMapping reports anything else as a problem, except nothing at all.
func isMapping(d document.Decoder, node *yaml.Node, key string) bool {
	if node.Kind != yaml.MappingNode && node.ShortTag() != "!!null" {
		d.Mismatch(node, key, "a mapping")
	}
	return node.Kind == yaml.MappingNode
}

// saltValue reads as Salt's YAML does, so that grains mean what they do in /etc/salt/grains.
func saltValue(d document.Decoder, node *yaml.Node, key string) any {
	var data document.Data
	d.Decode(inBlockStyle(node), &data, key)
	return data.Value
}

// inBlockStyle keeps a node's meaning when it is written out for Salt's reader. Otherwise the YAML library would quote
// the 12:30 of {a: 12:30}.
func inBlockStyle(node *yaml.Node) *yaml.Node {
	block := *node
	block.Style, block.Content = node.Style&^yaml.FlowStyle, nil
	for _, child := range node.Content {
		block.Content = append(block.Content, inBlockStyle(child))
	}
	return &block
}

type grains struct{ values *value.Map }

// ReadYAML implements document.Reader.
func (g *grains) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	if !isMapping(d, node, key) {
		return
	}
	for _, pair := range d.Pairs(node) {
		if name := pair[0].Value; name == "id" || name == "saltsim" {
			d.Problems.Add(pair[0].Line, "%s: saltsim sets this grain itself", name)
		}
	}
	g.values, _ = saltValue(d, node, key).(*value.Map)
}

type minionOptions struct{ values *value.Map }

// ReadYAML implements document.Reader.
func (o *minionOptions) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	if !isMapping(d, node, key) {
		return
	}
	o.values = value.NewMap()
	for _, pair := range d.Pairs(node) {
		name := pair[0].Value
		setting := saltValue(d, pair[1], name)
		if err := CheckOption(name, setting); err != nil {
			d.Problems.Add(pair[0].Line, "%v", err)
		}
		o.values.Set(name, setting)
	}
}

type returned struct {
	value any
	line  int
}

// ReadYAML implements document.Reader.
func (r *returned) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	*r = returned{saltValue(d, node, key), node.Line}
}

type release int

// ReadYAML implements document.Reader.
func (r *release) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	number, _ := saltValue(d, node, key).(int64)
	if !slices.Contains(Releases, int(number)) {
		d.Mismatch(node, key, "3006, 3007 or 3008")
	}
	*r = release(number)
}

// saltBool also takes yes, no, on and off, as the Salt option that it stands for does.
type saltBool bool

// ReadYAML implements document.Reader.
func (b *saltBool) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	read, isBool := saltValue(d, node, key).(bool)
	if !isBool {
		d.Mismatch(node, key, "true or false")
	}
	*b = saltBool(read)
}

type weight float64

// ReadYAML implements document.Reader.
func (w *weight) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	switch number := saltValue(d, node, key).(type) {
	case int64:
		*w = weight(number)
	case float64:
		*w = weight(number)
	}
	if inRange := *w > 0 && *w <= 1e9; !inRange {
		d.Mismatch(node, key, "a number above 0, such as 70")
	}
}

var functionName = regexp.MustCompile(`^\w+\.\w+$`)

type mineFunction string

// ReadYAML implements document.Reader.
func (f *mineFunction) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	if node.ShortTag() != "!!str" || !functionName.MatchString(node.Value) {
		d.Mismatch(node, key, "a function's name, such as network.ip_addrs")
	}
	*f = mineFunction(node.Value)
}

// spreadOf is written as one amount, or as a mapping of quantiles.
type spreadOf[T duration | size] Spread

// ReadYAML implements document.Reader.
func (s *spreadOf[T]) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	if node.Kind != yaml.MappingNode {
		var fixed T
		d.Decode(node, &fixed, key)
		*s = spreadOf[T]{{0, amount(fixed).value}, {1, amount(fixed).value}}
		return
	}
	var given struct {
		Min *T `yaml:"min,required"`
		P50 *T `yaml:"p50"`
		P90 *T `yaml:"p90"`
		P95 *T `yaml:"p95"`
		P99 *T `yaml:"p99"`
		Max *T `yaml:"max,required"`
	}
	d.Decode(node, &given, key)
	var previous string
	for i, quantile := range []*T{given.Min, given.P50, given.P90, given.P95, given.P99, given.Max} {
		if quantile == nil || amount(*quantile).value < 0 {
			continue
		}
		read, q := amount(*quantile), quantileNames[i]
		if len(*s) > 0 && read.value < (*s)[len(*s)-1].Value {
			d.Problems.Add(read.line, "%s: must not be less than %s", q.name, previous)
		}
		*s, previous = append(*s, Quantile{q.share, read.value}), q.name
	}
}
