package command

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/logging"
	"github.com/saltsim/saltsim/implementation/value"
)

type logFlags struct{ consoleLevel, file, fileLevel string }

// text returns a configuration option if it is a string.
func text(opts *value.Map, name string) string {
	setting, _ := opts.At(name).(string)
	return setting
}

// StartLogging sends slog's default logger to the console and the log file, as the flags and then the
// configuration say. A tool that cannot write the configured log file still gets the console; a daemon fails.
func (inv *Invocation) StartLogging(opts *value.Map) error {
	consoleName := cmp.Or(inv.log.consoleLevel, text(opts, "log_level"), "warning")
	consoleLevel, err := logging.ParseLevel(consoleName)
	if err != nil {
		return Usagef("%v", err)
	}
	fileLevel, err := logging.ParseLevel(cmp.Or(inv.log.fileLevel, text(opts, "log_level_logfile"), consoleName))
	if err != nil {
		return Usagef("%v", err)
	}
	sinks := []logging.Sink{{
		Writer: inv.Stderr, Level: consoleLevel,
		Layout: layout(opts, logging.ConsoleLayout, "log_fmt_console", cmp.Or(text(opts, "log_datefmt_console"), text(opts, "log_datefmt"))),
	}}
	if path := inv.logPath(opts); path != "" && fileLevel != logging.LevelQuiet {
		file, err := logging.Open(path)
		switch {
		case err == nil:
			inv.logFile = file
			sinks = append(sinks, logging.Sink{
				Writer: file, Level: fileLevel,
				Layout: layout(opts, logging.FileLayout, "log_fmt_logfile", text(opts, "log_datefmt_logfile")),
			})
		case inv.daemon.declared || inv.log.file != "":
			return fmt.Errorf("cannot open the log file: %w", err)
		}
	}
	slog.SetDefault(slog.New(logging.NewHandler(sinks...)))
	return nil
}

// logPath prefers the options that give some tools a log of their own in the master's configuration.
func (inv *Invocation) logPath(opts *value.Map) string {
	own := map[string]string{"salt-key": "key_logfile", "salt-api": "api_logfile", "salt-syndic": "syndic_log_file"}
	return cmp.Or(inv.log.file, text(opts, own[inv.Name]), text(opts, "log_file"))
}

func layout(opts *value.Map, standard logging.Layout, lineOption, date string) logging.Layout {
	return logging.Layout{
		Line: cmp.Or(text(opts, lineOption), standard.Line),
		Date: cmp.Or(date, standard.Date),
	}
}

func (inv *Invocation) closeLog() {
	if inv.logFile != nil {
		inv.logFile.Close()
	}
}
