package record

import "time"

const (
	// idleShare is the part of one core below which a daemon counts as doing nothing.
	idleShare = 0.05
	// lateSample is how far apart samples, due each second, show that the machine is starved.
	lateSample = 5 * time.Second
)

// Activity is what a node did over a stretch of the record.
type Activity struct {
	Samples int
	// Share is CPU time as a part of one core, and Runnable the part of the samples in which it wanted to run.
	Share, Runnable float64
	// Starved is set when the probe itself was kept waiting.
	Starved bool
}

// ActivityOf sums up a node's samples from a time on.
func ActivityOf(entries Entries, node string, since time.Duration) Activity {
	var activity Activity
	var newest, later *Sample
	runnable := 0
	for _, entry := range entries.Backward(Samples) {
		sample := entry.Sample
		if entry.At < since {
			break
		} else if sample.Node != node {
			continue
		}
		if newest == nil {
			newest = sample
		} else if span := newest.Clock - sample.Clock; span > 0 {
			activity.Share = float64(newest.CPU-sample.CPU) / float64(span)
			activity.Starved = activity.Starved || later.Clock-sample.Clock > lateSample
		}
		later = sample
		activity.Samples++
		for _, p := range sample.Processes {
			if p.State == "R" {
				runnable++
				break
			}
		}
		activity.Runnable = float64(runnable) / float64(activity.Samples)
	}
	return activity
}

// Idle reports whether the node was seen, often enough, to be neither working nor waiting for a core.
func (a Activity) Idle() bool {
	return a.Samples >= 2 && !a.Starved && a.Share < idleShare && a.Runnable < 0.5
}
