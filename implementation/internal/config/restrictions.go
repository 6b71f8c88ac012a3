package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Restrictions are the options that turn modules off. As in Salt, all but the whitelist name modules by their files.
type Restrictions struct {
	WhitelistModules []string `salt:"whitelist_modules"`
	DisableModules   []string `salt:"disable_modules"`
	DisableStates    []string `salt:"disable_states"`
	DisableReturners []string `salt:"disable_returners"`
	DisableBeacons   []string `salt:"disable_beacons"`
	DisableEngines   []string `salt:"disable_engines"`
	DisableGrains    []string `salt:"disable_grains"`
}

// Disabled lists the files that are turned off among the extensions of a kind, such as "states".
func (r Restrictions) Disabled(kind string) []string {
	return map[string][]string{
		"modules": r.DisableModules, "states": r.DisableStates, "returners": r.DisableReturners,
		"beacons": r.DisableBeacons, "engines": r.DisableEngines, "grains": r.DisableGrains,
	}[kind]
}

// ForbidsFunction reports whether an execution function is turned off on a system of an os_family.
func (r Restrictions) ForbidsFunction(name, family string) bool {
	module, _, _ := strings.Cut(name, ".")
	if len(r.WhitelistModules) > 0 && !slices.Contains(r.WhitelistModules, module) && !slices.Contains(r.WhitelistModules, name) {
		return true
	}
	return slices.ContainsFunc(r.DisableModules, func(entry string) bool {
		return entry == module || entry == name || entry == saltFileOf(module, family)
	})
}

// ForbidsState reports whether disable_states turns a state function off.
func (r Restrictions) ForbidsState(name string) bool {
	module, _, _ := strings.Cut(name, ".")
	return slices.ContainsFunc(r.DisableStates, func(entry string) bool {
		return entry == module || entry == name || entry == module+"mod"
	})
}

// saltFileOf names the file that provides an execution module in Salt.
func saltFileOf(module, family string) string {
	switch module {
	case "pkg":
		if family == "Debian" {
			return "aptpkg"
		}
		return "yumpkg"
	case "service":
		return "systemd_service"
	case "shadow":
		return "linux_shadow"
	case "user", "group":
		return module + "add"
	}
	return module + "mod"
}

// fixedKinds are the kinds of Salt's modules that saltgo has built in and cannot turn off one by one.
const fixedKinds = "auths caches executors fileservers matchers netapis outputs pillars renders runners serializers tokens utils wheels"

// RefuseRestrictions reports the restrictions among the given options that saltgo cannot keep to.
func RefuseRestrictions(given *value.Map) error {
	problems := []error{RefuseDisabling(given, strings.Fields(fixedKinds)...)}
	for _, file := range textList(given.At("disable_grains")) {
		if file == "core" || file == "extra" {
			problems = append(problems, unsafeToIgnore("disable_grains", "turning the "+file+" grains off"))
		}
	}
	if pyval.Truthy(given.At("providers")) {
		problems = append(problems, unsafeToIgnore("providers", "replacing one module by another"))
	}
	return errors.Join(problems...)
}

// RefuseDisabling reports the disable_KIND options that are set for these kinds.
func RefuseDisabling(given *value.Map, kinds ...string) error {
	var problems []error
	for _, kind := range kinds {
		if option := "disable_" + kind; pyval.Truthy(given.At(option)) {
			problems = append(problems, unsafeToIgnore(option, "turning modules of this kind off"))
		}
	}
	return errors.Join(problems...)
}

func unsafeToIgnore(option, what string) error {
	return fmt.Errorf("option %s: %s is not available, and ignoring it is not safe", option, what)
}
