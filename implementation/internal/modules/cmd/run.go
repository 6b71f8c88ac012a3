package cmd

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/saltsim/saltsim/implementation/internal/base/charset"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/logging"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/minion/grains"
	"github.com/saltsim/saltsim/implementation/internal/modules/cp"
	"github.com/saltsim/saltsim/implementation/value"
)

// Result is what cmd.run_all returns.
type Result struct {
	PID     int    `salt:"pid"`
	Retcode int    `salt:"retcode"`
	Stdout  string `salt:"stdout"`
	Stderr  string `salt:"stderr"`
}

// options are the parameters that all the functions share.
type options struct {
	Cwd         string  `arg:"cwd"`
	Stdin       *string `arg:"stdin"`
	Runas       string  `arg:"runas"`
	Group       string  `arg:"group"`
	Shell       string  `arg:"shell"`
	PythonShell *bool   `arg:"python_shell"`
	Env         any     `arg:"env"`
	CleanEnv    bool    `arg:"clean_env"`
	Template    string  `arg:"template"`
	Rstrip      bool    `arg:"rstrip" default:"true"`
	Umask       string  `arg:"umask"`

	OutputEncoding    string             `arg:"output_encoding"`
	OutputLoglevel    string             `arg:"output_loglevel" default:"debug"`
	HideOutput        bool               `arg:"hide_output,keyword"`
	Timeout           time.Duration      `arg:"timeout,keyword"`
	ResetSystemLocale bool               `arg:"reset_system_locale,keyword" default:"true"`
	IgnoreRetcode     bool               `arg:"ignore_retcode,keyword"`
	Saltenv           string             `arg:"saltenv,keyword"`
	RedirectStderr    *bool              `arg:"redirect_stderr,keyword"`
	Background        bool               `arg:"bg,keyword"`
	RaiseErr          bool               `arg:"raise_err,keyword"`
	PrependPath       string             `arg:"prepend_path,keyword"`
	StdinRawNewlines  bool               `arg:"stdin_raw_newlines,keyword"`
	SuccessRetcodes   function.CommaList `arg:"success_retcodes,keyword"`
	SuccessStdout     function.CommaList `arg:"success_stdout,keyword"`
	SuccessStderr     function.CommaList `arg:"success_stderr,keyword"`
	Terminal          bool               `arg:"use_vt,keyword"`

	// Salt accepts any other keyword. They are the variables of a template.
	Extra *value.Map `arg:"**kwargs"`
}

// published reports whether an operator asked for this very call, as opposed to another function.
func (o options) published() bool { return o.Extra.Has("__pub_jid") }

func (o options) usesShell(env *execution.Env) bool {
	if o.PythonShell != nil {
		return *o.PythonShell
	}
	return o.Shell != "" || o.published() || env.Settings().CmdSafe.Off
}

// run runs a command given as one line or as a list of words.
func (o options) run(ctx context.Context, env *execution.Env, given any) (Result, error) {
	var words []string
	if err := function.Convert(given, &words); err != nil {
		return Result{}, function.BadArguments("Invalid value for 'cmd': %v", err)
	}
	_, isList := given.([]any)
	if o.Template != "" {
		texts := []*string{&o.Cwd}
		for i := range words {
			texts = append(texts, &words[i])
		}
		if err := cp.RenderInPlace(ctx, env, o.Template, o.Saltenv, texts...); err != nil {
			return Result{}, fmt.Errorf("Failed to execute cmd with error: %w", err)
		}
	}
	line := strings.Join(words, " ")
	if o.published() && !permitted(ctx, env, line) {
		return Result{}, logging.Withhold(fmt.Errorf(`The shell command "%s" is not permitted`, line), "A shell command is not permitted")
	}
	switch {
	case isList && (o.PythonShell == nil || !*o.PythonShell):
		return o.runWords(ctx, env, line, words)
	case o.usesShell(env):
		shell := cmp.Or(o.Shell, grains.Shell())
		if subprocess.Which(shell) == "" {
			return Result{}, fmt.Errorf("The shell %s is not available", shell)
		}
		return o.runWords(ctx, env, line, []string{shell, "-c", line})
	}
	words, err := subprocess.SplitWords(line)
	if err != nil {
		return Result{}, err
	}
	return o.runWords(ctx, env, line, words)
}

func permitted(ctx context.Context, env *execution.Env, line string) bool {
	matches := func(option string, patterns []string) (matched, configured bool) {
		// Grains and pillar may set these too, unless the config module is disabled.
		if setting, err := env.Call(ctx, "config.get", function.Positional(option, nil)); err == nil {
			patterns = nil
			_ = function.Convert(setting, &patterns)
		}
		return slices.ContainsFunc(patterns, func(p string) bool { return pyval.Fnmatch(line, p) }), len(patterns) > 0
	}
	denied, _ := matches("cmd_blacklist_glob", env.Settings().CmdBlacklist)
	allowed, restricted := matches("cmd_whitelist_glob", env.Settings().CmdWhitelist)
	return !denied && (allowed || !restricted)
}

