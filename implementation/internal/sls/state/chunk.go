package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// lastOrder is how far after the highest numbered state "order: last" runs.
const lastOrder = 1000000

// Chunk is one call of one state function: Salt's low data.
type Chunk struct {
	ID, Name         string
	Module, Function string
	SLS, Env         string
	// Low holds all of the above and every argument, as state.show_lowstate prints it.
	Low *value.Map
	// high is what it was compiled from, or nil.
	high *High
}

// NewChunk reads low data, which must have the keys state, fun and name.
func NewChunk(low *value.Map) *Chunk {
	name := pyval.Str(low.At("name"))
	return &Chunk{
		ID: cmp.Or(textAt(low, keyID), name), Name: name,
		Module: textAt(low, "state"), Function: textAt(low, "fun"),
		SLS: textAt(low, keySLS), Env: textAt(low, keyEnv), Low: low,
	}
}

// Tag is the key of the chunk's result.
func (c *Chunk) Tag() string {
	return strings.Join([]string{c.Module, c.ID, c.Name, c.Function}, "_|-")
}

// FullName is the state function's name with its module.
func (c *Chunk) FullName() string { return c.Module + "." + c.Function }

// redirect returns a copy that calls a hook such as mod_watch on the chunk's behalf.
func (c *Chunk) redirect(hook, idPrefix string) *Chunk {
	low := c.Low.Clone()
	low.Set("sfun", c.Function)
	low.Set("fun", hook)
	low.Set(keyID, idPrefix+c.ID)
	return NewChunk(low)
}

// Compile resolves extend, exclude and the requisites that change other states, leaving out
// the disabled kinds, and returns the chunks in order. It consumes h. The error is an [Errors].
func (h *High) Compile(disabledRequisites ...string) ([]*Chunk, error) {
	if errs := append(h.applyExtends(), h.verify()...); len(errs) > 0 {
		return nil, errs
	}
	if errs := h.applyReversed(disabledRequisites); len(errs) > 0 {
		return nil, errs
	}
	h.applyExcludes()
	return h.Chunks(), nil
}

// Chunks expands verified high data as it stands, and sorts it by order.
func (h *High) Chunks() []*Chunk {
	var pending []ordered
	for id, body := range h.declarations() {
		for module, args := range modules(body) {
			pending = append(pending, expandNames(id, module, body, args)...)
		}
	}
	for _, chunk := range pending {
		chunk.high = h
	}
	return sortChunks(pending)
}

// ordered is a chunk on its way to being sorted.
type ordered struct {
	*Chunk
	position int // in its names list, from 1
	order    float64
}

func expandNames(id any, module string, body *value.Map, args []any) []ordered {
	module, function, _ := strings.Cut(module, ".")
	low := value.NewMap("state", module, "name", id)
	for _, key := range []string{keySLS, keyEnv} {
		if val, ok := body.Get(key); ok {
			low.Set(key, val)
		}
	}
	low.Set(keyID, id)
	var names []any
	for _, arg := range args {
		switch arg := arg.(type) {
		case string:
			function = arg
		case *value.Map:
			for key, val := range arg.All() {
				if _, isText := val.(string); key == "names" {
					names = append(names, asList(val)...)
				} else if key != "state" && (key != "name" || isText) {
					low.Set(key, val)
				}
			}
		}
	}
	if function == "" {
		return nil
	}
	if len(names) == 0 {
		low.Set("fun", function)
		return []ordered{{Chunk: NewChunk(low)}}
	}
	var chunks []ordered
	seen := map[string]bool{}
	for _, entry := range names {
		if key := pyval.Repr(entry); !seen[key] {
			seen[key] = true
			chunks = append(chunks, ordered{Chunk: namedChunk(low, function, entry), position: len(chunks) + 1})
		}
	}
	return chunks
}

// namedChunk makes the chunk of one names entry, which may bring arguments of its own.
func namedChunk(shared *value.Map, function string, entry any) *Chunk {
	low := pyval.CloneTo(shared, 1).(*value.Map)
	low.Set("name", entry)
	if name, overrides, ok := firstEntry(entry); ok {
		low.Set("name", name)
		for _, override := range asList(overrides) {
			if pairs, ok := override.(*value.Map); ok {
				for key, val := range pairs.All() {
					low.Set(key, val)
				}
			}
		}
	}
	low.Set("fun", function)
	return NewChunk(low)
}

func sortChunks(pending []ordered) []*Chunk {
	unordered := int64(1)
	for _, chunk := range pending {
		if order, ok := chunk.Low.At("order").(int64); ok && order >= unordered {
			unordered = order + 100
		}
	}
	for i := range pending {
		pending[i].settle(unordered)
	}
	slices.SortStableFunc(pending, func(a, b ordered) int {
		if a.order != b.order {
			return cmp.Compare(a.order, b.order)
		}
		return strings.Compare(a.Module+a.Name+a.Function, b.Module+b.Name+b.Function)
	})
	chunks := make([]*Chunk, len(pending))
	for i, chunk := range pending {
		chunks[i] = chunk.Chunk
	}
	return chunks
}

// settle turns first, last, a negative order or none into a number.
func (o *ordered) settle(unordered int64) {
	whole := o.position == 0
	o.order = float64(unordered)
	switch order := o.Low.At("order").(type) {
	case int64:
		o.order = float64(order)
	case float64:
		o.order, whole = order, false
	case string:
		switch order {
		case "first":
			o.order = 0
		case "last":
			o.order += lastOrder
		}
	}
	o.order += float64(o.position) / 10000
	if o.order < 0 {
		o.order += float64(unordered + lastOrder)
	}
	if whole {
		o.Low.Set("order", int64(o.order))
	} else {
		o.Low.Set("order", o.order)
	}
}
