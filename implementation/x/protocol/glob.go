package protocol

import "github.com/saltsim/saltsim/implementation/internal/base/pyval"

// Glob matches as Salt does: * and ? cross slashes and lines, and [a-z] and [!a-z] are sets.
func Glob(glob, text string) bool { return pyval.Fnmatch(text, glob) }
