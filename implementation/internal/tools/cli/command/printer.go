package command

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"

	"golang.org/x/term"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/tools/output"
	"github.com/saltsim/saltsim/implementation/value"
)

type outputFlags struct {
	name, file, stateOutput, stateVerbose string
	indent                                int
	appendToFile, noColor, forceColor     bool
}

// AddOutputFlags declares --out and its relatives.
func (inv *Invocation) AddOutputFlags() {
	flags, out := inv.Flags, &inv.output
	flags.StringVar(&out.name, "out", "", "print with this `outputter`, such as nested, json, yaml or txt")
	flags.IntVar(&out.indent, "out-indent", 0, "indent by this many `spaces`; a negative number gives one line")
	flags.StringVar(&out.file, "out-file", "", "write the output to this `file`")
	flags.BoolVar(&out.appendToFile, "out-file-append", false, "add to the output file instead of replacing it")
	flags.BoolVar(&out.noColor, "no-color", false, "never use colour")
	flags.BoolVar(&out.forceColor, "force-color", false, "use colour even when not on a terminal")
	flags.StringVar(&out.stateOutput, "state-output", "", "`style` of state results: full, terse, mixed, changes or filter")
	flags.StringVar(&out.stateVerbose, "state-verbose", "", "whether to show unchanged states: `True` or False")
	inv.Alias("out", "output")
	inv.Alias("out-indent", "output-indent")
	inv.Alias("out-file", "output-file")
	inv.Alias("out-file-append", "output-file-append")
	inv.Alias("no-color", "no-colour")
	inv.Alias("force-color", "force-colour")
	inv.Alias("state-output", "state_output")
	inv.Alias("state-verbose", "state_verbose")
}

// A Printer shows results as the output flags and the configuration ask.
type Printer struct {
	// Chosen is the outputter that the user asked for, if any. It overrides a result's own.
	Chosen string
	// Options are what the outputters are given.
	Options output.Options

	stdout io.Writer
	file   string
}

// Printer checks the output flags, before any work is done, and returns the printer that they describe.
func (inv *Invocation) Printer(cfg config.Output) (*Printer, error) {
	flags := inv.output
	printer := &Printer{
		Chosen: cmp.Or(flags.name, cfg.Outputter),
		stdout: inv.Stdout,
		file:   cmp.Or(flags.file, cfg.OutputFile),
	}
	if flags.name == "" && printer.Chosen == "nested" {
		printer.Chosen = ""
	}
	if !output.Exists(printer.Chosen) {
		return nil, Usagef("the outputter %q is not available", printer.Chosen)
	}
	cfg.StateOutput = cmp.Or(flags.stateOutput, cfg.StateOutput)
	if flags.stateVerbose != "" {
		verbose, err := strconv.ParseBool(flags.stateVerbose)
		if err != nil {
			return nil, Usagef("--state-verbose takes True or False, not %q", flags.stateVerbose)
		}
		cfg.StateVerbose.Off = !verbose
	}
	printer.Options = output.Options{
		Config: cfg, Indent: cfg.OutputIndent.Spaces,
		Color: flags.forceColor || cfg.ForceColor ||
			!flags.noColor && !cfg.Color.Off && printer.file == "" && IsTerminal(inv.Stdout),
	}
	if inv.Given("out-indent") {
		printer.Options.Indent = &flags.indent
	}
	if printer.file != "" {
		mode := os.O_TRUNC
		if flags.appendToFile || cfg.OutputFileAppend {
			mode = os.O_APPEND
		}
		if err := writeFile(printer.file, mode, ""); err != nil {
			return nil, Usagef("cannot write the output file: %v", err)
		}
	}
	return printer, nil
}

// Print shows one result. out is the outputter that the result itself asks for, or empty;
// a retcode other than zero colours it as a failure.
func (p *Printer) Print(data any, out string, retcode int) error {
	// Asking for highstate cannot make a state run of something else, so the result's own choice stands.
	if p.Chosen != "" && (p.Chosen != "highstate" || out == "") {
		out = p.Chosen
	}
	if !output.Exists(out) {
		slog.Warn("The result asks for an outputter that is not available; showing it nested", "outputter", out)
		out = "nested"
	}
	options := p.Options
	options.Retcode = retcode
	formatted, err := output.Format(out, data, options)
	if err != nil || formatted == "" {
		return err
	}
	if p.file != "" {
		return writeFile(p.file, os.O_APPEND, formatted+"\n")
	}
	_, err = fmt.Fprintln(p.stdout, formatted)
	return err
}

func writeFile(path string, mode int, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	if _, err := file.WriteString(content); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// PrintDocs shows a map of function names to their documentation.
func (p *Printer) PrintDocs(docs *value.Map) error {
	names, err := pyval.SortedKeys(docs)
	for _, name := range names {
		if err != nil {
			break
		}
		if p.Chosen != "" {
			err = p.Print(value.NewMap(name, docs.At(name)), "", 0)
		} else {
			_, err = io.WriteString(p.stdout, p.Options.Harmless(pyval.Str(name)+":\n"+pyval.Str(docs.At(name))+"\n\n"))
		}
	}
	return err
}
