// Package combine makes one outcome of several plays: on each transport, for each proof, or of each attempt.
// A run that is judged again goes through it too, so that both come to the same verdict.
package combine

import (
	"slices"

	"github.com/saltsim/saltsim/reports/x/result"
)

// Transports joins the plays of one trial.
func Transports(parts []result.Scenario) result.Scenario {
	whole := parts[0]
	for _, part := range parts[1:] {
		whole.Verdict, whole.Checks = result.Worst(whole.Verdict, part.Verdict), append(whole.Checks, part.Checks...)
		whole.Minions, whole.RealMinions = min(whole.Minions, part.Minions), min(whole.RealMinions, part.RealMinions)
		whole.Seconds, whole.Records = whole.Seconds+part.Seconds, append(whole.Records, part.Records...)
		whole.Calibration = slices.Concat(whole.Calibration, part.Calibration)
		whole.Warnings = slices.Compact(slices.Sorted(slices.Values(append(whole.Warnings, part.Warnings...))))
	}
	return whole
}
