package yamldoc

import (
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// An anchor stands for one map or list. It has a name only if that appears more than once.
type anchor struct {
	name    string
	written bool
}

func identityOf(v any) (any, bool) {
	switch v := v.(type) {
	case *value.Map:
		return v, v != nil
	case []any:
		return pyval.IdentityOf(v)
	}
	return nil, false
}

// findAnchors numbers them as PyYAML does: in the order in which they appear for the second time.
func (e *emitter) findAnchors(v any) {
	identity, ok := identityOf(v)
	if !ok {
		return
	}
	if seen := e.anchors[identity]; seen != nil {
		if seen.name == "" {
			e.named++
			seen.name = fmt.Sprintf("id%03d", e.named)
		}
		return
	}
	e.anchors[identity] = &anchor{}
	switch v := v.(type) {
	case *value.Map:
		for _, key := range e.keysOf(v) {
			e.findAnchors(v.At(key))
		}
	case []any:
		for _, item := range v {
			e.findAnchors(item)
		}
	}
}

// writeAnchor writes v's anchor or alias, if it has one, and reports whether that was all of v.
func (e *emitter) writeAnchor(v any) (isAlias bool) {
	if e.named == 0 {
		return false
	}
	identity, _ := identityOf(v)
	a := e.anchors[identity]
	if a == nil || a.name == "" {
		return false
	}
	isAlias, a.written = a.written, true
	e.indicator(map[bool]string{false: "&", true: "*"}[isAlias]+a.name, true, false, false)
	return isAlias
}
