package state

import (
	"fmt"
	"iter"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Keys that the compiler adds to high and low data.
const (
	keySLS     = "__sls__"
	keyEnv     = "__env__"
	keyID      = "__id__"
	keyExtend  = "__extend__"
	keyExclude = "__exclude__"
)

// High is rendered state data: ID, then state module, then a list holding the function's
// name and one-key mappings of arguments.
type High struct {
	Data *value.Map
	// files holds the source of each "env:sls", so that errors can point at a line.
	files map[string]File
}

// NewHigh wraps high data that did not come from SLS files.
func NewHigh(data *value.Map) *High {
	return &High{Data: data, files: map[string]File{}}
}

// Errors lists what is wrong with a state tree. Nothing is applied when there is any.
type Errors []string

// Error joins the messages, one to a line.
func (e Errors) Error() string { return strings.Join(e, "\n") }

func (e *Errors) addf(format string, args ...any) { *e = append(*e, fmt.Sprintf(format, args...)) }

// orNil keeps an empty list from becoming a non-nil error.
func (e Errors) orNil() error {
	if len(e) == 0 {
		return nil
	}
	return e
}

// Exclude drops the states of the SLS files that match the patterns.
func (h *High) Exclude(patterns []any) { appendTo(h.Data, keyExclude, patterns...) }

// declarations yields each ID with its body, leaving out the compiler's own keys.
func (h *High) declarations() iter.Seq2[any, *value.Map] {
	return func(yield func(any, *value.Map) bool) {
		for _, id := range h.Data.Keys() {
			if body, ok := h.Data.At(id).(*value.Map); ok && !isInternal(id) && !yield(id, body) {
				return
			}
		}
	}
}

func (h *High) body(id any) *value.Map {
	if !isScalar(id) {
		return nil
	}
	body, _ := h.Data.At(id).(*value.Map)
	return body
}

// where names the file that declares id, and the line if the ID is written out in it.
func (h *High) where(id any, body *value.Map) string {
	file, ok := h.files[textAt(body, keyEnv)+":"+textAt(body, keySLS)]
	if !ok {
		return ""
	}
	return file.where(pyval.Str(id))
}

// modules yields each state module of a declaration with its arguments.
func modules(body *value.Map) iter.Seq2[string, []any] {
	return func(yield func(string, []any) bool) {
		for _, key := range body.Keys() {
			if args, ok := body.At(key).([]any); ok && !isInternal(key) && !yield(pyval.Str(key), args) {
				return
			}
		}
	}
}

// firstEntry returns the first key and value of an argument, if it is a mapping.
func firstEntry(arg any) (key string, val any, ok bool) {
	if m, isMap := arg.(*value.Map); isMap {
		for k, v := range m.All() {
			return pyval.Str(k), v, true
		}
	}
	return "", nil, false
}

func hasArgument(args []any, name string) bool {
	for _, arg := range args {
		if key, _, ok := firstEntry(arg); ok && key == name {
			return true
		}
	}
	return false
}

func isInternal(key any) bool {
	name, ok := key.(string)
	return ok && strings.HasPrefix(name, "__")
}

func isScalar(v any) bool {
	switch v.(type) {
	case []any, *value.Map, []byte:
		return false
	}
	return true
}

func textAt(m *value.Map, key string) string {
	if v := m.At(key); v != nil {
		return pyval.Str(v)
	}
	return ""
}

func listAt(m *value.Map, key any) []any {
	list, _ := m.At(key).([]any)
	return list
}

func appendTo(m *value.Map, key any, items ...any) {
	m.Set(key, append(append([]any{}, listAt(m, key)...), items...))
}

// asList wraps a lone value in a list.
func asList(v any) []any {
	if list, ok := v.([]any); ok {
		return list
	}
	return []any{v}
}

// hasFile reports whether an SLS file that fits a glob was read and not excluded, even if it gave no state.
func (h *High) hasFile(glob string) bool {
	if h == nil {
		return false
	}
	for _, file := range h.files {
		if pyval.Fnmatch(file.SLS, glob) {
			return true
		}
	}
	return false
}
