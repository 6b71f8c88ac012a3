// Package yamldoc reads and writes YAML as Salt does: PyYAML's YAML 1.1, except that a leading zero does not make a
// number octal, dates stay text, and a repeated key is an error.
package yamldoc

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// MaxAliasedValues is how many values the aliases of one document may copy.
	MaxAliasedValues = 1_000_000
	// MaxAliasedBytes is how much text they may copy.
	MaxAliasedBytes = 64 << 20
	// MaxDepth is how deeply a document may nest.
	MaxDepth = 200
)

// Load reads one YAML document into a Salt value; an empty one is nil. Aliases become copies, so no part of the
// result is shared. Errors are of type *Error, and filename is only used in them.
func Load(data []byte, filename string) (any, error) {
	return load(data, builder{filename: filename, maxValues: MaxAliasedValues, maxBytes: MaxAliasedBytes})
}

// LoadShared is Load in which an alias is the very map or list of its anchor, as in Python.
func LoadShared(data []byte, filename string) (any, error) {
	return load(data, builder{filename: filename, maxValues: MaxAliasedValues, maxBytes: MaxAliasedBytes, anchored: map[*yaml.Node]any{}})
}

// LoadLastWins is Load in which a repeated key is no error.
func LoadLastWins(data []byte, filename string) (any, error) {
	return load(data, builder{filename: filename, maxValues: MaxAliasedValues, maxBytes: MaxAliasedBytes, lastWins: true})
}

// LoadInProportion is Load for text from the network, whose aliases may copy only four values and sixteen bytes
// for each byte of its own.
func LoadInProportion(data []byte, filename string) (any, error) {
	return load(data, builder{
		filename: filename, maxValues: min(4*len(data), MaxAliasedValues), maxBytes: min(16*len(data), MaxAliasedBytes),
	})
}

func load(data []byte, b builder) (any, error) {
	root, err := parse(data)
	if err != nil {
		return nil, syntaxError(data, b.filename, err)
	}
	if root == nil {
		return nil, nil
	}
	return b.build(root, 0)
}

type builder struct {
	filename      string
	expanding     []*yaml.Node // the aliases being copied, outermost first
	values, bytes int          // copied through aliases so far

	maxValues, maxBytes int
	// foreign is set for LoadForeign, and lastWins for LoadLastWins.
	foreign, lastWins bool
	// anchored is set for LoadShared. Aliases are still walked, so that what a reader would expand stays bounded.
	anchored map[*yaml.Node]any
}

func (b *builder) fail(n *yaml.Node, format string, args ...any) error {
	return &Error{File: b.filename, Line: n.Line, Problem: fmt.Sprintf(format, args...)}
}

func (b *builder) build(n *yaml.Node, depth int) (any, error) {
	v, err := b.construct(n, depth)
	if b.anchored == nil || n.Anchor == "" || err != nil {
		return v, err
	}
	if first, ok := b.anchored[n]; ok {
		return first, nil
	}
	b.anchored[n] = v
	return v, nil
}

func (b *builder) construct(n *yaml.Node, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, b.fail(n, "nested more deeply than the limit of %d levels", MaxDepth)
	}
	if len(b.expanding) > 0 {
		b.values++
		b.bytes += len(n.Value)
		if b.values > b.maxValues || b.bytes > b.maxBytes {
			return nil, b.fail(b.expanding[0], "aliases expand past the limit of %d values or %d bytes", b.maxValues, b.maxBytes)
		}
	}
	tag := ""
	if n.Style&yaml.TaggedStyle != 0 {
		tag = n.Tag
	}
	if b.foreign {
		if v, differs, err := b.foreignNode(n, tag, depth); differs {
			return v, err
		}
	}
	switch {
	case n.Kind == yaml.AliasNode:
		return b.alias(n, depth)
	case n.Kind == yaml.ScalarNode:
		return b.scalar(n, tag)
	case n.Kind == yaml.SequenceNode && slices.Contains([]string{"", "!!seq", "!!omap", "!!pairs"}, tag):
		return b.sequence(n, depth)
	case n.Kind == yaml.MappingNode && slices.Contains([]string{"", "!!map", "!!omap"}, tag):
		return b.mapping(n, depth)
	case n.Kind == yaml.MappingNode && tag == "!!set":
		members, err := b.mapping(n, depth)
		if err != nil {
			return nil, err
		}
		return append([]any{}, members.Keys()...), nil
	}
	return nil, b.unknownTag(n)
}

