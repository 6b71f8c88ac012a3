package bench

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/saltsim/saltsim/harness/internal/explore"
)

// BenchmarkExplore plays schedules for five minutes on the Salt in SALTSIM_SALT, or on saltgo. Every signature counts as
// known, so that no time goes into shrinking.
func BenchmarkExplore(b *testing.B) {
	dir := b.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "known.yaml"), []byte("{format: 1, known: [{signature: '*'}]}"), 0o644); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		cmd := exec.Command(built(b, "saltsim"), "explore", "--seed", "1", "--budget", "5m", "--known", "known.yaml", "--out", "out",
			"--target", cmp.Or(os.Getenv("SALTSIM_SALT"), "go"))
		cmd.Dir = dir
		if printed, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, printed)
		}
		var report explore.Report
		text, err := os.ReadFile(filepath.Join(dir, "out", "explore.json"))
		if err = cmp.Or(err, json.Unmarshal(text, &report)); err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(report.Schedules-report.Inconclusive)/report.Seconds*3600, "schedules/h")
	}
}
