package target

import "github.com/saltsim/saltsim/implementation/internal/base/pyval"

// GlobOrRegexp reports whether pattern covers all of text as a glob or as a
// regular expression, which is how autosign files and ACL user names are read.
func GlobOrRegexp(text, pattern string) bool {
	if pyval.Fnmatch(text, pattern) {
		return true
	}
	expression, err := pyval.Regexp(pattern, 0)
	if err != nil {
		return false
	}
	match, _ := expression.FullMatch(text)
	return match != nil
}
