package folder

import (
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/run/shell"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/redact"
)

const withheldSetting = record.WithheldMask + "]"

var (
	// setFlag matches --set and its word in what shell.Line writes.
	setFlag  = regexp.MustCompile(`--set (?:'[^']*'|\\'|[^\s'])+|--set=\S+|'--set=[^']*'(?:\\'|'[^']*')*`)
	varyFlag = regexp.MustCompile(strings.ReplaceAll(setFlag.String(), "--set", "--vary"))
	// plainSetting is too short to be a secret.
	plainSetting = regexp.MustCompile(`^(?i:true|false|\d{0,2}|\d{1,3}(?:ms|[smh]|[kmg]b))$`)
)

// settings has what records say of each parameter that was set. A value that they hide may be pillar.
type settings map[string][]string

func (s settings) add(header record.Header) {
	for name, text := range header.Params {
		s[name] = append(s[name], text)
	}
}

// command hides secrets in a command line, and the value of each --set unless records show it and none hides it.
func (s settings) command(line string) string {
	line = varyFlag.ReplaceAllStringFunc(line, func(flag string) string {
		key, _, _ := strings.Cut(strings.TrimLeft(flag, "'")[len("--vary="):], "=")
		key = strings.Trim(key, "' ")
		if param, _, _ := strings.Cut(key, "."); len(s[param]) == 0 || slices.ContainsFunc(s[param], record.HasMask) {
			return shell.Line("--vary", key+"="+withheldSetting)
		}
		return flag
	})
	return new(redact.Secrets).Command(setFlag.ReplaceAllStringFunc(line, func(flag string) string {
		unquoted := strings.NewReplacer(`\'`, "'", "'", "").Replace(flag)
		name, text, _ := strings.Cut(unquoted[len("--set="):], "=")
		recorded := s[name]
		hidden := slices.IndexFunc(recorded, record.HasMask)
		switch {
		case hidden >= 0:
			return shell.Line("--set", name+"="+recorded[hidden])
		case text == withheldSetting && len(slices.Compact(slices.Clone(recorded))) == 1:
			return shell.Line("--set", name+"="+recorded[0]) // The manifest of a run that was killed lacks it.
		case slices.Contains(recorded, text) || plainSetting.MatchString(text) || record.HasMask(text):
			return flag
		}
		return shell.Line("--set", name+"="+withheldSetting)
	}))
}
