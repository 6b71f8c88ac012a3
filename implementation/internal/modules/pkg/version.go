package pkg

import (
	"cmp"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// Compare orders two versions of the form [epoch:]upstream[-release] as the package manager does.
func (m *Manager) Compare(a, b string) int {
	epochA, upstreamA, releaseA := splitVersion(a)
	epochB, upstreamB, releaseB := splitVersion(b)
	if _, isRPM := m.backend.(dnf); isRPM && (releaseA == "" || releaseB == "") {
		releaseA, releaseB = "", ""
	}
	return cmp.Or(compareNumbers(epochA, epochB), m.compareParts(upstreamA, upstreamB), m.compareParts(releaseA, releaseB))
}

func splitVersion(version string) (epoch, upstream, release string) {
	epoch, upstream, ok := strings.Cut(version, ":")
	if !ok {
		epoch, upstream = "", version
	}
	if at := strings.LastIndexByte(upstream, '-'); at >= 0 {
		return epoch, upstream[:at], upstream[at+1:]
	}
	return epoch, upstream, ""
}

// fulfils reports whether a version meets all of the conditions, such as "1.2*" or ">=1.2,<2".
// A condition that names no epoch ignores the version's.
func fulfils(version, conditions string, compare func(a, b string) int) bool {
	for condition := range strings.SplitSeq(conditions, ",") {
		condition = strings.TrimSpace(condition)
		bound := strings.TrimLeft(condition, "<>=! ")
		operator, have := strings.TrimSpace(strings.TrimSuffix(condition, bound)), version
		if _, rest, hasEpoch := strings.Cut(version, ":"); hasEpoch && !strings.Contains(bound, ":") {
			have = rest
		}
		if bound == "" {
			continue
		}
		order := compare(have, bound)
		equal := order == 0 || pyval.Fnmatch(have, bound)
		if !map[string]bool{
			"": equal, "=": equal, "==": equal, "!=": !equal, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0,
		}[operator] {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// cutRun splits off the leading characters that pass a test.
func cutRun(text string, test func(byte) bool) (run, rest string) {
	end := 0
	for end < len(text) && test(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

// compareNumbers orders strings of digits of any length.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// compareParts follows Debian policy: a tilde sorts before the end, and letters before other signs.
func (apt) compareParts(a, b string) int {
	weight := func(text string) int {
		switch {
		case text == "" || isDigit(text[0]):
			return 0
		case text[0] == '~':
			return -1
		case isLetter(text[0]):
			return int(text[0])
		}
		return int(text[0]) + 256
	}
	for a != "" || b != "" {
		for ; weight(a) != 0 || weight(b) != 0; a, b = a[1:], b[1:] {
			if order := cmp.Compare(weight(a), weight(b)); order != 0 {
				return order
			}
		}
		var numberA, numberB string
		numberA, a = cutRun(a, isDigit)
		numberB, b = cutRun(b, isDigit)
		if order := compareNumbers(numberA, numberB); order != 0 {
			return order
		}
	}
	return 0
}

// compareParts follows rpm: segment by segment, a tilde before the end, a caret after it, and letters before digits.
func (dnf) compareParts(a, b string) int {
	const tilde, end, caret, word, number = 0, 1, 2, 3, 4
	next := func(text string) (kind int, segment, rest string) {
		_, text = cutRun(text, func(c byte) bool { return !isDigit(c) && !isLetter(c) && c != '~' && c != '^' })
		switch {
		case text == "":
			return end, "", ""
		case text[0] == '~':
			return tilde, "", text[1:]
		case text[0] == '^':
			return caret, "", text[1:]
		case isDigit(text[0]):
			segment, rest = cutRun(text, isDigit)
			return number, segment, rest
		}
		segment, rest = cutRun(text, isLetter)
		return word, segment, rest
	}
	for {
		kindA, segmentA, restA := next(a)
		kindB, segmentB, restB := next(b)
		order := strings.Compare(segmentA, segmentB)
		if kindA == number {
			order = compareNumbers(segmentA, segmentB)
		}
		order = cmp.Or(cmp.Compare(kindA, kindB), order)
		if order != 0 || kindA == end {
			return order
		}
		a, b = restA, restB
	}
}
