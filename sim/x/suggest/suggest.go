// Package suggest finds what a mistyped name was meant to be.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown words the error for a name that is not among the known ones. kind is a noun, such as "scenario".
func Unknown(kind, name string, known []string) error {
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	nearest, least := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), candidate)
		if len(name) >= 3 && strings.HasPrefix(candidate, name) {
			distance = min(distance, 2)
		}
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, nearest)
	case len(known) == 0:
		return fmt.Errorf("unknown %s %q; there are none", kind, name)
	}
	return fmt.Errorf("unknown %s %q; expected one of: %s", kind, name, strings.Join(known, ", "))
}
