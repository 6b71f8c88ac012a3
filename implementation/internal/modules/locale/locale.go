// Package locale generates locales and sets the system's.
package locale

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("locale.list_avail", "List the locales that have been generated.", func(ctx context.Context, env *execution.Env, _ function.NoArgs) ([]string, error) {
			return generated(ctx)
		}),
		function.New("locale.avail", "Return whether a locale has been generated.", func(ctx context.Context, env *execution.Env, a localeArg) (bool, error) {
			names, err := generated(ctx)
			return slices.ContainsFunc(names, func(name string) bool { return normal(name) == normal(a.Locale) }), err
		}),
		function.New("locale.gen_locale", "Generate a locale.", generate),
		execution.Getter("locale.get_locale", "Return the system's LANG.", current),
		function.New("locale.set_locale", "Set the system's LANG.", set),
	}
}

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("locale.present", "Keep a locale generated.", present),
		state.New("locale.system", "Keep the system's locale.", system),
	}
}

type localeArg struct {
	Locale string `arg:"locale,required"`
}

func generated(ctx context.Context) ([]string, error) {
	out, err := systool.Run(ctx, "locale", "-a")
	return strings.Fields(out), err
}

// split reads "en_US.UTF-8@euro UTF-8".
func split(locale string) (language, codeset, modifier, charmap string) {
	name, charmap, _ := strings.Cut(locale, " ")
	name, modifier, _ = strings.Cut(name, "@")
	language, codeset, _ = strings.Cut(name, ".")
	return language, codeset, modifier, charmap
}

func normal(locale string) string {
	language, codeset, modifier, _ := split(locale)
	return strings.ToLower(language+"."+strings.ReplaceAll(codeset, "-", "")) + "@" + modifier
}

// setLine replaces the lines that match, or else appends one. As in Salt, the old text stays in a .bak file.
func setLine(file, pattern, line string) error {
	text, err := fsops.ReadOptional(file)
	if err != nil {
		return err
	}
	edited, err := textedit.Replacement{
		Pattern: pattern, Repl: line, Flags: textedit.Flags(pyval.Multiline), AppendIfNotFound: true, BackslashLiteral: true,
	}.Apply(text)
	if err == nil && edited != text && fsops.Exists(file) {
		err = fsops.WriteText(file+".bak", text)
	}
	if err != nil {
		return err
	}
	return fsops.WriteText(file, edited)
}

func generate(ctx context.Context, env *execution.Env, a localeArg) (bool, error) {
	language, codeset, modifier, charmap := split(a.Locale)
	name, _, _ := strings.Cut(a.Locale, " ")
	if err := cmp.Or(textedit.OneLine("A locale", a.Locale), systool.Operands(name)); err != nil {
		return false, err
	}
	if subprocess.Which("locale-gen") == "" {
		_, err := systool.Run(ctx, "localedef", "--force", "-i", strings.TrimSuffix(language+"@"+modifier, "@"), "-f", cmp.Or(charmap, codeset), name)
		return err == nil, err
	}
	supported := textedit.BareLines(hostinfo.Text("/usr/share/i18n/SUPPORTED"))
	at := slices.IndexFunc(supported, func(line string) bool { return normal(line) == normal(name) && strings.HasSuffix(line, charmap) })
	if at < 0 {
		return false, fmt.Errorf("The locale %s is not among those in /usr/share/i18n/SUPPORTED", a.Locale)
	}
	if err := setLine("/etc/locale.gen", `^\s*#\s*`+pyval.EscapeRegexp(supported[at])+`\s*$`, supported[at]+"\n"); err != nil {
		return false, err
	}
	_, err := systool.Run(ctx, "locale-gen")
	return err == nil, err
}

func settingsFile(env *execution.Env) string {
	if env.Grains().At("os_family") == "Debian" {
		return "/etc/default/locale"
	}
	return "/etc/locale.conf"
}

func current(env *execution.Env) (locale string) {
	for _, line := range textedit.BareLines(hostinfo.Text(settingsFile(env))) {
		if setting, ok := strings.CutPrefix(line, "LANG="); ok {
			locale = strings.Trim(setting, `"' `)
		}
	}
	return locale
}

func set(ctx context.Context, env *execution.Env, a localeArg) (bool, error) {
	// Shells read the file.
	if a.Locale == "" || strings.ContainsAny(a.Locale, "\"'`$\\\n\r") {
		return false, function.BadArguments("%q is not the name of a locale", a.Locale)
	}
	if systool.UnderSystemd() {
		if done, _ := systool.Succeeds(ctx, "localectl", "set-locale", "LANG="+a.Locale); done && current(env) == a.Locale {
			return true, nil // Debian 13 refuses it, and then the file is edited
		}
	}
	if subprocess.Which("update-locale") != "" {
		_, _ = systool.Run(ctx, "update-locale") // makes the file; it fails for a bad LANG, which is about to be replaced
	}
	return true, setLine(settingsFile(env), "^LANG=.*", `LANG="`+a.Locale+`"`)
}

func present(ctx context.Context, call *state.Call, a state.Named) (state.Result, error) {
	has, err := statecall.Ask[bool](ctx, call, "locale.avail", function.Positional(a.Name))
	switch {
	case has || err != nil:
		return state.Done("Locale %s is already present", a.Name), err
	case call.Test:
		return state.Pending("Locale %s needs to be generated", a.Name), nil
	}
	return statecall.Change(ctx, call, "locale.gen_locale", function.Positional(a.Name), state.Done("Generated locale %s", a.Name).With("locale", a.Name))
}

func system(ctx context.Context, call *state.Call, a state.Named) (state.Result, error) {
	now, err := statecall.Ask[string](ctx, call, "locale.get_locale", function.Args{})
	switch {
	case now == a.Name || err != nil:
		return state.Done("System locale %s already set", a.Name), err
	case call.Test:
		return state.Pending("System locale %s needs to be set", a.Name), nil
	}
	return statecall.Change(ctx, call, "locale.set_locale", function.Positional(a.Name), state.Done("Set system locale %s", a.Name).With("locale", a.Name))
}
