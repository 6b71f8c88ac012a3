package serializer

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/BurntSushi/toml"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// writeTOML lays a document out as Python's toml package does, so that a file that Salt wrote is left alone:
// a table's values, then its arrays of tables, and deeper tables level by level.
func writeTOML(v any) (string, error) {
	root, ok := v.(*value.Map)
	if !ok {
		return "", fmt.Errorf("toml can only serialize dictionaries, not a %s", pyval.TypeName(v))
	}
	text, level, err := tomlTable{content: root}.body()
	for len(level) > 0 && err == nil {
		var deeper []tomlTable
		for _, table := range level {
			body, below, failed := table.body()
			if deeper, err = append(deeper, below...), cmp.Or(err, failed); body == "" && len(below) > 0 {
				continue
			}
			if text != "" && !strings.HasSuffix(text, "\n\n") {
				text += "\n"
			}
			text += "[" + table.path + "]\n" + body
		}
		level = deeper
	}
	return text, err
}

type tomlTable struct {
	path    string
	content *value.Map
}

// body writes what follows the table's heading, and returns the tables in it.
func (t tomlTable) body() (text string, tables []tomlTable, err error) {
	var values, arrays strings.Builder
	for key, item := range t.content.All() {
		name := tomlKey(key)
		path := strings.TrimPrefix(t.path+"."+name, ".")
		list, _ := item.([]any)
		if content, ok := item.(*value.Map); ok {
			tables = append(tables, tomlTable{path, content})
		} else if slices.ContainsFunc(list, func(member any) bool { return pyval.TypeName(member) == "dict" }) {
			for _, member := range list {
				element, err := tomlElement(path, member)
				if err != nil {
					return "", nil, err
				}
				arrays.WriteString(element)
			}
		} else if item != nil {
			values.WriteString(name + " = " + tomlValue(item) + "\n")
		}
	}
	return values.String() + arrays.String(), tables, nil
}

// tomlElement writes one member of an array of tables.
func tomlElement(path string, member any) (string, error) {
	content, ok := member.(*value.Map)
	if !ok {
		return "", fmt.Errorf("the list %s mixes dictionaries with other values", path)
	}
	body, queue, err := tomlTable{path, content}.body()
	text := "[[" + path + "]]\n" + body + "\n"
	if strings.HasPrefix(body, "[") {
		text = "[[" + path + "]]\n\n" + body
	}
	for ; len(queue) > 0 && err == nil; queue = queue[1:] {
		var below []tomlTable
		if body, below, err = queue[0].body(); body != "" {
			text += "[" + queue[0].path + "]\n" + body
		}
		queue = append(queue, below...)
	}
	return text, err
}

func tomlKey(key any) string {
	name := pyval.Str(key)
	if name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") == "" {
		return name
	}
	return tomlValue(name)
}

func tomlValue(v any) string {
	var text strings.Builder
	switch v := v.(type) {
	case bool:
		return strconv.FormatBool(v)
	case int64, uint64:
		return pyval.Str(v)
	case float64:
		return strings.NewReplacer("e+0", "e+", "e-0", "e-").Replace(pyval.FormatFloat(v))
	case time.Time:
		return pyval.ISOTime(v)
	case pyval.Verbatim:
		return v.Text
	case []any:
		for _, item := range v {
			text.WriteString(" " + tomlValue(item) + ",")
		}
		return "[" + text.String() + "]"
	case *value.Map:
		for key, item := range v.All() {
			text.WriteString(", " + tomlKey(key) + " = " + tomlValue(item))
		}
		return "{" + strings.TrimPrefix(text.String(), ",") + " }"
	}
	for _, r := range pyval.Str(v) {
		if at := strings.IndexRune("\"\\\n\r\t", r); at >= 0 {
			text.WriteString(`\` + `"\nrt`[at:at+1])
		} else if !unicode.IsPrint(r) && r <= 0xffff {
			fmt.Fprintf(&text, `\u%04x`, r)
		} else {
			text.WriteRune(r)
		}
	}
	return `"` + text.String() + `"`
}

func readTOML(data []byte) (any, error) {
	var document map[string]any
	meta, err := toml.Decode(string(data), &document)
	if err != nil {
		return nil, err
	}
	rank := map[string]int{}
	for _, key := range meta.Keys() {
		for n := range key {
			if prefix := key[:n+1].String(); rank[prefix] == 0 {
				rank[prefix] = len(rank) + 1
			}
		}
	}
	return inWrittenOrder(document, nil, rank), nil
}

func inWrittenOrder(v any, path toml.Key, rank map[string]int) any {
	switch v := v.(type) {
	case map[string]any:
		below := func(key string) toml.Key { return append(slices.Clip(path), key) }
		m := value.NewMap()
		for _, key := range slices.SortedFunc(maps.Keys(v), func(a, b string) int { return rank[below(a).String()] - rank[below(b).String()] }) {
			m.Set(key, inWrittenOrder(v[key], below(key), rank))
		}
		return m
	case []map[string]any, []any:
		list := []any{}
		for _, item := range reflect.ValueOf(v).Seq2() {
			list = append(list, inWrittenOrder(item.Interface(), path, rank))
		}
		return list
	case time.Time: // as text again, so that a date stays a date and an offset is kept
		layout := map[string]string{"date-local": time.DateOnly, "time-local": "15:04:05.999999", "datetime-local": "2006-01-02T15:04:05.999999"}
		return pyval.Verbatim{Tag: "timestamp", Text: v.Format(cmp.Or(layout[v.Location().String()], time.RFC3339Nano))}
	}
	return v
}
