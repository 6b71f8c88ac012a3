package output

import (
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// pprint is Python's pprint.pformat.
func pprint(data any, options Options) (string, error) {
	printer := pyval.PrettyPrinter{Indent: 1, Repr: pyval.Repr, Split: splitForPprint}
	if options.Indent != nil && *options.Indent > 0 {
		printer.Indent = *options.Indent
	}
	return printer.Format(sortDeep(data)), nil
}

func sortDeep(data any) any {
	switch data := data.(type) {
	case []any:
		sorted := make([]any, len(data))
		for i, item := range data {
			sorted[i] = sortDeep(item)
		}
		return sorted
	case *value.Map:
		sorted := value.NewMap()
		for _, key := range sortedKeys(data) {
			sorted.Set(key, sortDeep(data.At(key)))
		}
		return sorted
	}
	return data
}

func splitForPprint(data any) (text string, members []pyval.Member) {
	switch data := data.(type) {
	case string:
		return data, nil
	case []any:
		for _, item := range data {
			members = append(members, pyval.Member{Value: item})
		}
	case *value.Map:
		for key, item := range data.All() {
			members = append(members, pyval.Member{Label: pyval.Repr(key) + ": ", Value: item})
		}
	}
	return "", members
}
