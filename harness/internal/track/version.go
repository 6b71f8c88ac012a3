package track

import (
	"slices"
	"strconv"
	"strings"
)

// numbers reads the release at the start of a version, such as 3008.2 in "3008.2+7.gcaf7757572".
func numbers(version string) (parts []int) {
	release, _, _ := strings.Cut(version, "+")
	for text := range strings.SplitSeq(release, ".") {
		n, err := strconv.Atoi(text)
		if err != nil {
			return nil
		}
		parts = append(parts, n)
	}
	return parts
}

// hasFix reports whether a version is the fixing commit, the fixed release, or a later release of its series.
// Salt merges between series late, so a higher series proves nothing.
func hasFix(version, fixed string) bool {
	if !strings.Contains(fixed, ".") {
		_, commit, isCommit := strings.Cut(version, ".g")
		return isCommit && fixed != "" && (strings.HasPrefix(commit, fixed) || strings.HasPrefix(fixed, commit))
	}
	have, want := numbers(version), numbers(fixed)
	last := len(want) - 1
	return last > 0 && len(have) == len(want) && slices.Equal(have[:last], want[:last]) && have[last] >= want[last]
}
