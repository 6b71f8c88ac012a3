package fault

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Disk keeps a daemon from writing.
type Disk struct {
	OnHost
	Is string `yaml:"is,required" oneof:"full read-only"`
}

// About implements document.Kind.
func (*Disk) About() document.About {
	return document.About{Name: "disk", Doc: "The disk with the daemon's `cache`, `pki` and `var` folders is full or read-only. For the whole run they then lie on " +
		"128 MB of memory, behind links. Files that are open already stay writable on a read-only disk."}
}

// Need implements scenario.Fault.
func (f *Disk) Need(n *scenario.Needs, step *scenario.Step) {
	f.OnHost.Need(n, step)
	n.Disks = append(n.Disks, f.Node)
}

// Begin implements engine.Fault.
func (f *Disk) Begin(ctx context.Context, p *engine.Player, o *engine.Occasion) error {
	return f.begin(p, o, func(host *site.Host) error {
		if f.Is == "full" {
			return host.FillDisk(ctx, o.ID)
		}
		return host.LockDisk(ctx, o.ID)
	})
}
