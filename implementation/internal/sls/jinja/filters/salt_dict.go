package filters

import (
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
)

func saltDictFilters() Table {
	return Table{
		"traverse":              traverse,
		"compare_dicts":         compareDicts,
		"set_dict_key_value":    changeAtPath(""),
		"update_dict_key_value": changeAtPath("update"),
		"append_dict_key_value": changeAtPath("append"),
		"extend_dict_key_value": changeAtPath("extend"),
		"json_encode_dict":      encodeTexts,
		"json_encode_list":      encodeTexts,
		"json_decode_dict":      encodeTexts,
		"json_decode_list":      encodeTexts,
		"mysql_to_dict":         tableToDict,
		"to_entries":            toEntries,
		"from_entries":          fromEntries,
	}
}

// traverse returns the part itself, not a copy, so it cannot go through pyval.Traverse.
func traverse(v any, c *call) any {
	path, fallback, delimiter := c.Arg("key"), c.ArgOr("default", nil), c.TextOr("delimiter", ":")
	if text, ok := object.AsText(path); ok {
		path = object.Strings(strings.Split(text, delimiter))
	}
	for _, step := range object.Items(ensureSequence(path, nil)) {
		var found bool
		if v, found = descend(v, step); !found {
			return fallback
		}
	}
	return v
}

func descend(v, step any) (any, bool) {
	object.Defined(v)
	text, isText := object.AsText(step)
	switch v := v.(type) {
	case *object.Dict:
		found, ok := v.Get(step)
		if key, isScalar := pyval.ScalarKey(text); !ok && isText && isScalar {
			return v.Get(key)
		}
		return found, ok
	case *object.List:
		if index, ok := object.ParseInt(text, 10); ok {
			step, isText = index, false
		}
		for _, member := range v.Items {
			if embedded, ok := member.(*object.Dict); ok && embedded.Has(step) {
				return embedded.Get(step)
			}
		}
	}
	if isText {
		return nil, false
	}
	found := object.Item(v, step)
	return found, !object.IsUndefined(found)
}

func compareDicts(v any, c *call) any {
	before, after, changes := object.DictOf(v), object.DictOf(c.Arg("new")), &object.Dict{}
	for key, now := range after.All() {
		if was, ok := before.Get(key); !ok {
			changes.Set(key, object.NewDict("old", "", "new", now))
		} else if !object.Equal(was, now) {
			changes.Set(key, object.NewDict("old", was, "new", now))
		}
	}
	for key, was := range before.All() {
		if !after.Has(key) {
			changes.Set(key, object.NewDict("new", "", "old", was))
		}
	}
	return changes
}

// changeAtPath makes a filter that calls a method on the value at a path, or with no method sets it.
// What is missing on the way is created.
func changeAtPath(method string) object.Filter {
	return func(v any, c *call) any {
		keys, item, delimiter, ordered := c.Text("keys"), c.Arg("value"), c.TextOr("delimiter", ":"), c.Flag("ordered_dict")
		parent, path := object.DictOf(v), strings.Split(keys, delimiter)
		if len(path) == 0 {
			object.Raise("empty separator")
		}
		for _, key := range path[:len(path)-1] {
			child, _ := parent.Get(key)
			if object.TypeName(child) != "dict" {
				child = &object.Dict{Ordered: ordered}
				parent.Set(key, child)
			}
			parent = object.DictOf(child)
		}
		key := path[len(path)-1]
		current, _ := parent.Get(key)
		switch {
		case method == "":
			parent.Set(key, item)
			return v
		case current == nil && method == "update":
			current = &object.Dict{Ordered: ordered}
		case current == nil:
			current = object.NewList(nil)
		}
		bound, ok := object.OwnAttr(current, method)
		if !ok {
			object.Raise("The last key contains a %s, which cannot %s.", object.TypeName(current), method)
		}
		parent.Set(key, current)
		c.With(method, item).Invoke(bound)
		return v
	}
}

// encodeTexts turns every string in v into bytes.
func encodeTexts(v any, _ *call) any {
	var encode func(v any) any
	encode = func(v any) any {
		switch v := v.(type) {
		case string:
			return object.Bytes(v)
		case *object.List:
			return object.NewList(mapped(v.Items, encode))
		case *object.Dict:
			encoded := &object.Dict{}
			for key, item := range v.All() {
				encoded.Set(encode(key), encode(item))
			}
			return encoded
		}
		return v
	}
	return encode(object.FromSalt(new(object.Exporter).Export(v), false)) // The round trip refuses cycles.
}

// tableToDict reads the lines of a table that the mysql client printed.
func tableToDict(v any, c *call) any {
	key, rows := c.Arg("key"), &object.Dict{}
	var header []string
	for _, line := range object.Texts(v) {
		cells := strings.Split(line, "|")
		if len(cells) < 3 || strings.HasPrefix(line, "+") {
			continue
		}
		cells = cells[1 : len(cells)-1]
		if header == nil {
			header = cells
			continue
		}
		row := &object.Dict{}
		for i, cell := range cells[:min(len(cells), len(header))] {
			row.Set(strings.TrimSpace(header[i]), toNumber(strings.TrimSpace(cell), nil))
		}
		rows.Set(object.Item(row, key), row)
	}
	return rows
}

func toEntries(v any, _ *call) any {
	entries := object.NewList(nil)
	for i, item := range object.Items(v) {
		if dict, ok := v.(*object.Dict); ok {
			entries.Append(object.NewDict("key", item, "value", object.Item(dict, item)))
		} else {
			entries.Append(object.NewDict("key", int64(i), "value", item))
		}
	}
	return entries
}

func fromEntries(v any, _ *call) any {
	result := &object.Dict{}
	for _, entry := range object.Items(v) {
		fields := &object.Dict{}
		for name, item := range object.DictOf(entry).All() {
			fields.Set(strings.ToLower(object.Str(name)), item)
		}
		item, _ := fields.Get("value")
		if key, ok := fields.Get("key"); ok {
			result.Set(key, item)
		} else if name, ok := fields.Get("name"); ok {
			result.Set(name, item)
		}
	}
	return result
}
