package diff

import (
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/x/glob"
	"github.com/saltsim/saltsim/reports/x/sitediff"
	"github.com/saltsim/saltsim/sim/x/document"
)

// acceptFormat is the version of the file of accepted differences.
const acceptFormat = 1

// unknownKind is that of an entry which accepts that something could not be compared.
const unknownKind = "unknown"

// Acceptance says that some differences are meant.
type Acceptance struct {
	document.Place
	Kind    string `yaml:"kind,required" oneof:"compile gone deprecation pillar top state order file dry-run unknown"`
	Subject string `yaml:"subject,required"`
	Change  string `yaml:"change" oneof:"added removed changed fails mended"`
	Minions string `yaml:"minions" default:"*"`
	Reason  string `yaml:"reason"`
	used    bool
}

type acceptFile struct {
	document.Place
	Format   int          `yaml:"format,required"`
	Accepted []Acceptance `yaml:"accepted,required"`
}

// ReadAccepted reads a file of accepted differences.
func ReadAccepted(name string) ([]Acceptance, error) {
	var file acceptFile
	err := document.ReadFile(name, acceptFormat, "a mapping with format and accepted", &file)
	return file.Accepted, err
}

// accepts goes by the real subject. The master's own findings have the id "".
func (c *comparison) accepts(id, kind, subject string, change sitediff.Change) (accepted bool) {
	matches := func(pattern, text string) bool { return pattern == text || glob.Match(pattern, text) }
	for i := range c.Accepted {
		if a := &c.Accepted[i]; a.Kind == kind && matches(a.Subject, subject) && matches(a.Minions, id) && (a.Change == "" || a.Change == string(change)) {
			a.used, accepted = true, true
		}
	}
	return accepted
}

var (
	mask       = regexp.MustCompile(`\[(?:pillar \d+|withheld[^\]]*|redacted)\]`)
	escapeGlob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace
)

// Draft is a file that would accept each difference of a report that is not accepted yet.
func Draft(report sitediff.Report) ([]byte, error) {
	file := acceptFile{Format: acceptFormat}
	for _, group := range append([]sitediff.Group{{Findings: report.Master}}, report.Groups...) {
		for _, d := range group.Differences {
			pieces := mask.Split(d.Subject, -1)
			for i, piece := range pieces {
				pieces[i] = escapeGlob(piece)
			}
			entry := Acceptance{Kind: string(d.Kind), Subject: strings.Join(pieces, "*"), Change: string(d.Change)}
			if !d.Accepted && !slices.Contains(file.Accepted, entry) {
				file.Accepted = append(file.Accepted, entry)
			}
		}
	}
	text, err := document.Text(document.Encode(file))
	return append([]byte("# Keep the entries that you mean, give each a reason, and pass the file as --accept.\n"), text...), err
}
