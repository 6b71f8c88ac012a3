package result

import (
	"fmt"
	"maps"
)

// Calibration is one piece of work, as real and as virtual minions did it.
type Calibration struct {
	Step      string          `json:"step"`
	Transport string          `json:"transport"`
	Real      CalibrationSide `json:"real"`
	Virtual   CalibrationSide `json:"virtual"`
}

// CalibrationSide is what one kind of minion cost the master, and what came of its work.
type CalibrationSide struct {
	Requests   int            `json:"requests"`
	ByCommand  map[string]int `json:"by_command"`
	CPUSeconds float64        `json:"cpu_seconds"`
	Outcome    map[string]int `json:"outcome"`
}

// CalibrationTable sets the two kinds side by side. It has no rows if the scenario calibrates nothing.
func (s Scenario) CalibrationTable() Table {
	table := Table{Title: "Real and virtual minions", Head: []string{
		"Work", "Transport", "Real requests", "Virtual", "Off by", "Real CPU", "Virtual", "Off by", "Outcome",
	}}
	off := func(real, virtual float64) string {
		if real == 0 {
			return "-"
		}
		return fmt.Sprintf("%+.0f%%", 100*(virtual/real-1))
	}
	for _, c := range s.Calibration {
		outcome := "the same"
		if !maps.Equal(c.Real.Outcome, c.Virtual.Outcome) {
			outcome = "differs"
		}
		table.Rows = append(table.Rows, []string{
			c.Step, c.Transport, fmt.Sprint(c.Real.Requests), fmt.Sprint(c.Virtual.Requests), off(float64(c.Real.Requests), float64(c.Virtual.Requests)),
			Latency(c.Real.CPUSeconds), Latency(c.Virtual.CPUSeconds), off(c.Real.CPUSeconds, c.Virtual.CPUSeconds), outcome,
		})
	}
	return table
}
