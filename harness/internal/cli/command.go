package cli

import (
	"os"
	"regexp"
	"strconv"
	"strings"
)

var needsNoQuotes = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// shellLine joins words so that a POSIX shell splits them as they were.
func shellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !needsNoQuotes.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// commandLine is the command that is running.
func commandLine() string { return shellLine(append([]string{"saltsim"}, os.Args[1:]...)...) }

// commandFor is the command that plays one row again, with all that the run chose spelled out.
func (r *runner) commandFor(w row) string {
	t := w.first()
	words := []string{"saltsim", "run", t.entry.Name}
	if w.proving {
		words[1] = "prove"
	}
	if source := t.entry.Source; source.Dir != "" && strings.Contains(source.Path, "/") {
		words[2] = source.Path
	} else if source.Dir != "" {
		words[2] = "./" + source.Path
	}
	flag := func(name, value, standard string) {
		if value != standard {
			words = append(words, "--"+name, value)
		}
	}
	flag("target", r.targets[t.target], "go")
	flag("minion-target", r.minionTarget, "")
	flag("runtime", r.stages[t.target].Runtime.Name(), "")
	if r.unconfined {
		words = append(words, "--unconfined")
	}
	flag("defect", t.defect, "")
	if len(t.transports) == 1 && (r.transport != "" || len(t.entry.Transports) > 1) {
		flag("transport", t.transports[0], "")
	}
	if !w.proving || r.minionsGiven {
		flag("minions", t.params[minionsParam], "")
	}
	for _, setting := range r.set {
		if key, _, _ := strings.Cut(setting, "="); t.takes(key) {
			flag("set", setting, "")
		}
	}
	for _, root := range r.states {
		flag("states", root, "")
	}
	for _, root := range r.pillar {
		flag("pillar", root, "")
	}
	flag("seed", strconv.FormatUint(r.seed, 10), "1")
	return shellLine(words...)
}
