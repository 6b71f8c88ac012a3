package track

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const calibrationFolder = "calibration"

// Calibrations judges the kept runs of saltsim calibrate, by the names of their files.
func Calibrations() (map[string]result.Scenario, error) {
	files, err := fs.Glob(fixtures.FS, path.Join(calibrationFolder, "*.jsonl.gz"))
	outcomes := map[string]result.Scenario{}
	for _, file := range files {
		r, err := Read(file)
		if err == nil {
			outcomes[strings.TrimSuffix(path.Base(file), ".jsonl.gz")], err = catalog.Judge(r)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return outcomes, err
}

// TrimCalibration is Trim for a run of saltsim calibrate. The path is below fixtures.
func TrimCalibration(r *record.Record) (name string, content []byte, err error) {
	outcome, err := catalog.Judge(r)
	if err != nil {
		return "", nil, err
	}
	version, _, _ := strings.Cut(outcome.Version, " ")
	kept := &record.Record{Header: r.Header}
	kept.Header.Target = "salt " + version
	for _, entry := range r.Entries.Of(record.Everything &^ (record.Events | record.Ticks)) {
		if entry, err = scrub(entry); err != nil {
			return "", nil, err
		}
		kept.Entries.Add(entry)
	}
	if !sameVerdicts(r, kept) {
		return "", nil, errors.New("a verdict of this run rests on an event, a sample or log text")
	}
	content, err = compress(kept)
	return path.Join(calibrationFolder, fmt.Sprintf("%s.%s.jsonl.gz", version, r.Header.Transport)), content, err
}
