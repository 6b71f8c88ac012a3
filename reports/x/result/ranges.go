package result

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Of thousands of scattered minions, a line has room for so many ranges, and a paragraph for so many.
const (
	rangesInLine      = 6
	rangesInParagraph = 200
)

// Ranges abbreviates minion ids: web-03, web-04, web-05 and db-02 become "db-02, web-[03-05]".
func Ranges(ids []string) string { return abbreviate(ids, rangesInLine) }

// ManyRanges is like Ranges, for evidence rather than a message.
func ManyRanges(ids []string) string { return abbreviate(ids, rangesInParagraph) }

func abbreviate(ids []string, maxRanges int) string {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	var ranges []string
	for len(ids) > 0 && len(ranges) < maxRanges {
		n := 1
		for n < len(ids) && follows(ids[n-1], ids[n]) {
			n++
		}
		text := ids[0]
		if n > 1 {
			prefix, first, domain := splitNumber(ids[0])
			_, last, _ := splitNumber(ids[n-1])
			text = prefix + "[" + first + "-" + last + "]" + domain
		}
		ranges, ids = append(ranges, text), ids[n:]
	}
	if len(ids) > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(ranges, ", "), len(ids))
	}
	return strings.Join(ranges, ", ")
}

func follows(id, next string) bool {
	prefix, digits, domain := splitNumber(id)
	n, err := strconv.Atoi(digits)
	return err == nil && next == fmt.Sprintf("%s%0*d%s", prefix, len(digits), n+1, domain)
}

// splitNumber finds the number at the end of an id, or else at the end of its host name.
func splitNumber(id string) (prefix, digits, domain string) {
	const numerals = "0123456789"
	host := id
	if strings.TrimRight(id, numerals) == id {
		host, _, _ = strings.Cut(id, ".")
	}
	prefix = strings.TrimRight(host, numerals)
	return prefix, host[len(prefix):], id[len(host):]
}
