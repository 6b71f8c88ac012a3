package filters

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/jmespath-community/go-jmespath/pkg/functions"
	"github.com/jmespath-community/go-jmespath/pkg/interpreter"
	"github.com/jmespath-community/go-jmespath/pkg/parsing"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/value"
)

// queryJSON is the filter json_query. The library knows only float64 and unordered maps, so whole numbers and the
// order of keys are put back into its answer.
func queryJSON(v any, c *call) any {
	q := query{expression: c.Text("expr"), originals: map[uintptr]*value.Map{}, floats: map[float64]bool{}}
	data := q.plain(new(object.Exporter).Export(v))
	tree, err := parsing.NewParser().Parse(q.expression)
	var found any
	if err == nil {
		projectInOrder(&tree)
		found, err = interpreter.NewInterpreter(data, interpreter.NewFunctionCaller(q.functions()...), nil).Execute(tree, data)
	}
	if err != nil {
		object.Raise("json_query: %v", err)
	}
	return object.FromSalt(q.restore(found), false)
}

type query struct {
	expression string
	originals  map[uintptr]*value.Map // by the address of their plain copies
	floats     map[float64]bool       // the numbers that were given as floats
}

// projectInOrder sends each * through a function of ours, since the library walks a mapping in random order.
func projectInOrder(node *parsing.ASTNode) {
	for i := range node.Children {
		projectInOrder(&node.Children[i])
	}
	if node.NodeType == parsing.ASTValueProjection {
		node.NodeType = parsing.ASTProjection
		node.Children[0] = parsing.ASTNode{NodeType: parsing.ASTFunctionExpression, Value: "*", Children: []parsing.ASTNode{node.Children[0]}}
	}
}

// functions are the library's, with those that walk a mapping replaced.
func (q *query) functions() []functions.FunctionEntry {
	walk := func(name string, takes functions.JpType, pick func(m map[string]any, key string) any) functions.FunctionEntry {
		return functions.FunctionEntry{Name: name, Arguments: []functions.ArgSpec{{Types: []functions.JpType{takes}}}, Handler: func(args []any) (any, error) {
			m, isMapping := args[0].(map[string]any)
			if !isMapping {
				return nil, nil
			}
			picked := []any{}
			for _, key := range q.keys(m) {
				picked = append(picked, pick(m, key))
			}
			return picked, nil
		}}
	}
	item := func(m map[string]any, key string) any { return m[key] }
	return append(functions.GetDefaultFunctions(), walk("*", functions.JpAny, item), walk("values", functions.JpObject, item),
		walk("keys", functions.JpObject, func(_ map[string]any, key string) any { return key }))
}

// keys are in the order of the data or, in a mapping that the query made, in that of the expression.
func (q *query) keys(m map[string]any) (keys []string) {
	if original, ok := q.originals[reflect.ValueOf(m).Pointer()]; ok {
		for key := range original.All() {
			keys = append(keys, pyval.Str(key))
		}
		return keys
	}
	written := func(key string) int { return strings.Index(q.expression, key+":") }
	keys = slices.Sorted(maps.Keys(m))
	slices.SortStableFunc(keys, func(a, b string) int { return written(a) - written(b) })
	return keys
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
		m := value.NewMap()
		for _, key := range q.keys(v) {
			m.Set(key, q.restore(v[key]))
		}
		return m
	}
	return v
}
