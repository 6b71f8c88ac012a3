package catalog

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/sim/x/suggest"
)

// usualFolder is where a tag that no built-in scenario has is looked for, if no path is given.
const usualFolder = "./scenarios"

// withOwnTags rewrites each @TAG that no built-in scenario has as PATH@TAG, for each path among the selectors.
func withOwnTags(selectors []string, builtIn []Entry) []string {
	var tags, paths, others []string
	for _, selector := range selectors {
		tag, isTag := strings.CutPrefix(selector, "@")
		isBuiltIn := slices.ContainsFunc(builtIn, func(e Entry) bool { return isTag && slices.Contains(e.Tags, tag) || e.Name == selector })
		switch _, err := os.Stat(selector); {
		case isTag && !isBuiltIn:
			tags = append(tags, tag)
		case err == nil && !isBuiltIn:
			paths = append(paths, selector)
		default:
			others = append(others, selector)
		}
	}
	if _, err := os.Stat(usualFolder); err == nil && len(paths) == 0 {
		paths = []string{usualFolder}
	}
	if len(tags) == 0 || len(paths) == 0 {
		return selectors
	}
	for _, tag := range tags {
		others = append(others, strings.Join(paths, pathSeparator)+"@"+tag)
	}
	return others
}

// pathSeparator can be in no path.
const pathSeparator = "\x00"

// cutTag reads PATH@TAG, unless a file has that very name.
func cutTag(selector string) (paths []string, tag string, found bool) {
	at := strings.LastIndex(selector, "@")
	if _, err := os.Stat(selector); at <= 0 || err == nil || strings.Contains(selector[at:], "/") || IsFile(selector) {
		return nil, "", false
	}
	return strings.Split(selector[:at], pathSeparator), selector[at+1:], true
}

// loadTagged loads those of the user's scenarios that have a tag. known are the other tags that may have been meant.
func loadTagged(paths []string, tag string, known []string) (tagged []Entry, err error) {
	for _, path := range paths {
		entries, err := loadPath(path)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if known = append(known, entry.Tags...); slices.Contains(entry.Tags, tag) {
				tagged = append(tagged, entry)
			}
		}
	}
	if len(tagged) == 0 {
		return nil, fmt.Errorf("%s: %w", strings.Join(paths, ", "), suggest.Unknown("tag", tag, known))
	}
	return tagged, nil
}
