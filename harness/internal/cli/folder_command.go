package cli

import (
	"regexp"
	"strings"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/redact"
)

var (
	// setFlag matches --set and its word in what shellLine writes.
	setFlag = regexp.MustCompile(`--set (?:'[^']*'|\\'|[^\s'])+|--set=\S+|'--set=[^']*'(?:\\'|'[^']*')*`)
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
	return new(redact.Secrets).Command(setFlag.ReplaceAllStringFunc(line, func(flag string) string {
		unquoted := strings.NewReplacer(`\'`, "'", "'", "").Replace(flag)
		name, text, _ := strings.Cut(unquoted[len("--set="):], "=")
		shown := plainSetting.MatchString(text) || record.HasMask(text)
		for _, recorded := range s[name] {
			if record.HasMask(recorded) && recorded != text {
				return shellLine("--set", name+"="+recorded)
			}
			shown = shown || recorded == text
		}
		if shown {
			return flag
		}
		return shellLine("--set", name+"="+record.WithheldMask+"]")
	}))
}
