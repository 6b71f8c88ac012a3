package document

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
)

// Reference describes each kind in Markdown, with a table of its keys and of the keys below those.
func Reference[T Kind](kinds []T) string {
	var page strings.Builder
	for _, kind := range kinds {
		about, t := kind.About(), reflect.TypeOf(kind).Elem()
		form := about.Name
		if values := fieldsWith(t, "value"); len(values) > 0 {
			form += ": " + cmp.Or(values[0].Tag.Get("doc"), "VALUE")
		}
		fmt.Fprintf(&page, "### `%s`\n\n%s\n\n%s", form, about.Doc, Keys(t))
	}
	return page.String()
}

// Keys is a Markdown table of a struct's keys, or "" if it has none.
func Keys(t reflect.Type) string {
	rows := rowsOf(t, "")
	if rows == "" {
		return ""
	}
	return "| Key | Meaning |\n|---|---|\n" + rows + "\n"
}

func rowsOf(t reflect.Type, prefix string) (rows string) {
	for _, f := range fieldsOf(t) {
		if f.key == "" {
			continue
		}
		meaning := []string{f.Tag.Get("doc")}
		if words := f.words(); len(words) > 0 {
			meaning = append(meaning, "One of `"+strings.Join(words, "`, `")+"`.")
		}
		if standard, has := f.Tag.Lookup("default"); has {
			meaning = append(meaning, "Default `"+standard+"`.")
		}
		meaning = append(meaning, map[string]string{
			"required": "Required.", "choice": "One of the alternatives.", "beside": "It stands beside the kind's own key.",
		}[f.option])
		rows += fmt.Sprintf("| `%s%s` | %s |\n", prefix, f.key, strings.TrimSpace(strings.Join(meaning, " ")))
		inner := f.Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct {
			rows += rowsOf(inner, prefix+f.key+".")
		}
	}
	return rows
}
