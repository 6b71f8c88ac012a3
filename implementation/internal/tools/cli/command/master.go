package command

import "github.com/saltsim/saltsim/implementation/internal/config"

// BesideMaster prepares a tool that runs on the master's host: it loads the master's configuration,
// starts logging and returns the printer for results.
func (inv *Invocation) BesideMaster() (*config.Master, *Printer, error) {
	cfg, err := config.LoadMaster(inv.ConfigFile("master"))
	if err != nil {
		return nil, nil, err
	}
	if err := inv.StartLogging(cfg.ForTool(inv.Name).Logging); err != nil {
		return nil, nil, err
	}
	printer, err := inv.Printer(cfg.Output)
	return cfg, printer, err
}
