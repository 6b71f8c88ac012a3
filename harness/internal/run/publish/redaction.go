package publish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/redact"
	"github.com/saltsim/saltsim/reports/x/result"
)

// redaction cleans one play, by what is known of its pillar at one time.
type redaction struct {
	*redact.Redactor
	survey    survey
	knowledge redact.Knowledge
	withheld  string
	// unplayed is set if the scenario may hold pillar that the site did not get to compile.
	unplayed bool
}

// knowing takes the findings of the hosts, and the record with the real values.
func (s survey) knowing(found pillar.Findings, entries record.Entries) redaction {
	found = s.findings(found, entries)
	r := s.redaction(slices.Concat(found.Values, found.Given), s.doubt(found, entries))
	end := entries.Last().End
	r.unplayed = s.hasSource() && (len(found.Values) == 0 || end == nil || end.Problem != "")
	for _, entry := range entries.Of(record.Readies) {
		r.Note(entry)
	}
	return r
}

func (s survey) redaction(values []string, withheld string) redaction {
	k := s.public()
	k.Values, k.Incomplete = slices.Concat(values, s.Secrets), withheld != ""
	return redaction{Redactor: redact.New(k), survey: s, knowledge: k, withheld: withheld}
}

func (r redaction) hidesNoPillar() bool { return len(r.knowledge.Values) == 0 && r.withheld == "" }

func (r redaction) header() (record.Header, error) {
	blind := redact.New(redact.Knowledge{Incomplete: true, Names: r.knowledge.Names, Named: r.knowledge.Named, Words: r.knowledge.Words})
	c := cleaner{text: r.Text, everyFile: r.withheld != "" || r.unplayed}
	c.withhold = func(text string) string {
		if clean := r.Text(text); strings.HasPrefix(clean, record.PillarMask) && strings.Index(clean, "]") == len(clean)-1 {
			return clean
		}
		return blind.Text(text)
	}
	if r.unplayed && r.withheld == "" {
		c.text = c.withhold
	}
	header := c.header(r.survey.Header)
	parsed, err := catalog.Played(header)
	if err != nil {
		header = bare(header)
		parsed, err = catalog.Played(header)
	}
	if err != nil {
		return header, fmt.Errorf("the scenario is not valid without its pillar values: %w", err)
	}
	header.Redaction = &record.Redaction{Withheld: r.withheld, Checks: check.Digests(parsed, header)}
	return header, nil
}

func (r redaction) entry(entry record.Entry) record.Entry {
	r.Note(entry)
	return r.Entry(entry)
}

// write makes a clean copy of a record, with the verdicts that it would not give by itself.
func (r redaction) write(file record.File, real *record.Record) (*record.Record, error) {
	header, err := r.header()
	if err != nil {
		return nil, err
	}
	writer, err := record.NewWriter(file, header)
	if err != nil {
		return nil, err
	}
	var end []record.Entry
	for _, entry := range real.Entries.Of(record.Everything) {
		if entry.End != nil {
			end = append(end, r.entry(entry))
		} else {
			writer.Write(r.entry(entry))
		}
	}
	whole := writer.Entries()
	whole.Add(end...)
	want, wantErr := catalog.Judge(&record.Record{Header: r.survey.Header, Entries: real.Entries})
	got, gotErr := catalog.Judge(&record.Record{Header: header, Entries: whole})
	for _, c := range want.Checks {
		if !slices.ContainsFunc(got.Checks, func(other result.Check) bool { return other.Name == c.Name && other.Verdict == c.Verdict }) {
			writer.Write(r.verdict(c, real.Entries))
		}
	}
	for _, entry := range end {
		writer.Write(entry)
	}
	return &record.Record{Header: header, Entries: writer.Entries()}, cmp.Or(writer.Err(), wantErr, gotErr)
}

func (r redaction) verdict(c result.Check, entries record.Entries) record.Entry {
	return r.Entry(record.Entry{At: entries.Last().At, Verdict: &record.Verdict{
		Check: c.Name, Verdict: string(c.Verdict), Message: c.Message, Evidence: c.Evidence,
	}})
}
