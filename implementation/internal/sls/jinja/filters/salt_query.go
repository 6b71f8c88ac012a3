package filters

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/jmespath/go-jmespath"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/value"
)

// queryJSON is the filter json_query. The library knows only float64 and unordered maps, so whole numbers and the
// order of keys are put back into its answer.
func queryJSON(v any, c *call) any {
	q := query{originals: map[uintptr]any{}, floats: map[float64]bool{}}
	expression := c.Text("expr")
	data := q.plain(new(object.Exporter).Export(v))

	found, err := jmespath.Search(expression, data)
	if err != nil {
		object.Raise("json_query: %v", err)
	}
	q.expression = expression
	return object.FromSalt(q.restore(found), false)
}

type query struct {
	expression string
	originals  map[uintptr]any  // by the address of their plain copies
	floats     map[float64]bool // the numbers that were given as floats

}

func (q *query) plain(v any) any {
	switch v := v.(type) {
	case int64:
		return float64(v)
	case float64:
		q.floats[v] = true
	case []any:
		return mapped(v, q.plain)
	case *value.Map:
		m := make(map[string]any, v.Len())
		for key, item := range v.All() {
			m[pyval.Str(key)] = q.plain(item)
		}
		q.originals[reflect.ValueOf(m).Pointer()] = v
		return m
	}
	return v
}

func (q *query) restore(v any) any {
	switch v := v.(type) {
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1<<63 && !q.floats[v] {
			return int64(v)
		}
	case []any:
		return mapped(v, q.restore)
	case map[string]any:
		if original, ok := q.originals[reflect.ValueOf(v).Pointer()]; ok {
			return original
		}
		written := func(key string) int { return strings.Index(q.expression, key+":") }
		keys := slices.Sorted(maps.Keys(v))
		slices.SortStableFunc(keys, func(a, b string) int { return written(a) - written(b) })
		m := value.NewMap()
		for _, key := range keys {
			m.Set(key, q.restore(v[key]))
		}
		return m
	}
	return v
}
