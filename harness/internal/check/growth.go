package check

// growth is how fast something grew over a stretch, and in each half of it. Every check for a leak goes by this: a leak
// grows in both halves, where a pool or a cache that fills up grows in the first only.
type growth struct{ whole, first, second float64 }

// growthOf takes the rate between any two of three points.
func growthOf(rate func(from, to int) float64) growth {
	return growth{rate(0, 2), rate(0, 1), rate(1, 2)}
}

// steady is the rate that it kept up throughout.
func (g growth) steady() float64 { return min(g.first, g.second) }

// course is what a growth comes to.
type course int

const (
	flat course = iota
	levelledOff
	leaking
	// erratic is neither steady growth nor none.
	erratic
)

// limits say which rates are harmless over the whole, harmless in the second half, and a leak if they are steady.
type limits struct {
	isFlat, hasLevelledOff, isLeak func(rate float64) bool
}

func upTo(limit float64) limits {
	within := func(rate float64) bool { return rate <= limit }
	return limits{within, within, func(rate float64) bool { return rate > limit }}
}

func (g growth) against(l limits) course {
	switch {
	case l.isFlat(g.whole):
		return flat
	case l.isLeak(g.steady()):
		return leaking
	case l.hasLevelledOff(g.second):
		return levelledOff
	}
	return erratic
}
