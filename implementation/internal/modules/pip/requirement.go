package pip

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A requirement is a package as a state names it, such as django>=4.2,<5. One that is a URL or a file may have no name.
type requirement struct {
	text, name string
	conditions []string
}

func normalName(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "-", ".", "-").Replace(name))
}

func parseRequirement(text string) requirement {
	r := requirement{text: text}
	spec, _, _ := strings.Cut(text, ";")
	if _, egg, named := strings.Cut(spec, "#egg="); named {
		spec, _, _ = strings.Cut(egg, "&")
	} else if name, _, located := strings.Cut(spec, "@"); located && !strings.Contains(name, "/") {
		spec = name
	} else if strings.Contains(spec, "/") || strings.HasSuffix(spec, ".whl") {
		return r
	}
	end := strings.IndexAny(spec+" ", "[<>=!~( ")
	_, rest, hasExtras := strings.Cut(spec[end:], "]")
	if r.name = spec[:end]; !hasExtras {
		rest = spec[end:]
	}
	r.conditions = strings.FieldsFunc(strings.Join(strings.Fields(rest), ""), func(c rune) bool { return strings.ContainsRune(",()", c) })
	return r
}

var versionForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(a|b|c|rc|alpha|beta|pre|preview)[-_.]?(\d*))?` +
		`(?:(?:-|[-_.]?(?:post|rev|r)[-_.]?)(\d+))?(?:[-_.]?dev[-_.]?(\d+))?(?:\+.*)?$`)
})

// releaseParts is how many numbers of a release are compared.
const releaseParts = 8

// versionKey orders versions as PEP 440 does. It is nil for what is not one.
func versionKey(version string) []int {
	match := versionForm().FindStringSubmatch(strings.ToLower(version))
	if match == nil {
		return nil
	}
	number := func(text string, absent int) int {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return absent
	}
	key := make([]int, 1+releaseParts)
	for i, part := range append([]string{match[1]}, strings.Split(match[2], ".")...) {
		key[min(i, releaseParts)] = number(part, 0)
	}
	stage := map[string]int{"a": 1, "alpha": 1, "b": 2, "beta": 2, "c": 3, "rc": 3, "pre": 3, "preview": 3, "": 4}[match[3]]
	if match[3]+match[5] == "" && match[6] != "" {
		stage = 0
	}
	return append(key, stage, number(match[4], 0), number(match[5], -1), number(match[6], math.MaxInt))
}

func (r requirement) isMetBy(version string) bool {
	have := versionKey(version)
	return version != "" && !slices.ContainsFunc(r.conditions, func(condition string) bool {
		bound := strings.TrimLeft(condition, "<>=!~")
		operator := strings.TrimSuffix(condition, bound)
		prefix, wild := strings.CutSuffix(bound, ".*")
		wanted, parts := versionKey(prefix), min(strings.Count(prefix, ".")+2, releaseParts)
		if have == nil || wanted == nil || operator == "===" {
			return version != bound
		}
		order := slices.Compare(have, wanted)
		if wild {
			order = slices.Compare(have[:parts], wanted[:parts])
		}
		return !map[string]bool{
			"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0,
			"~=": order >= 0 && slices.Equal(have[:parts-1], wanted[:parts-1]),
		}[operator]
	})
}
