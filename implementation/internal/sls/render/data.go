package render

import (
	"encoding/json"
	"errors"
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/value"
)

// DocumentCache remembers parsed YAML by its text. It pays on a master, where most pillar files come out the
// same for many minions. The zero value is ready, and it is safe for concurrent use.
type DocumentCache struct {
	parsed cache[string, any]
	// lately has the hashes of texts that were parsed and not kept.
	lately [1024]atomic.Uint64
}

var textSeed = maphash.MakeSeed()

// recurs reports whether a text came a short while ago. Those that are one minion's own would only fill the cache.
func (c *DocumentCache) recurs(text string) bool {
	hash := maphash.String(textSeed, text)
	return c.lately[hash%uint64(len(c.lately))].Swap(hash) == hash
}

func (r *Renderer) yaml(text string, src Source) (any, error) {
	clone := value.Clone
	if strings.Contains(text, "&") && strings.Contains(text, "*") { // it may have aliases, which the faster copy would part
		clone = pyval.DeepCopy[any]
	}
	if r.Documents != nil {
		if known, ok := r.Documents.parsed.get(text); ok {
			return clone(known), nil
		}
	}
	data, err := yamldoc.LoadShared([]byte(text), src.name())
	if bad, ok := errors.AsType[*yamldoc.Error](err); ok {
		return nil, &Error{Problem: bad.Problem, File: bad.File, Line: bad.Line, text: text}
	} else if err != nil {
		return nil, err
	}
	if !pyval.Truthy(data) {
		data = value.NewMap()
	}
	if r.Documents != nil && r.Documents.recurs(text) {
		r.Documents.parsed.put(text, clone(data), len(text))
	}
	return data, nil
}

func parseJSON(text string, src Source) (any, error) {
	body := text
	if strings.HasPrefix(text, "#!") {
		body = text[strings.IndexAny(text+"\n", "\r\n"):]
	}
	if strings.TrimSpace(body) == "" {
		return value.NewMap(), nil
	}
	data, err := value.ParseJSON([]byte(body))
	if err == nil {
		return pyval.MarkPlain(data), nil
	}
	end := len(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(body), new(any))); ok {
		end, err = len(text)-len(body)+int(syntax.Offset), syntax
	}
	line := 1 + strings.Count(text[:max(end-1, 0)], "\n")
	return nil, &Error{Problem: "Invalid JSON: " + err.Error(), File: src.name(), Line: line, text: text}
}
