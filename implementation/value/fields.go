package value

import (
	"reflect"
	"strings"
	"sync"
)

// field is a struct field with a `salt:"name,omitempty"` tag. The option `rest` marks a *Map that holds the keys
// which no other field names.
type field struct {
	name      string
	key       any // name, boxed once
	path      []int
	omitEmpty bool
	rest      bool
}

var fieldCache sync.Map // reflect.Type to []field

// fieldsOf lists the tagged fields of a struct, those of untagged embedded structs included.
func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for i := range t.NumField() {
		f := t.Field(i)
		tag, tagged := f.Tag.Lookup("salt")
		if !tagged && f.Anonymous && f.Type.Kind() == reflect.Struct {
			for _, inner := range fieldsOf(f.Type) {
				inner.path = append([]int{i}, inner.path...)
				fields = append(fields, inner)
			}
		}
		if !tagged || tag == "-" || !f.IsExported() {
			continue
		}
		name, option, _ := strings.Cut(tag, ",")
		fields = append(fields, field{
			name: name, key: name, path: []int{i},
			omitEmpty: option == "omitempty", rest: option == "rest" && f.Type == mapType,
		})
	}
	fieldCache.Store(t, fields)
	return fields
}
