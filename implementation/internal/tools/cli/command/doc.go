// Package command holds what Salt's command-line tools share: flags, logging, printing, exit codes and
// the life of a daemon. A tool declares its flags, parses, loads its configuration and gets to work:
//
//	inv.Describe("[options]", "Run the master.")
//	inv.AddDaemonFlags()
//	if err := inv.Parse(); err != nil {
//		return err
//	}
//	cfg, err := config.LoadMaster(inv.ConfigFile("master"))
//	if err != nil {
//		return err
//	}
//	return inv.RunDaemon(ctx, &cfg.Daemon, func(ctx context.Context) error { return serve(ctx, cfg) })
//
// A tool that is not a daemon calls AddOutputFlags before Parse, and StartLogging and Printer after it.
// It ends with a chosen status by returning Exit, Failf or Usagef; any other error is printed and gives 1.
package command
