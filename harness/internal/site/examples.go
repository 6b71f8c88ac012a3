package site

import (
	"context"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// Examples lets a person into the site, and gives commands that reach it from their shell. It may be called once.
func (s *Site) Examples(ctx context.Context) ([][]string, error) {
	master := s.Master()
	examples := [][]string{master.example("salt", "*", "test.ping"), master.example("salt-run", "state.event", "pretty=True")}
	var opened []*Host
	for _, d := range s.Daemons {
		if d.Role == scenario.Minion && d.ProxyType == "" {
			examples = append(examples, d.example("salt-call", "test.ping"))
		}
		if slices.Contains(opened, d.Host) {
			continue
		}
		opened = append(opened, d.Host)
		_, env := d.command("salt")
		if err := d.Host.OpenDoor(ctx, env); err != nil {
			return nil, err
		}
	}
	return examples, nil
}

func (d *Daemon) example(tool string, args ...string) []string {
	argv, _ := d.command(tool, append([]string{"-c", d.ConfigDir()}, args...)...)
	return slices.Concat(d.Host.Saltsim, []string{"enter", d.Host.Info.Root}, argv)
}
