// Package glob is Salt's glob.
//
// Like everything under x, it may change in any release.
package glob

import "github.com/saltsim/saltsim/implementation/internal/base/pyval"

// Match matches as Salt does: * and ? cross slashes and lines, and [a-z] and [!a-z] are sets.
func Match(glob, text string) bool { return pyval.Fnmatch(text, glob) }
