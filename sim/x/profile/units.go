package profile

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const maxDuration = 24 * time.Hour

var (
	quantity  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([A-Za-z%]*)$`)
	sizeUnits = map[string]float64{"b": 1, "kb": 1e3, "mb": 1e6, "kib": 1 << 10, "mib": 1 << 20}
)

// quantity splits text such as "40 KB". ok is false if it is not a number and a unit.
func (e entry) quantity() (amount float64, unit string, ok bool) {
	text, _ := e.value.(string)
	parts := quantity.FindStringSubmatch(text)
	if parts == nil {
		return 0, "", e.value == int64(0)
	}
	amount, err := strconv.ParseFloat(parts[1], 64)
	return amount, strings.ToLower(parts[2]), err == nil
}

func (e entry) duration() (int64, bool) {
	text, _ := e.value.(string)
	d, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if e.value != int64(0) && (err != nil || d < 0 || d > maxDuration) {
		e.expected("a duration with a unit, such as 500ms or 2m, of at most 24h")
		return 0, false
	}
	return int64(d), true
}

func (e entry) size() (int64, bool) {
	amount, unit, ok := e.quantity()
	factor, known := sizeUnits[unit]
	if !ok || !known && amount != 0 || amount*factor > MaxResultSize {
		e.expected("a size with a unit (B, KB, MB, KiB or MiB), such as 40KB, of at most 16MiB")
		return 0, false
	}
	return int64(amount * factor), true
}

func (e entry) percentage() float64 {
	amount, unit, ok := e.quantity()
	if !ok || unit != "%" && amount != 0 || amount > 100 {
		e.expected("a percentage with its sign, from 0% to 100%")
	}
	return amount / 100
}
