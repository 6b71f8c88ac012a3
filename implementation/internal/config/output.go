package config

import (
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// Output holds the options by which the tools print results. The zero value is Salt's defaults.
type Output struct {
	Outputter        string    `salt:"output,orFalse"`
	OutputFile       string    `salt:"output_file,orFalse"`
	OutputFileAppend bool      `salt:"output_file_append"`
	OutputIndent     Indent    `salt:"output_indent"`
	NestedIndent     int       `salt:"nested_indent"`
	Color            DefaultOn `salt:"color"`
	ForceColor       bool      `salt:"force_color"`
	StripColors      DefaultOn `salt:"strip_colors"`

	StateOutput        string    `salt:"state_output"`
	StateVerbose       DefaultOn `salt:"state_verbose"`
	StateOutputDiff    bool      `salt:"state_output_diff"`
	StateOutputProfile DefaultOn `salt:"state_output_profile"`
	StateOutputPct     bool      `salt:"state_output_pct"`
	// StateTabular is True for columns. Salt also takes a format string, which saltgo treats as False.
	StateTabular any `salt:"state_tabular"`
	// StateOutputExclude and StateOutputTerse list the results that state_output: filter hides and shortens.
	StateOutputExclude any `salt:"state_output_exclude"`
	StateOutputTerse   any `salt:"state_output_terse"`
}

// Indent is output_indent: a number of spaces, or the word pretty.
type Indent struct {
	// Spaces is nil for the outputter's default.
	Spaces *int
	Pretty bool
}

// UnmarshalValue reads the option.
func (i *Indent) UnmarshalValue(setting any) error {
	if spaces, isNumber := setting.(int64); isNumber {
		i.Spaces = new(int(spaces))
		return nil
	}
	if i.Pretty = setting == "pretty"; !i.Pretty && pyval.Truthy(setting) {
		return fmt.Errorf("expected a number or pretty, got %s", pyval.Repr(setting))
	}
	return nil
}

// Logging holds the options of the console's log and of the log file.
type Logging struct {
	LogFile           string `salt:"log_file,orFalse"`
	LogLevel          string `salt:"log_level,orFalse"`
	LogLevelLogfile   string `salt:"log_level_logfile,orFalse"`
	ConsoleLineFormat string `salt:"log_fmt_console"`
	FileLineFormat    string `salt:"log_fmt_logfile"`
	DateFormat        string `salt:"log_datefmt"`
	ConsoleDateFormat string `salt:"log_datefmt_console"`
	FileDateFormat    string `salt:"log_datefmt_logfile"`
}
