package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/site/onedir"
	"github.com/saltsim/saltsim/harness/internal/track"
	"github.com/saltsim/saltsim/reports/x/result"
)

// AimAtBug chooses the Salt on which to show a bug, for a user who has named none, and says what it chose. With fixed,
// that is one which has the fix. It leaves saltgo if that has a defect for the bug, or no release can be fetched.
func (o *Options) AimAtBug(selector string, fixed bool) (why string, err error) {
	entry, _, err := selectBug(selector)
	if err != nil {
		return "", err
	}
	affected := entry.Upstream.Affected
	switch {
	case len(entry.Defects) > 0 || o.Defect != "":
		return "", nil
	case fixed:
		return o.aimAtFix(entry)
	}
	seen, err := releasesSeen(entry, result.Fail)
	if err != nil {
		return "", err
	}
	// Its supposed fix may have been seen to fail too, and the report's own release comes first.
	reported := slices.DeleteFunc(slices.Clone(seen), func(version string) bool { return !slices.Contains(affected, version) })
	for _, candidates := range [][]string{reported, seen, affected} {
		if version := newestArchive(candidates); version != "" {
			o.Targets = []string{version}
			return fmt.Sprintf("saltgo has no seeded defect for this bug, so it runs on Salt %s, which is affected.", version), nil
		}
	}
	if len(affected) > 0 {
		why = "saltgo has no seeded defect for this bug, and no affected release has an archive. To see it, pass an affected Salt as --target."
	}
	return why, nil
}

func (o *Options) aimAtFix(entry catalog.Entry) (why string, err error) {
	version := newestArchive([]string{entry.Upstream.Fixed})
	if version == "" {
		return "", fmt.Errorf("%s names no release with the fix that has an archive (fixed: %s); pass a Salt that has the fix as --target",
			entry.Name, cmp.Or(entry.Upstream.Fixed, "no release known"))
	}
	o.Targets = []string{version}
	return fmt.Sprintf("It runs on Salt %s, which has the fix.", version), nil
}

// releasesSeen lists those on which a built-in scenario's kept runs have a verdict.
func releasesSeen(entry catalog.Entry, verdict result.Verdict) (versions []string, err error) {
	if entry.Source.Dir != "" {
		return nil, nil
	}
	sightings, err := track.Of(entry.Scenario)
	if err != nil {
		return nil, InternalError{err}
	}
	for _, sighting := range sightings {
		if sighting.Verdict == verdict {
			versions = append(versions, sighting.Version)
		}
	}
	return versions, nil
}

// newestArchive passes over commits, and releases that are too old.
func newestArchive(texts []string) string {
	var newest onedir.Version
	for _, text := range texts {
		if version, err := onedir.ParseVersion(text); err == nil && (newest == "" || version.Compare(newest) > 0) {
			newest = version
		}
	}
	return string(newest)
}
