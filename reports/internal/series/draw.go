package series

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// mostDrawn is how many values a Draw holds. With half as many, a 99th percentile lies between the true 98.8th and 99.2nd.
const mostDrawn = 1 << 16

// Draw stands for any number of values: by all of them up to a limit, and past it by a fair draw, in their order.
// The same values always give the same draw. The zero Draw is ready to use.
type Draw struct {
	// Count and Largest are of all the values.
	Count   int
	Largest float64

	chance rand.PCG
	// A value stays while its luck is at least the bar, so raising the bar halves them.
	kept []drawn
	bar  int
}

type drawn struct {
	value float64
	luck  int
}

// Add takes the next value.
func (d *Draw) Add(value float64) {
	if d.Count++; d.Count == 1 || value > d.Largest {
		d.Largest = value
	}
	if luck := bits.TrailingZeros64(d.chance.Uint64()); luck >= d.bar {
		d.kept = append(d.kept, drawn{value, luck})
	}
	if len(d.kept) > mostDrawn {
		d.bar++
		d.kept = slices.DeleteFunc(d.kept, func(v drawn) bool { return v.luck < d.bar })
	}
}

// Values are those drawn.
func (d *Draw) Values() []float64 {
	values := make([]float64, len(d.kept))
	for i, v := range d.kept {
		values[i] = v.value
	}
	return values
}