func (b *builder) unknownTag(n *yaml.Node) error {
	return b.fail(n, "could not determine a constructor for the tag '%s'",
		strings.Replace(n.Tag, "!!", "tag:yaml.org,2002:", 1))
}

func (b *builder) alias(n *yaml.Node, depth int) (any, error) {
	if slices.Contains(b.expanding, n) {
		return nil, b.fail(n, "anchor '%s' contains an alias of itself", n.Value)
	}
	b.expanding = append(b.expanding, n)
	v, err := b.build(n.Alias, depth)
	b.expanding = b.expanding[:len(b.expanding)-1]
	return v, err
}

func (b *builder) scalar(n *yaml.Node, tag string) (any, error) {
	var v any
	ok := false
	switch tag {
	case "":
		if n.Style != 0 {
			return n.Value, nil
		}
		return Scalar(n.Value), nil
	case "!!str", "!!python/unicode", "!!timestamp":
		return n.Value, nil
	case "!!null":
		return nil, nil
	case "!!bool":
		v, ok = Scalar(strings.ToLower(n.Value)).(bool)
	case "!!int":
		v, ok = parseInt(strings.TrimSpace(n.Value))
	case "!!float":
		v, ok = parseFloat(strings.TrimSpace(n.Value))
	case "!!binary":
		raw, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(n.Value), ""), "="))
		v, ok = raw, err == nil
	default:
		return nil, b.unknownTag(n)
	}
	if !ok {
		return nil, b.fail(n, "the value is not a valid %s", tag)
	}
	return v, nil
}

func (b *builder) sequence(n *yaml.Node, depth int) (any, error) {
	list := pyval.NewList(len(n.Content))
	for i, child := range n.Content {
		var err error
		if list[i], err = b.build(child, depth+1); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (b *builder) mapping(n *yaml.Node, depth int) (*value.Map, error) {
	own := value.NewMap()
	var inherited []any
	for pair := range slices.Chunk(n.Content, 2) {
		key, err := b.build(pair[0], depth+1)
		if err != nil {
			return nil, err
		}
		item, err := b.build(pair[1], depth+1)
		if err != nil {
			return nil, err
		}
		switch key.(type) {
		case *value.Map, []any:
			return nil, b.fail(pair[0], "found unacceptable key: a mapping or list cannot be a key (possible double curly-brace)")
		}
		switch list, isList := item.([]any); {
		case pair[0].Tag == "!!merge" && isList:
			slices.Reverse(list) // The first of the list wins, so it is applied last.
			inherited = append(inherited, list...)
		case pair[0].Tag == "!!merge":
			inherited = append(inherited, item)
		case own.Has(key) && !b.lastWins:
			return nil, b.fail(pair[0], "found conflicting ID '%s'", pyval.Str(key))
		default:
			own.Set(key, item)
		}
	}
	if inherited == nil {
		return own, nil
	}
	return b.inherit(n, own, inherited)
}

// inherit applies merge keys (<<). Inherited keys come first, and the mapping's own keys win.
func (b *builder) inherit(n *yaml.Node, own *value.Map, sources []any) (*value.Map, error) {
	merged := value.NewMap()
	for _, source := range sources {
		parent, ok := source.(*value.Map)
		if !ok {
			return nil, b.fail(n, "expected a mapping or list of mappings for merging, but found %s", pyval.TypeName(source))
		}
		for key, item := range parent.All() {
			if !own.Has(key) {
				merged.Set(key, item)
			}
		}
	}
	for key, item := range own.All() {
		merged.Set(key, item)
	}
	return merged, nil
}
