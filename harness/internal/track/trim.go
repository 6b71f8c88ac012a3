package track

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"path"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Trim makes a run on a real Salt fit to keep: no log text and no local path. It returns the compressed record and
// its path below fixtures/records.
func Trim(r *record.Record) (name string, content []byte, err error) {
	sighting, err := judge(r)
	switch {
	case err != nil:
		return "", nil, err
	case r.Header.Target == "go":
		return "", nil, errors.New("this run was on saltgo, not on a real Salt")
	case sighting.Verdict == result.Inconclusive:
		return "", nil, errors.New("this run neither passed nor showed the scenario's bug")
	}
	var file bytes.Buffer
	compressed := gzip.NewWriter(&file)
	header := r.Header
	header.Target = "salt " + sighting.Version
	writer, err := record.NewWriter(compressed, header)
	for i := 0; err == nil && i < len(r.Entries); i++ {
		entry := r.Entries[i]
		if entry.Operation != nil {
			entry.Operation.Output = ""
		} else if entry.Exit != nil {
			entry.Exit.Log = ""
		}
		err = writer.Write(entry)
	}
	err = errors.Join(err, compressed.Close())
	name = fmt.Sprintf("%s.%s.%s.jsonl.gz", sighting.Version, header.Transport, sighting.Verdict)
	return path.Join(header.Scenario, name), file.Bytes(), err
}
