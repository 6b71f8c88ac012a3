package pattern

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Decode reads JSON and keeps numbers exact, since a job id has more digits than a float. No text reads as nil.
func Decode(text []byte) any {
	v, _ := decode(text)
	return v
}

func decode(text []byte) (v any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&v)
	return v, err == nil
}

// Parts goes through the values of a mapping, in order of their keys, or the items of a list.
func Parts(v any) iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		fields, _ := v.(map[string]any)
		for _, key := range sortedKeys(fields) {
			if !yield(key, fields[key]) {
				return
			}
		}
		items, _ := v.([]any)
		for i, item := range items {
			if !yield(strconv.Itoa(i), item) {
				return
			}
		}
	}
}

// Pick gives the part of a decoded value at a path such as "web:0:name". Each key is a glob that must match once.
func Pick(v any, path string) (any, error) {
	if v == nil {
		return nil, errors.New("there is no result")
	}
	for glob := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == ':' }) {
		var found []any
		for key, part := range Parts(v) {
			if key == glob || Glob(glob, key) {
				found = append(found, part)
			}
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("%d keys match %q in %s", len(found), glob, Show(v))
		}
		v = found[0]
	}
	return v, nil
}

func sortedKeys(fields map[string]any) []string { return slices.Sorted(maps.Keys(fields)) }

// Equal compares decoded values. 1 equals 1.0.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || sameNumber(a, b))
	}
	return a == b
}

func sameNumber(a, b json.Number) bool {
	const bits = 512
	x, _, errA := big.ParseFloat(string(a), 10, bits, big.ToNearestEven)
	y, _, errB := big.ParseFloat(string(b), 10, bits, big.ToNearestEven)
	return errA == nil && errB == nil && x.Cmp(y) == 0
}

// Difference says where two decoded values first differ, or returns nil.
func Difference(want, got any) *Finding {
	if Equal(want, got) {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		if fields, ok := got.(map[string]any); ok {
			return fieldDifference(want, fields)
		}
	case []any:
		// Short lists of different lengths are clearer side by side.
		if items, ok := got.([]any); ok && (len(items) == len(want) || len(encode(items, ""))+len(encode(want, "")) > longestShown) {
			return itemDifference(want, items)
		}
	case string:
		if text, ok := got.(string); ok && max(len(want), len(text)) > longestShown {
			return textDifference(want, text)
		}
	}
	return &Finding{Got: got, Problem: "not " + Show(want)}
}

func fieldDifference(want, got map[string]any) *Finding {
	for _, key := range sortedKeys(want) {
		if _, present := got[key]; !present {
			return &Finding{Path: Path{key}, Absent: true, Problem: "not " + Show(want[key])}
		}
		if finding := Difference(want[key], got[key]); finding != nil {
			return finding.below(key)
		}
	}
	for _, key := range sortedKeys(got) {
		if _, wanted := want[key]; !wanted {
			return &Finding{Path: Path{key}, Got: got[key], Problem: "where nothing was expected"}
		}
	}
	return nil
}

func itemDifference(want, got []any) *Finding {
	common := min(len(want), len(got))
	for i := range common {
		if finding := Difference(want[i], got[i]); finding != nil {
			return finding.below(strconv.Itoa(i))
		}
	}
	if len(got) > common {
		return &Finding{Path: Path{strconv.Itoa(common)}, Got: got[common], Problem: "where the list should have ended"}
	}
	return &Finding{Path: Path{strconv.Itoa(common)}, Absent: true, Problem: "not " + Show(want[common])}
}

// textDifference names the first line that differs.
func textDifference(want, got string) *Finding {
	lines := func(text string) (all []any) {
		for line := range strings.SplitSeq(text, "\n") {
			all = append(all, line)
		}
		return all
	}
	wanted, given := lines(want), lines(got)
	for i := range min(len(wanted), len(given)) {
		if wanted[i] != given[i] {
			return &Finding{Path: Path{fmt.Sprintf("line %d", i+1)}, Got: given[i], Problem: "not " + Show(wanted[i])}
		}
	}
	return &Finding{Got: got, Problem: fmt.Sprintf("which has %d lines, not %d", len(given), len(wanted))}
}
