package command

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/saltsim/saltsim/implementation/internal/base/logging"
	"github.com/saltsim/saltsim/implementation/internal/base/release"
)

// Streams are a tool's standard input, output and error.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// An Invocation is one run of one tool.
type Invocation struct {
	// AsRoot, if set, is what a daemon does just before it changes to another user.
	AsRoot func() error

	Streams
	// Name is the tool's name in Salt, such as salt-master.
	Name string
	// Flags already holds the flags that every tool has.
	Flags *pflag.FlagSet
	// Args holds the positional arguments once Parse has run.
	Args []string
	// ConfigDir is the directory named by -c.
	ConfigDir string

	commandLine       []string
	synopsis, purpose string
	aliases           map[string]string
	log               logFlags
	logFile           io.Closer
	input             *bufio.Reader
	output            outputFlags
	daemon            daemonFlags
}

// New prepares a run of the named tool with the arguments that followed its name.
func New(name string, args []string, streams Streams) *Invocation {
	inv := &Invocation{
		Streams: streams, Name: name, commandLine: args,
		Flags: pflag.NewFlagSet(name, pflag.ContinueOnError), aliases: map[string]string{},
	}
	flags := inv.Flags
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	flags.BoolP("help", "h", false, "show this help and exit")
	flags.Bool("version", false, "show the version and exit")
	flags.BoolP("versions-report", "V", false, "show the versions of saltgo, its libraries and the system, and exit")
	flags.String("saltfile", "", "read default flags from this `file` (default ./Saltfile, then ~/.salt/Saltfile)")
	flags.StringVarP(&inv.ConfigDir, "config-dir", "c", cmp.Or(os.Getenv("SALT_CONFIG_DIR"), "/etc/salt"),
		"read the configuration from this `directory`")
	levelShorthand := "l"
	if name == "salt-key" {
		levelShorthand = "" // there -l lists keys
	}
	flags.StringVarP(&inv.log.consoleLevel, "log-level", levelShorthand, "", "console log `level`: "+logging.LevelNames)
	flags.StringVar(&inv.log.file, "log-file", "", "write the log to this `file`")
	flags.StringVar(&inv.log.fileLevel, "log-file-level", "", "log `level` of the log file")
	flags.Bool("hard-crash", false, "accepted for Salt's sake; errors are always shown in full")
	return inv
}

// Describe sets what --help says: the arguments that follow the tool's name, and what the tool does.
func (inv *Invocation) Describe(synopsis, purpose string) {
	inv.synopsis, inv.purpose = synopsis, purpose
}

// Alias gives a flag further long names.
func (inv *Invocation) Alias(flag string, others ...string) {
	for _, other := range others {
		inv.aliases[other] = flag
	}
	inv.Flags.Lookup(flag).Usage += " (also --" + strings.Join(others, ", --") + ")"
}

// Parse reads the command line. After answering --help, --version or --versions-report it returns Exit(0).
func (inv *Invocation) Parse() error {
	if err := inv.ParseMore(inv.commandLine); err != nil {
		return err
	}
	switch {
	case inv.Flags.Changed("help"):
		fmt.Fprintf(inv.Stdout, "%s\n\n%s\n\nOptions:\n%s", inv.usageLine(), inv.purpose, inv.Flags.FlagUsagesWrapped(110))
	case inv.Flags.Changed("version"):
		fmt.Fprintln(inv.Stdout, release.Line(inv.Name))
	case inv.Flags.Changed("versions-report"):
		fmt.Fprintln(inv.Stdout, release.Report())
	default:
		if err := inv.applySaltfile(); err != nil {
			return err
		}
		return inv.checkConfigDir()
	}
	return Exit(0)
}

// ParseMore reads further flags and arguments, as if they had followed the others.
func (inv *Invocation) ParseMore(args []string) error {
	inv.Flags.SetNormalizeFunc(inv.resolver())
	if err := inv.Flags.Parse(args); err != nil {
		return Usagef("%v", err)
	}
	inv.Args = append(inv.Args, inv.Flags.Args()...)
	return nil
}

// resolver maps aliases to their flags, and also unambiguous prefixes, which Salt's option parser accepts.
func (inv *Invocation) resolver() func(*pflag.FlagSet, string) pflag.NormalizedName {
	flagOf := map[string]string{}
	inv.Flags.VisitAll(func(flag *pflag.Flag) { flagOf[flag.Name] = flag.Name })
	for alias, flag := range inv.aliases {
		flagOf[alias] = flag
	}
	return func(_ *pflag.FlagSet, given string) pflag.NormalizedName {
		if flag, exact := flagOf[given]; exact {
			return pflag.NormalizedName(flag)
		}
		var candidates []string
		for name, flag := range flagOf {
			if strings.HasPrefix(name, given) && !slices.Contains(candidates, flag) {
				candidates = append(candidates, flag)
			}
		}
		if len(candidates) == 1 {
			return pflag.NormalizedName(candidates[0])
		}
		return pflag.NormalizedName(given)
	}
}

// Given reports whether the tool has this flag and the user set it.
func (inv *Invocation) Given(flag string) bool {
	found := inv.Flags.Lookup(flag)
	return found != nil && found.Name == flag && found.Changed
}

// checkConfigDir refuses a mistyped -c, which would otherwise run the tool on the defaults.
func (inv *Invocation) checkConfigDir() error {
	if inv.Given("config-dir") {
		if info, err := os.Stat(inv.ConfigDir); err != nil || !info.IsDir() {
			return Usagef("the configuration directory %s does not exist", inv.ConfigDir)
		}
	}
	var err error
	inv.ConfigDir, err = filepath.Abs(inv.ConfigDir)
	return err
}

// ConfigFile returns the path of the "master" or "minion" configuration file.
// Without -c, SALT_MASTER_CONFIG or SALT_MINION_CONFIG may name it.
func (inv *Invocation) ConfigFile(role string) string {
	if named := os.Getenv("SALT_" + strings.ToUpper(role) + "_CONFIG"); named != "" && !inv.Given("config-dir") {
		return named
	}
	return filepath.Join(inv.ConfigDir, role)
}

func (inv *Invocation) usageLine() string {
	return "Usage: " + inv.Name + " " + cmp.Or(inv.synopsis, "[options]")
}