// runWords runs a program and sets the job's retcode. line stands for it in messages.
func (o options) runWords(ctx context.Context, env *execution.Env, line string, argv []string) (Result, error) {
	command, err := o.command(ctx, argv)
	if err != nil {
		return Result{}, err
	}
	decode, err := decoder(o.OutputEncoding)
	if err != nil {
		return Result{}, err
	}
	if o.OutputLoglevel == "quiet" {
		line = redacted
	}
	finished, err := subprocess.Run(ctx, command)
	if err != nil {
		forLog := fmt.Sprintf("Unable to run command '%s', reason: %s", programOf(line), strings.ReplaceAll(err.Error(), argv[0], programOf(line)))
		return Result{}, logging.Withhold(fmt.Errorf("Unable to run command '%s', reason: %w", line, err), forLog)
	}

	result := Result{PID: finished.PID, Retcode: finished.Code, Stdout: decode(finished.Stdout), Stderr: decode(finished.Stderr)}
	if o.Rstrip {
		result.Stdout = strings.TrimRightFunc(result.Stdout, unicode.IsSpace)
		result.Stderr = strings.TrimRightFunc(result.Stderr, unicode.IsSpace)
	}
	if finished.TimedOut {
		result = Result{PID: finished.PID, Retcode: 1, Stdout: fmt.Sprintf("%s : Timed out after %g seconds", line, o.Timeout.Seconds())}
	} else if o.countsAsSuccess(result) {
		result.Retcode = 0
	}
	// As in Salt, a timeout shows in the result but not in the job's own retcode.
	env.SetRetcode(result.Retcode)
	if o.IgnoreRetcode || finished.TimedOut {
		env.SetRetcode(0)
	}
	o.log(ctx, line, result)
	if o.HideOutput {
		result.Stdout, result.Stderr = "", ""
	}
	return result, nil
}

func (o options) countsAsSuccess(result Result) bool {
	containsAny := func(text string, marks []string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
	}
	return slices.Contains(o.SuccessRetcodes, strconv.Itoa(result.Retcode)) ||
		containsAny(result.Stdout, o.SuccessStdout) || containsAny(result.Stderr, o.SuccessStderr)
}

// redacted stands for a command that is not to be shown.
const redacted = "REDACTED"

// programOf is all that the log may show of a line, whose arguments and variables may hold secrets.
func programOf(line string) string {
	words := strings.Fields(line)
	if len(words) == 0 || strings.ContainsAny(words[0], `=;|&<>("'`+"`") {
		return redacted
	}
	return words[0]
}

func (o options) log(ctx context.Context, line string, result Result) {
	level, err := logging.ParseLevel(o.OutputLoglevel)
	if err != nil {
		level = slog.LevelDebug
	}
	if level == logging.LevelQuiet {
		return
	}
	program := programOf(line)
	if result.Retcode != 0 && !o.IgnoreRetcode {
		level = max(level, slog.LevelError)
	}
	var output []any
	if !o.HideOutput && result.Stdout+result.Stderr != "" {
		// The note of a timeout quotes the line, and so may a shell.
		short := strings.NewReplacer(cmp.Or(strings.TrimSpace(line), program), program)
		output = []any{"stdout", short.Replace(result.Stdout), "stderr", short.Replace(result.Stderr)}
	}
	slog.Log(ctx, level, fmt.Sprintf("Command '%s' ended with return code: %d", program, result.Retcode), output...)
}

func (o options) command(ctx context.Context, argv []string) (subprocess.Command, error) {
	who, err := o.identify(ctx)
	if err != nil {
		return subprocess.Command{}, err
	}
	command := subprocess.Command{
		Argv: argv, Dir: cmp.Or(o.Cwd, who.startDir()), User: o.Runas, GID: who.gid, CleanEnv: o.CleanEnv,
		Umask: o.Umask, Timeout: o.Timeout, Background: o.Background, Terminal: o.Terminal, MergeStderr: o.RedirectStderr != nil && *o.RedirectStderr,
	}
	if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() || !filepath.IsAbs(command.Dir) {
		return command, fmt.Errorf("Specified cwd '%s' either not absolute or does not exist", command.Dir)
	}
	if _, err := strconv.ParseUint(o.Umask, 8, 9); o.Umask != "" && err != nil {
		return command, fmt.Errorf("Invalid umask: '%s'", o.Umask)
	}
	if o.Stdin != nil {
		command.Stdin = []byte(*o.Stdin)
		if !o.StdinRawNewlines {
			command.Stdin = []byte(strings.ReplaceAll(*o.Stdin, `\n`, "\n"))
		}
	}
	command.Env, err = o.environment(who.login)
	return command, err
}

// environment lays the command's variables over those of a login, if it has one.
func (o options) environment(pairs []string) ([]string, error) {
	if o.ResetSystemLocale {
		for name := range strings.FieldsSeq("CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION") {
			pairs = append(pairs, "LC_"+name+"=C")
		}
		pairs = append(pairs, "LANGUAGE=C")
	}
	var tables []*value.Map
	if err := function.Convert(o.Env, &tables); err != nil && pyval.Truthy(o.Env) {
		return nil, function.BadArguments("Invalid value for 'env': it must be a dictionary, or a list of them")
	}
	for _, table := range tables {
		for name, setting := range table.All() {
			text := ""
			if setting != nil {
				text = pyval.Str(setting)
			}
			pairs = append(pairs, pyval.Str(name)+"="+text)
		}
	}
	if o.PrependPath != "" {
		pairs = append(pairs, "PATH="+o.PrependPath+":"+cmp.Or(subprocess.Getenv(pairs, "PATH"), os.Getenv("PATH")))
	}
	return pairs, nil
}

func decoder(encoding string) (func([]byte) string, error) {
	_, err := charset.Decode(nil, encoding)
	return func(raw []byte) string {
		text, _ := charset.Decode(raw, encoding) // it fails only for the name
		return text
	}, err
}
