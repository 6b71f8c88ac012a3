package conformance

import (
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

// answerWidth is the longest list or mapping that is written on one line.
const answerWidth = 110

func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

// canonical is compared as text, which keeps 1, 1.0 and true apart.
func canonical(text string) string {
	GinkgoHelper()
	Expect(text).NotTo(BeEmpty(), "an answer is missing: run the case with -record")
	return must(pyval.JSON(must(value.ParseJSON([]byte(text))), pyval.JSONOptions{Indent: 1, SortKeys: true}))
}

// readable writes JSON with as few lines as fit.
func readable(v any, indent string) string {
	text := must(pyval.JSON(v, pyval.JSONOptions{}))
	if len(indent+text) <= answerWidth {
		return text
	}
	var members []string
	inner := indent + "  "
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			members = append(members, readable(item, inner))
		}
	case *value.Map:
		for key, item := range v.All() {
			members = append(members, readable(key, "")+": "+readable(item, inner))
		}
	default:
		return text
	}
	return text[:1] + "\n" + inner + strings.Join(members, ",\n"+inner) + "\n" + indent + text[len(text)-1:]
}

var volatile = map[any]any{"pid": "@PID@", "__pub_pid": "@PID@", "__pub_jid": "@JID@"}

// normalise masks process and job ids, and reduces a state run to each state's key and given fields, in run order.
func normalise(v any, fields ...string) any {
	if items, ok := v.([]any); ok {
		for i, item := range items {
			items[i] = normalise(item, fields...)
		}
	}
	entries, ok := v.(*value.Map)
	if !ok {
		return v
	}
	keys := entries.Keys()
	order := func(key any) any { return salttest.At(entries.At(key), "__run_num__") }
	if len(keys) > 0 && !slices.ContainsFunc(keys, func(key any) bool { return order(key) == nil }) {
		slices.SortStableFunc(keys, func(a, b any) int { return must(pyval.Compare(order(a), order(b))) })
		run := make([]any, len(keys))
		for i, key := range keys {
			result := value.NewMap("key", key)
			for _, field := range fields {
				result.Set(field, normalise(salttest.At(entries.At(key), field), fields...))
			}
			run[i] = result
		}
		return run
	}
	for _, key := range keys {
		if masked, ok := volatile[key]; ok {
			entries.Set(key, masked)
		} else {
			entries.Set(key, normalise(entries.At(key), fields...))
		}
	}
	return entries
}

var (
	clockTime = regexp.MustCompile(`\d\d:\d\d:\d\d\.\d+`)
	duration  = regexp.MustCompile(`(Duration:|Total run time:) +[\d.]+ +m?s`)
)

func withoutTimes(output string) string {
	return duration.ReplaceAllString(clockTime.ReplaceAllString(output, "@TIME@"), "$1 @DURATION@")
}
