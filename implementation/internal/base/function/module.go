package function

// HasModule reports whether any function belongs to the module.
func (r *Registry[E]) HasModule(module string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, funcs := range []map[string]*Func[E]{r.builtin, r.extensions} {
		for _, f := range funcs {
			if f.Module() == module && f.lacks() == "" {
				return true
			}
		}
	}
	return false
}
