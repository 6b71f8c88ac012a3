package function

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Disabled is the reason for which a function that an option turns off is not available.
const Disabled = "the configuration disables it"

// Registry holds functions by name. The zero value is empty and ready; it is safe for concurrent use.
type Registry[E any] struct {
	mu         sync.RWMutex
	builtin    map[string]*Func[E]
	extensions map[string]*Func[E]
	failures   map[string]string
	hidden     func(name string) bool
}

// NewRegistry returns a registry of the given modules' functions.
func NewRegistry[E any](modules ...[]*Func[E]) *Registry[E] {
	r := &Registry[E]{}
	for _, module := range modules {
		r.Add(module...)
	}
	return r
}

// Add registers built-in functions, replacing any of the same name.
func (r *Registry[E]) Add(funcs ...*Func[E]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.builtin == nil {
		r.builtin = map[string]*Func[E]{}
	}
	for _, f := range funcs {
		r.builtin[f.Name] = f
	}
}

// SetExtensions replaces all functions that come from extensions; they hide built-in ones of the
// same name. failures says, by module name, why an extension did not load.
func (r *Registry[E]) SetExtensions(funcs []*Func[E], failures map[string]string) {
	extensions := make(map[string]*Func[E], len(funcs))
	for _, f := range funcs {
		extensions[f.Name] = f
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.extensions, r.failures = extensions, failures
}

// Broken describes, a line for each, the extensions that failed to load, as opposed to declining or being disabled.
func (r *Registry[E]) Broken() (lines []string) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for module, reason := range r.failures {
		if reason != Disabled && !strings.Contains(reason, "__virtual__ returned False") {
			first, _, _ := strings.Cut(reason, "\n")
			lines = append(lines, module+" failed to load: "+first)
		}
	}
	slices.Sort(lines)
	return lines
}

// Hide makes the functions that hidden selects unavailable, now and after later additions.
func (r *Registry[E]) Hide(hidden func(name string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hidden = hidden
}

// Hides reports whether Hide covers a name, be there such a function or not.
func (r *Registry[E]) Hides(name string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.hidden != nil && r.hidden(name)
}

// Lookup finds a function, or returns a *NotAvailableError.
func (r *Registry[E]) Lookup(name string) (*Func[E], error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.hidden != nil && r.hidden(name) {
		return nil, &NotAvailableError{Name: name, Reason: Disabled}
	}
	if f, ok := r.extensions[name]; ok {
		return f, nil
	}
	if f, ok := r.builtin[name]; ok {
		if reason := f.lacks(); reason != "" {
			return nil, &NotAvailableError{Name: name, Reason: reason}
		}
		return f, nil
	}
	module, _, _ := strings.Cut(name, ".")
	return nil, &NotAvailableError{Name: name, Reason: r.failures[module]}
}

// Has reports whether a function exists.
func (r *Registry[E]) Has(name string) bool {
	_, err := r.Lookup(name)
	return err == nil
}

// IsExtension reports whether a name belongs to a site's own function.
func (r *Registry[E]) IsExtension(name string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.extensions[name] != nil
}

// Call looks a function up and runs it.
func (r *Registry[E]) Call(ctx context.Context, env E, name string, args Args) (any, error) {
	f, err := r.Lookup(name)
	if err != nil {
		return nil, err
	}
	return f.Call(ctx, env, args)
}

// All returns every function, sorted by name.
func (r *Registry[E]) All() []*Func[E] {
	all := map[string]*Func[E]{}
	r.mu.RLock()
	maps.Copy(all, r.builtin)
	maps.Copy(all, r.extensions)
	maps.DeleteFunc(all, func(name string, _ *Func[E]) bool { return r.hidden != nil && r.hidden(name) })
	r.mu.RUnlock()
	return slices.SortedFunc(maps.Values(all), func(a, b *Func[E]) int { return strings.Compare(a.Name, b.Name) })
}
