package run

import (
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/shell"
)

// commandFor is the command that plays one row again, with all that the run chose spelled out.
func (r *Runner) commandFor(w Row) string {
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
	if catalog.IsCalibration(t.entry) {
		words = []string{"saltsim", "calibrate"}
	}
	flag := func(name, value, standard string) {
		if value != standard {
			words = append(words, "--"+name, value)
		}
	}
	if t.spans && t.target > 0 {
		words = append(words, "--target", r.Targets[0], "--target", r.Targets[t.target])
	} else {
		flag("target", r.Targets[t.target], "go")
	}
	flag("minion-target", r.MinionTarget, "")
	flag("runtime", r.placementOf(t).Runtime.Name(), "")
	if r.Unconfined {
		words = append(words, "--unconfined")
	}
	flag("defect", t.defect, "")
	if len(t.transports) == 1 && (r.Transport != "" || len(t.entry.Transports) > 1) {
		flag("transport", t.transports[0], "")
	}
	if !w.proving || r.MinionsGiven {
		flag("minions", t.params[MinionsParam], "")
	}
	for _, setting := range r.Set {
		if key, _, _ := strings.Cut(setting, "="); t.takes(key) {
			flag("set", setting, "")
		}
	}
	flag("site", r.Site, "")
	flag("grains", r.Grains, "")
	for _, root := range r.States {
		flag("states", root, "")
	}
	for _, root := range r.Pillar {
		flag("pillar", root, "")
	}
	flag("seed", strconv.FormatUint(r.Seed, 10), "1")
	return shell.Line(words...)
}
