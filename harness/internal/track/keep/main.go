// Command keep adds runs on a real Salt to fixtures. Run it from the project's root:
//
//	go run ./harness/internal/track/keep saltsim-out/runs/*/*/record.jsonl
package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/track"
	"github.com/saltsim/saltsim/reports/x/record"
)

func main() {
	status := 0
	for _, path := range os.Args[1:] {
		if err := keep(path); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", path, err)
			status = 1
		}
	}
	os.Exit(status)
}

func keep(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	r, err := record.Read(bytes.NewReader(text))
	if err != nil {
		return err
	}
	name, content, err := trim(r)
	if err != nil {
		return err
	}
	name = filepath.Join("fixtures", name)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	fmt.Println(name)
	return os.WriteFile(name, content, 0o644)
}

func trim(r *record.Record) (name string, content []byte, err error) {
	if calibration, err := catalog.Calibration(); err == nil && r.Header.Scenario == calibration.Name {
		return track.TrimCalibration(r)
	}
	entries, err := catalog.Select([]string{r.Header.Scenario})
	if err != nil {
		return "", nil, err
	}
	name, content, err = track.Trim(entries[0].Scenario, r)
	return filepath.Join("records", name), content, err
}
