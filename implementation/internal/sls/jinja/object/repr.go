package object

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
)

// Str is str(v).
func Str(v any) string {
	switch v := v.(type) {
	case string:
		return v
	case Markup:
		return string(v)
	case time.Time:
		return pyval.Str(v)
	case *Undefined:
		v.failIfStrict()
		return ""
	}
	return Repr(v)
}

// Repr is repr(v).
func Repr(v any) string {
	var p printer
	p.print(v)
	return p.String()
}

// ForYAML is what {{ v }} writes in Salt, which quotes the text in a dict for YAML where repr would lose its line breaks.
func ForYAML(v any) string {
	switch plain(v).(type) {
	case *Dict, *List, Tuple:
		p := printer{forYAML: true}
		p.print(v)
		return p.String()
	}
	return Str(v)
}

type printer struct {
	strings.Builder
	forYAML bool
	open    []any // the lists and dicts being printed
}

func (p *printer) print(v any) {
	CheckText(p.Len())
	switch v := plain(v).(type) {
	case *List:
		p.members(v, "[", v.Items, "]")
	case Tuple:
		if len(v) == 1 {
			p.members(nil, "(", v, ",)")
		} else {
			p.members(nil, "(", v, ")")
		}
	case *Dict:
		p.members(v, "{", v.Pairs(), "}")
	case *Set:
		if Len(v) == 0 {
			p.WriteString("set()")
		} else {
			p.members(nil, "{", Items(v), "}")
		}
	case *View:
		p.members(nil, TypeName(v)+"([", v.items(), "])")
	default:
		p.WriteString(atomRepr(v))
	}
}

func (p *printer) members(owner any, before string, items []any, after string) {
	p.WriteString(before)
	defer p.WriteString(after)
	if owner != nil && slices.Contains(p.open, owner) {
		p.WriteString("...")
		return
	}
	p.open = append(p.open, owner)
	checkDepth(len(p.open))
	_, isDict := owner.(*Dict)
	for i, item := range items {
		if i > 0 {
			p.WriteString(", ")
		}
		if isDict {
			p.print(item.(Tuple)[0])
			p.WriteString(": ")
			item = item.(Tuple)[1]
		}
		if text, _ := item.(string); isDict && p.forYAML && strings.ContainsAny(text, "\n\r\t") {
			p.WriteString(yamldoc.DoubleQuotedUnicode(text))
		} else {
			p.print(item)
		}
	}
	p.open = p.open[:len(p.open)-1]
}

func atomRepr(v any) string {
	switch v := v.(type) {
	case *big.Int:
		return v.String()
	case time.Time:
		return pyval.Repr(v)
	case Range:
		if v.Step == 1 {
			return fmt.Sprintf("range(%d, %d)", v.Start, v.Stop)
		}
		return fmt.Sprintf("range(%d, %d, %d)", v.Start, v.Stop, v.Step)
	case *Undefined:
		return "Undefined"
	case fmt.Stringer:
		return v.String()
	case *Iterator, Object:
		return "<" + TypeName(v) + " object>"
	}
	return pyval.Repr(rawBytes(v))
}
