package profile

// Spread is a distribution given by some of its quantiles, in rising order from share 0 to share 1, and taken to be
// even between them. The empty Spread is always 0.
type Spread []Quantile

// Quantile says that Share of all values are at most Value.
type Quantile struct {
	Share float64
	Value int64
}

// quantileNames are the keys of a spread in a file, in rising order.
var quantileNames = []struct {
	name  string
	share float64
}{{"min", 0}, {"p50", 0.5}, {"p90", 0.9}, {"p95", 0.95}, {"p99", 0.99}, {"max", 1}}

// At returns the quantile at a share from 0 to 1, so a uniform random share draws a value.
func (s Spread) At(share float64) int64 {
	if len(s) == 0 {
		return 0
	}
	for i, upper := range s[1:] {
		if lower := s[i]; share <= upper.Share {
			return lower.Value + int64(float64(upper.Value-lower.Value)*(share-lower.Share)/(upper.Share-lower.Share))
		}
	}
	return s[len(s)-1].Value
}

// or is the spread, unless a file left it out.
func (s Spread) or(inherited Spread) Spread {
	if s == nil {
		return inherited
	}
	return s
}
