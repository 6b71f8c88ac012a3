package yamldoc

import (
	"encoding/base64"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Layout is PyYAML's default_flow_style.
type Layout int

const (
	// Block puts every member on a line of its own (False).
	Block Layout = iota
	// Flow writes everything in brackets (True).
	Flow
	// FlowLeaves uses brackets for collections that hold only scalars (None).
	FlowLeaves
)

// LayoutFor reads a value of default_flow_style.
func LayoutFor(flowStyle any) Layout {
	if flowStyle == nil {
		return FlowLeaves
	} else if pyval.Truthy(flowStyle) {
		return Flow
	}
	return Block
}

// DumpOptions are the arguments of PyYAML's dump. The zero value gives block style, keys in their own order, and
// non-ASCII text as it is.
type DumpOptions struct {
	Layout Layout
	// SortKeys sorts the keys of each map, if they have an order. Salt does so for all but its ordered dicts.
	SortKeys bool
	// Indent is 2 unless it is set to 3 to 9. Width, where lines fold, is 80 unless set; negative means never.
	Indent, Width int
	// ASCII escapes every other character (allow_unicode=False).
	ASCII bool
	// ScalarStyle is default_style: one of ' " | > for every scalar, or 0.
	ScalarStyle byte
	// ExplicitStart and ExplicitEnd add the --- and ... lines.
	ExplicitStart, ExplicitEnd bool
	// Anchors writes a map or list that appears twice as &id001 and then *id001.
	Anchors bool
}

// Dump writes v as PyYAML does with libyaml. The text ends with a newline.
func Dump(v any, opts DumpOptions) string {
	if opts.Indent < 2 || opts.Indent > 9 {
		opts.Indent = 2
	}
	if opts.Width < 0 {
		opts.Width = math.MaxInt
	} else if opts.Width <= 2*opts.Indent {
		opts.Width = 80
	}
	e := emitter{DumpOptions: opts, indent: -1, afterSpace: true, inIndent: true}
	if opts.Anchors {
		e.anchors = map[any]*anchor{}
		e.findAnchors(v)
	}
	if opts.ExplicitStart {
		e.indicator("---", true, false, false)
	}
	e.node(v, asItem)
	e.newLine()
	if opts.ExplicitEnd || e.openEnded {
		e.write("...\n")
	}
	return e.out.String()
}

// position is where a node stands in its parent.
type position int

const (
	asItem position = iota
	asValue
	asKey // on one line, directly before its colon
)

type emitter struct {
	DumpOptions
	out        strings.Builder
	column     int
	indent     int
	flowDepth  int
	afterSpace bool // the last thing written separates tokens
	inIndent   bool // the line holds only indentation and list dashes so far
	openEnded  bool // the last scalar keeps its trailing blank lines
	anchors    map[any]*anchor
	named      int // how many anchors have a name
}

func (e *emitter) node(v any, at position) {
	if e.writeAnchor(v) {
		return
	}
	switch v := v.(type) {
	case []any:
		e.sequence(v, at)
	case *value.Map:
		e.mapping(v)
	case pyval.Verbatim:
		if v.Members == nil {
			e.scalar(v, at)
			return
		}
		e.indicator("!!"+v.Tag, true, false, false)
		e.node(v.Members, at)
	case nil, bool, int64, uint64, float64, string, []byte, time.Time, value.Constant:
		e.scalar(v, at)
	default:
		e.node(value.From(v), at)
	}
}

// nest indents one level and returns the function that undoes it.
func (e *emitter) nest(flow, flush bool) func() {
	outer := e.indent
	switch {
	case outer < 0 && flow:
		e.indent = e.Indent
	case outer < 0:
		e.indent = 0
	case !flush:
		e.indent += e.Indent
	}
	return func() { e.indent = outer }
}

func (e *emitter) usesFlow(members []any) bool {
	if e.flowDepth > 0 || len(members) == 0 || e.Layout == Flow {
		return true
	}
	return e.Layout == FlowLeaves && e.ScalarStyle == 0 && !slices.ContainsFunc(members, func(member any) bool {
		switch member.(type) {
		case []any, *value.Map, []byte:
			return true
		}
		return false
	})
}

// flow writes a bracketed collection, calling member for each index.
func (e *emitter) flow(brackets string, count int, member func(int)) {
	e.indicator(brackets[:1], true, true, false)
	undo := e.nest(true, false)
	e.flowDepth++
	for i := range count {
		if i > 0 {
			e.indicator(",", false, false, false)
		}
		if e.column > e.Width {
			e.newLine()
		}
		member(i)
	}
	e.flowDepth--
	undo()
	e.indicator(brackets[1:], false, false, false)
}

func (e *emitter) sequence(list []any, at position) {
	if e.usesFlow(list) {
		e.flow("[]", len(list), func(i int) { e.node(list[i], asItem) })
		return
	}
	defer e.nest(false, at == asValue && !e.inIndent)()
	for _, item := range list {
		e.newLine()
		e.indicator("-", true, false, true)
		e.node(item, asItem)
	}
}

func (e *emitter) keysOf(m *value.Map) []any {
	if e.SortKeys {
		if sorted, err := pyval.SortedKeys(m); err == nil {
			return sorted
		}
	}
	return m.Keys()
}

func (e *emitter) mapping(m *value.Map) {
	keys := e.keysOf(m)
	items := make([]any, len(keys))
	for i, key := range keys {
		items[i] = m.At(key)
	}
	if e.usesFlow(items) {
		e.flow("{}", len(keys), func(i int) { e.pair(keys[i], items[i]) })
		return
	}
	defer e.nest(false, false)()
	for i, key := range keys {
		e.newLine()
		e.pair(key, items[i])
	}
}

const maxSimpleKey = 128

func (e *emitter) pair(key, item any) {
	if text, _ := scalarText(key); len(text) <= maxSimpleKey && !strings.ContainsFunc(text, isBreak) {
		e.node(key, asKey)
		e.indicator(":", false, false, false)
	} else {
		block := e.flowDepth == 0
		e.indicator("?", true, false, block)
		e.node(key, asValue)
		if block || e.column > e.Width {
			e.newLine()
		}
		e.indicator(":", true, false, block)
	}
	e.node(item, asValue)
}

// ScalarText is the unquoted text that YAML has for a scalar: "null", "true", "1.0e+20".
func ScalarText(v any) string {
	text, _ := scalarText(v)
	return text
}

func scalarText(v any) (text, tag string) {
	switch v := v.(type) {
	case nil:
		return "null", "null"
	case bool:
		return strings.ToLower(pyval.Repr(v)), "bool"
	case int64, uint64:
		return pyval.Repr(v), "int"
	case float64:
		text = strings.NewReplacer("inf", ".inf", "nan", ".nan").Replace(pyval.FormatFloat(v))
		if !strings.Contains(text, ".") {
			text = strings.Replace(text, "e", ".0e", 1)
		}
		return text, "float"
	case pyval.Verbatim:
		return v.Text, v.Tag
	case time.Time:
		return pyval.Str(v), "timestamp"
	case []byte:
		var lines strings.Builder
		for chunk := range slices.Chunk(v, 57) {
			lines.WriteString(base64.StdEncoding.EncodeToString(chunk) + "\n")
		}
		return lines.String(), "binary"
	}
	return pyval.Str(v), "str"
}

func (e *emitter) write(text string) {
	e.out.WriteString(text)
	e.column += len(text)
}

func (e *emitter) writeRune(r rune) {
	e.out.WriteRune(r)
	e.column++
}

func (e *emitter) lineBreak(r rune) {
	e.out.WriteRune(r)
	e.column = 0
	e.inIndent = true
}

// newLine moves to the current indentation, on a fresh line unless this one is still blank up to there.
func (e *emitter) newLine() {
	indent := max(e.indent, 0)
	if !e.inIndent || e.column > indent || e.column == indent && !e.afterSpace {
		e.lineBreak('\n')
	}
	e.write(strings.Repeat(" ", indent-e.column))
	e.afterSpace, e.inIndent = true, true
}

func (e *emitter) indicator(text string, spaceBefore, separates, indents bool) {
	if spaceBefore && !e.afterSpace {
		e.write(" ")
	}
	e.write(text)
	e.afterSpace, e.inIndent = separates, e.inIndent && indents
}
