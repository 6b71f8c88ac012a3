package scenario

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Amount is a number that is not negative. It may be written with KB, MB or GB, which are powers of 1,024.
type Amount float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Amount) UnmarshalText(text []byte) error {
	digits, scale := strings.ToUpper(string(text)), 1.0
	for i, unit := range []string{"KB", "MB", "GB"} {
		if before, ok := strings.CutSuffix(strings.Replace(digits, "IB", "B", 1), unit); ok {
			digits, scale = strings.TrimSpace(before), math.Pow(1024, float64(i+1))
		}
	}
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(n >= 0 && n*scale < 1<<62) {
		return fmt.Errorf("expected a number or a size, such as 0.5, 4096 or 200MB, got %q", text)
	}
	*a = Amount(n * scale)
	return nil
}
