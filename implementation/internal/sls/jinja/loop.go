package jinja

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
)

func (f frame) loop(s *syntax.For, items any, depth int) flow {
	l := &loop{frame: f, node: s, depth: depth, source: reader(items), index: -1}
	completed := false
	for l.advance() {
		f.Step()
		turn := f.inner()
		turn.scope.variables = append(make([]variable, 0, 3), variable{name: "loop", value: l})
		turn.assign(s.Target, l.current)
		jump := turn.execAll(s.Body)
		if jump == breakLoop {
			break
		}
		completed = completed || jump == proceed
	}
	// As in Jinja, else runs unless some turn reached the end of the body.
	if completed {
		return proceed
	}
	return f.inner().execAll(s.Else)
}

// reader yields items one by one. As in Python, it sees what is appended to a list on the way.
func reader(items any) func() (any, bool) {
	switch items := items.(type) {
	case *object.Iterator:
		return items.Next
	case *object.List:
		next := 0
		return func() (any, bool) {
			if next >= len(items.Items) {
				return nil, false
			}
			next++
			return items.Items[next-1], true
		}
	}
	return object.NewIterator(object.Items(items)).Next
}

// loop is the variable of that name. It reads ahead only when asked about what is to come, because a loop's
// condition may depend on what its body has done.
type loop struct {
	frame             frame
	node              *syntax.For
	source            func() (any, bool)
	ahead             []any
	previous, current any
	index, depth      int
	lastChange        any
}

func (l *loop) readAhead() bool {
	for {
		item, ok := l.source()
		if !ok {
			return false
		}
		if l.node.Filter != nil {
			trial := l.frame.inner()
			trial.Step()
			trial.assign(l.node.Target, item)
			if !object.Truth(trial.evalFor(l.node, l.node.Filter)) {
				continue
			}
		}
		l.ahead = append(l.ahead, item)
		return true
	}
}

func (l *loop) hasNext() bool { return len(l.ahead) > 0 || l.readAhead() }

func (l *loop) advance() bool {
	if !l.hasNext() {
		return false
	}
	l.previous, l.current, l.index = l.current, l.ahead[0], l.index+1
	if len(l.ahead) == 1 {
		l.ahead = l.ahead[:0]
	} else {
		l.ahead = l.ahead[1:]
	}
	return true
}

func (l *loop) remaining() int {
	for l.readAhead() {
	}
	return len(l.ahead)
}

func (l *loop) TypeName() string { return "LoopContext" }

func (l *loop) String() string {
	return fmt.Sprintf("<LoopContext %d/%d>", l.index+1, l.index+1+l.remaining())
}

func (l *loop) Attr(name string) (any, bool) {
	switch name {
	case "index":
		return int64(l.index + 1), true
	case "index0":
		return int64(l.index), true
	case "revindex":
		return int64(l.remaining() + 1), true
	case "revindex0":
		return int64(l.remaining()), true
	case "length":
		return int64(l.index + 1 + l.remaining()), true
	case "depth":
		return int64(l.depth + 1), true
	case "depth0":
		return int64(l.depth), true
	case "first":
		return l.index == 0, true
	case "last":
		return !l.hasNext(), true
	case "previtem":
		if l.index == 0 {
			return l.frame.undefined("there is no previous item"), true
		}
		return l.previous, true
	case "nextitem":
		if !l.hasNext() {
			return l.frame.undefined("there is no next item"), true
		}
		return l.ahead[0], true
	case "cycle":
		return &object.Func{Name: name, Run: l.cycle}, true
	case "changed":
		return &object.Func{Name: name, Run: l.changed}, true
	}
	return nil, false
}

func (l *loop) cycle(c *object.Call) any {
	choices := c.Varargs()
	if len(choices) == 0 {
		object.Raise("no items for cycling given")
	}
	return choices[l.index%len(choices)]
}

func (l *loop) changed(c *object.Call) any {
	before := l.lastChange
	l.lastChange = object.Tuple(c.Varargs())
	return !object.Equal(before, l.lastChange)
}

// Call runs a recursive loop again on other items.
func (l *loop) Call(c *object.Call) any {
	if !l.node.Recursive {
		object.Raise("The loop must have the 'recursive' marker to be called recursively.")
	}
	f := l.frame
	f.enter("loop")
	defer f.leave()
	f.out = &strings.Builder{}
	f.loop(l.node, c.Arg("iterable"), l.depth+1)
	return f.output()
}
