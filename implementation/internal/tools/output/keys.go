package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// keys shows salt-key's listings: by key directory, either names or a map of name to key or fingerprint.
func keys(data any, options Options) (string, error) {
	listing, isMap := data.(*value.Map)
	if !isMap {
		return "", ErrShape
	}
	colors := options.Palette()
	sections := map[any]struct{ title, titleColor, color string }{
		"local":            {"Local Keys:", colors.LightMagenta, colors.Magenta},
		"minions":          {"Accepted Keys:", colors.LightGreen, colors.Green},
		"minions_denied":   {"Denied Keys:", colors.LightMagenta, colors.Magenta},
		"minions_pre":      {"Unaccepted Keys:", colors.LightRed, colors.Red},
		"minions_rejected": {"Rejected Keys:", colors.LightBlue, colors.Blue},
	}
	var text strings.Builder
	for _, directory := range sortedKeys(listing) {
		section, known := sections[directory]
		if !known {
			return "", ErrShape
		}
		var lines []string
		switch entries := listing.At(directory).(type) {
		case []any:
			for _, name := range entries {
				lines = append(lines, pyval.Str(name))
			}
			slices.Sort(lines)
		case *value.Map:
			for _, name := range sortedKeys(entries) {
				lines = append(lines, pyval.Str(name)+":  "+pyval.Str(entries.At(name)))
			}
		default:
			return "", ErrShape
		}
		fmt.Fprintln(&text, section.titleColor+section.title+colors.End)
		for _, line := range lines {
			fmt.Fprintln(&text, section.color+options.Harmless(line)+colors.End)
		}
	}
	return text.String(), nil
}
