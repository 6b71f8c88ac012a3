package site

import (
	"context"
	"path/filepath"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

// proxyFile takes the place of a minion's.
const proxyFile = "proxy"

type proxyOptions struct {
	Proxy struct {
		Type string   `salt:"proxytype"`
		IDs  []string `salt:"ids,omitempty"`
	} `salt:"proxy"`
	Meta string `salt:"metaproxy,omitempty"`
}

// configureProxy says in files what Salt usually takes from pillar, which is left to the scenario. A deltaproxy reads a
// folder for each id that it controls.
func (d *Daemon) configureProxy(ctx context.Context, minion minionOptions) error {
	var own proxyOptions
	own.Proxy.Type = d.ProxyType
	var files []agent.File
	for _, id := range d.Controls {
		files = append(files, agent.File{Path: filepath.Join(configFolder, proxyFile+".d", id, "proxy.conf"), Text: saltyaml.Dump(value.From(own))})
	}
	if len(d.Controls) > 0 {
		own.Proxy.Type, own.Proxy.IDs, own.Meta = "deltaproxy", d.Controls, "deltaproxy"
	}
	if err := d.Host.Write(ctx, files...); err != nil {
		return err
	}
	minion.ID = ""
	return d.writeConfig(ctx, minion, own, d.Config.Map())
}

// startCommand is that of the daemon itself.
func (d *Daemon) startCommand() (argv, env []string) {
	if d.ProxyType != "" {
		return d.command(d.Program(), "-c", d.ConfigDir(), "--proxyid="+d.Name)
	}
	return d.command(d.Program(), "-c", d.ConfigDir())
}
