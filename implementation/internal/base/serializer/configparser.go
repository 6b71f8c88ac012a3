package serializer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

const defaultSection = "DEFAULT"

// writeConfig writes sections of options as Python's configparser does.
func writeConfig(v any) (string, error) {
	sections, ok := v.(*value.Map)
	if !ok {
		return "", fmt.Errorf("configparser can only serialize dictionaries, not a %s", pyval.TypeName(v))
	}
	var text strings.Builder
	names := sections.Keys()
	if at := slices.Index(names, any(defaultSection)); at >= 0 {
		names = slices.Insert(slices.Delete(names, at, at+1), 0, any(defaultSection))
	}
	for _, name := range names {
		options, ok := sections.At(name).(*value.Map)
		if !ok {
			return "", fmt.Errorf("the section %s must be a dictionary", pyval.Repr(name))
		}
		if name == defaultSection && options.Len() == 0 {
			continue
		}
		lowered := value.NewMap()
		for key, item := range options.All() {
			if item == nil {
				return "", fmt.Errorf("the option %s must have a value", pyval.Repr(key))
			}
			lowered.Set(strings.ToLower(pyval.Str(key)), strings.ReplaceAll(pyval.Str(item), "\n", "\n\t"))
		}
		fmt.Fprintf(&text, "[%s]\n", pyval.Str(name))
		for key, item := range lowered.All() {
			fmt.Fprintf(&text, "%s = %s\n", key, item)
		}
		text.WriteString("\n")
	}
	return text.String(), nil
}

// readConfig reads what writeConfig writes. Each section inherits the options of DEFAULT, which is not listed.
func readConfig(data []byte) (any, error) {
	sections := value.NewMap()
	var section *value.Map
	option, margin := "", 0
	for n, line := range strings.Split(string(data), "\n") {
		bare := strings.TrimSpace(line)
		indent, at := len(line)-len(strings.TrimLeft(line, " \t")), strings.IndexAny(bare, "=:")
		switch {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
		case option != "" && indent > margin:
			section.Set(option, pyval.Str(section.At(option))+"\n"+bare)
		case bare[0] == '[' && strings.Contains(bare, "]"):
			section, option = value.NewMap(), ""
			sections.Set(bare[1:strings.LastIndex(bare, "]")], section)
		case section == nil || at <= 0:
			return nil, fmt.Errorf("line %d is neither a section nor an option in one", n+1)
		default:
			option, margin = strings.ToLower(strings.TrimSpace(bare[:at])), indent
			section.Set(option, strings.TrimSpace(bare[at+1:]))
		}
	}
	defaults, _ := sections.At(defaultSection).(*value.Map)
	sections.Delete(defaultSection)
	for name, own := range sections.All() {
		sections.Set(name, pyval.Merge(defaults, own.(*value.Map), "overwrite", false))
	}
	return sections, nil
}
