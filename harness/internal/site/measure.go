package site

import (
	"cmp"
	"context"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

var portsByName = map[string]int{"publish": publishPort, "request": requestPort, "api": apiPort}

// Measure takes a sample of just what a gauge selects.
func (d *Daemon) Measure(ctx context.Context, g scenario.Gauge) (record.Sample, error) {
	part := agent.Part{Node: d.Name, Process: g.Process, Owner: g.Owner}
	if g.Port != "" {
		part.Port = d.site.port(portsByName[g.Port])
	}
	sample, err := d.Host.SamplePart(ctx, part)
	if sample.Node = g.Label(d.Name); err != nil {
		return sample, err
	}
	return sample, d.AddCostly(ctx, g, &sample)
}

// AddCostly adds a gauge's measure to a sample, if it is one that samples lack unless it is asked for.
func (d *Daemon) AddCostly(ctx context.Context, g scenario.Gauge, sample *record.Sample) (err error) {
	switch {
	case g.Of.IsOfFolder():
		sample.Cache = &record.Cache{}
		*sample.Cache, err = d.Host.Weigh(ctx, cmp.Or(g.Folder, d.ownFolders("cache")[0]))
	case g.Of == scenario.Goroutines:
		sample.Goroutines, err = d.Host.Goroutines(ctx, d.Name)
		sample.Goroutines = cmp.Or(sample.Goroutines, record.Unreported)
	}
	return err
}
