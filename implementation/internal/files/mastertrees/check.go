package mastertrees

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// CheckPillar reports the ext_pillar sources that do not exist.
func (t *Trees) CheckPillar(ctx context.Context) error {
	var problems []error
	if slices.ContainsFunc(t.cfg.ExtPillar, func(entry any) bool { _, ok := entry.(*value.Map); return !ok }) {
		problems = append(problems, errors.New("option ext_pillar must be a list that maps each source to its settings"))
	}
	for name := range t.sources {
		if slices.Contains([]string{"cmd_yaml", "cmd_json", "git", "gpg", "stack", "file_tree"}, name) {
			continue
		}
		library := t.pythonPillars(ctx)
		if library.Has(name + ".ext_pillar") {
			continue
		}
		if _, err := t.Files.Find("base", "_pillar/"+name+".py"); err == nil && library.Failures[name] == "" {
			slog.Warn("Every pillar reports an error until this source is synced with saltutil.sync_pillar", "ext_pillar", name)
			continue
		}
		problems = append(problems, errors.New(strings.TrimSpace(fmt.Sprintf(
			"option ext_pillar: the source %s is not available, and ignoring it is not safe\n%s", name, library.Failures[name]))))
	}
	return errors.Join(problems...)
}
