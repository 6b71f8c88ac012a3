package series

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Unit says what a value counts.
type Unit string

// The units.
const (
	Count     Unit = "count"
	Bytes     Unit = "bytes"
	Cores     Unit = "cores"
	Share     Unit = "share"
	Seconds   Unit = "seconds"
	PerSecond Unit = "per_second"
)

// Format writes a value with about three digits.
func (u Unit) Format(v float64) string {
	switch size := math.Abs(v); {
	case u == Cores, u == Share:
		return digits(math.Round(1000*v)/10) + "%"
	case v == 0:
		return "0"
	case u == Bytes && size >= 1<<30:
		return digits(v/(1<<30)) + " GiB"
	case u == Bytes && size >= 1<<20:
		return digits(v/(1<<20)) + " MiB"
	case u == Bytes:
		return digits(v/(1<<10)) + " KiB"
	case u == Seconds && size < 0.9995:
		return digits(1000*v) + " ms"
	case u == Seconds:
		return digits(v) + " s"
	case u == PerSecond:
		return digits(v) + "/s"
	}
	return digits(v)
}

func digits(v float64) string {
	decimals := 2
	if size := math.Abs(v); size >= 100 {
		return Thousands(int(math.Round(v)))
	} else if size >= 10 {
		decimals = 1
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(v, 'f', decimals, 64), "0"), ".")
}

// Thousands writes 12345 as 12,345.
func Thousands(n int) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Clock writes a time in the run: "12.5 s", "3 min 20 s" or "1 h 5 min".
func Clock(seconds float64) string {
	whole := int(math.Round(seconds))
	switch {
	case whole < 100:
		return digits(math.Round(10*seconds)/10) + " s"
	case whole < 3600:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", whole/60, whole%60), " 0 s")
	}
	return strings.TrimSuffix(fmt.Sprintf("%d h %d min", whole/3600, whole%3600/60), " 0 min")
}
