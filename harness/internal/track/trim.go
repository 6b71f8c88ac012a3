package track

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// These apply to JSON text, so no match may pass a quote or split an escape.
var (
	localFolders = regexp.MustCompile(`(^|[^\w.@-]|\\[nt])/(?:tmp|var/tmp|home|root|opt|work|mnt|Users)/(?:[^\s"\\/]*/)*`)
	pemBlock     = regexp.MustCompile(`-----BEGIN [^"]*?-----END [A-Z ]+-----`)
	token        = regexp.MustCompile(`"token":"[^"\\]+"`)
)

// Trim makes a run of s on a real Salt fit to keep: small, and without log text, keys or local paths. It returns
// the compressed record and its path below fixtures/records.
func Trim(s *scenario.Scenario, r *record.Record) (name string, content []byte, err error) {
	sighting, err := Judge(s, r)
	switch {
	case err != nil:
		return "", nil, err
	case r.Header.Target == "go" || r.Header.Defect != "" || numbers(sighting.Version) == nil:
		return "", nil, errors.New("this run was not on a real Salt")
	case sighting.Verdict == result.Inconclusive:
		return "", nil, fmt.Errorf("this run neither passed nor showed the scenario's bug: %s", describe(sighting.Others))
	}
	kept := &record.Record{Header: r.Header}
	kept.Header.Target = "salt " + sighting.Version
	// Periodic samples are most of a record, and only a stall or a spin is judged by them.
	thin := &record.Record{Header: kept.Header}
	for _, entry := range r.Entries.Of(record.Everything) {
		if entry, err = scrub(entry); err != nil {
			return "", nil, err
		}
		if kept.Entries.Add(entry); entry.Sample == nil || entry.Sample.Purpose != record.Periodic {
			thin.Entries.Add(entry)
		}
	}
	if !sameVerdicts(r, kept) {
		return "", nil, errors.New("a verdict of this run rests on log text, a key or a local path")
	}
	if sameVerdicts(r, thin) {
		kept = thin
	}
	content, err = compress(kept)
	name = fmt.Sprintf("%s.%s.%s.jsonl.gz", sighting.Version, r.Header.Transport, sighting.Verdict)
	return path.Join(s.Name, name), content, err
}

// scrub returns a copy of an entry. Of a local path it leaves the last element.
func scrub(entry record.Entry) (clean record.Entry, err error) {
	text, err := json.Marshal(entry)
	if err != nil {
		return clean, err
	}
	text = localFolders.ReplaceAll(text, []byte("$1.../"))
	text = pemBlock.ReplaceAll(text, []byte("(a key)"))
	text = token.ReplaceAll(text, []byte(`"token":""`))
	err = json.Unmarshal(text, &clean)
	switch {
	case clean.Operation != nil:
		clean.Operation.Output = ""
	case clean.Exit != nil:
		clean.Exit.Log = ""
	case clean.Notice != nil:
		clean.Notice.Text, _, _ = strings.Cut(clean.Notice.Text, "\n")
	case clean.Stall != nil:
		clean.Stall.Stacks = nil
	}
	return clean, err
}

func sameVerdicts(a, b *record.Record) bool {
	first, errA := catalog.Judge(a)
	second, errB := catalog.Judge(b)
	return errA == nil && errB == nil &&
		slices.EqualFunc(first.Checks, second.Checks, func(x, y result.Check) bool { return x.Verdict == y.Verdict })
}

func compress(r *record.Record) ([]byte, error) {
	var file bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&file, gzip.BestCompression) // a valid level cannot fail
	err := errors.Join(r.Save(compressed), compressed.Close())
	return file.Bytes(), err
}

func describe(checks []result.Check) string {
	var parts []string
	for _, c := range checks {
		parts = append(parts, fmt.Sprintf("%s (%s)", c.Name, c.Verdict))
	}
	return strings.Join(parts, ", ")
}
