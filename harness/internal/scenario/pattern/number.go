package pattern

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

var comparison = regexp.MustCompile(`^\s*(<=|>=|!=|<|>)\s*(-?\d+(?:\.\d+)?)\s*$`)

// compares reports whether a text such as ">= 2, < 5" holds of a number, or of a text that is one.
func compares(want string, got any) bool {
	text, _ := got.(string)
	if number, isNumber := got.(json.Number); isNumber {
		text = string(number)
	}
	if !strings.ContainsAny(want, "<>!") || !json.Valid([]byte(text)) {
		return false
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	for part := range strings.SplitSeq(want, ",") {
		match := comparison.FindStringSubmatch(part)
		if err != nil || match == nil {
			return false
		}
		bound, _ := strconv.ParseFloat(match[2], 64) // It has only digits.
		if !map[string]bool{"<": n < bound, "<=": n <= bound, ">": n > bound, ">=": n >= bound, "!=": n != bound}[match[1]] {
			return false
		}
	}
	return true
}
