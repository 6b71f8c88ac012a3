package command

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/logging"
	"github.com/saltsim/saltsim/implementation/internal/config"
)

type logFlags struct{ consoleLevel, file, fileLevel string }

// StartLogging sends slog's default logger to the console and the log file, as the flags and then the
// configuration say. A tool that cannot write the configured log file still gets the console; a daemon fails.
func (inv *Invocation) StartLogging(cfg config.Logging) error {
	consoleName := cmp.Or(inv.log.consoleLevel, cfg.LogLevel, "warning")
	consoleLevel, err := logging.ParseLevel(consoleName)
	if err != nil {
		return Usagef("%v", err)
	}
	fileLevel, err := logging.ParseLevel(cmp.Or(inv.log.fileLevel, cfg.LogLevelLogfile, consoleName))
	if err != nil {
		return Usagef("%v", err)
	}
	sinks := []logging.Sink{{
		Writer: inv.Stderr, Level: consoleLevel,
		Layout: layout(logging.ConsoleLayout, cfg.ConsoleLineFormat, cmp.Or(cfg.ConsoleDateFormat, cfg.DateFormat)),
	}}
	if path := inv.logPath(cfg); path != "" && fileLevel != logging.LevelQuiet {
		file, err := logging.Open(path)
		switch {
		case err == nil:
			inv.logFile = file
			sinks = append(sinks, logging.Sink{
				Writer: file, Level: fileLevel,
				Layout: layout(logging.FileLayout, cfg.FileLineFormat, cfg.FileDateFormat),
			})
		case inv.daemon.declared || inv.log.file != "":
			return fmt.Errorf("cannot open the log file: %w", err)
		}
	}
	slog.SetDefault(slog.New(logging.NewHandler(sinks...)))
	return nil
}

func (inv *Invocation) logPath(cfg config.Logging) string { return cmp.Or(inv.log.file, cfg.LogFile) }

func layout(standard logging.Layout, line, date string) logging.Layout {
	return logging.Layout{Line: cmp.Or(line, standard.Line), Date: cmp.Or(date, standard.Date)}
}

func (inv *Invocation) closeLog() {
	if inv.logFile != nil {
		inv.logFile.Close()
	}
}
