package publish

import (
	"slices"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Earlier cleans a record that was written with its real values, as earlier releases did, and returns what to clean
// its logs with. hadTree says that the run was given a pillar tree. Any other record is returned as it is.
func Earlier(real *record.Record, hadTree bool) (*record.Record, func(string) string, error) {
	played, err := catalog.Played(real.Header)
	if real.Header.Redaction != nil || err != nil {
		return real, func(text string) string { return text }, err
	}
	s := surveyOf(Play{Header: real.Header, Scenario: played})
	found := s.findings(pillar.Findings{}, real.Entries)
	if hadTree || s.hasSource() {
		found.Lost = "the record is from a release that did not learn the pillar"
	}
	r := s.redaction(slices.Concat(found.Values, found.Given), found.Lost)
	clean, err := r.copyOf(real)
	return clean, r.Text, err
}
