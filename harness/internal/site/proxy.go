package site

import "context"

// proxyFile takes the place of a minion's.
const proxyFile = "proxy"

type proxyOptions struct {
	Proxy struct {
		Type string   `salt:"proxytype"`
		IDs  []string `salt:"ids,omitempty"`
	} `salt:"proxy"`
	Meta string `salt:"metaproxy,omitempty"`
}

// configureProxy says in its file what Salt usually takes from pillar.
func (d *Daemon) configureProxy(ctx context.Context, minion minionOptions) error {
	var own proxyOptions
	own.Proxy.Type = d.ProxyType
	if len(d.Controls) > 0 {
		own.Proxy.Type, own.Proxy.IDs, own.Meta = "deltaproxy", d.Controls, "deltaproxy"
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
