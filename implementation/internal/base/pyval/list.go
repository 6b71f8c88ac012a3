package pyval

// AsList reads a setting that may be a list or a single item. None has no items.
func AsList(v any) []any {
	if list, ok := v.([]any); ok || v == nil {
		return list
	}
	return []any{v}
}
