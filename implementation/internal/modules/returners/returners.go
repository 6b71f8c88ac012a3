// Package returners holds the built-in returners, which hand a job's result to something besides the master.
package returners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns NAME.returner for each.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("rawfile_json.returner", "Append the result to a file, as a line of JSON.", toFile),
		function.New("syslog.returner", "Send the result to the local syslog, as JSON.", toSyslog),
	}
}

type returnArgs struct {
	Return *value.Map `arg:"ret,required"`
}

// setting reads returner.name: from the job's ret_kwargs, the profile that its ret_config names, or the configuration.
func (a returnArgs) setting(ctx context.Context, env *execution.Env, returner, name string, fallback any) any {
	if given, _ := a.Return.At("ret_kwargs").(*value.Map); given.Has(name) {
		return given.At(name)
	}
	prefixes := []string{returner}
	if profile := a.Return.At("ret_config"); pyval.Truthy(profile) {
		prefixes = []string{pyval.Str(profile) + "." + returner, returner}
	}
	for _, prefix := range prefixes {
		for _, key := range []string{prefix + "." + name, prefix + ":" + name} {
			if found, err := env.Call(ctx, "config.get", function.Positional(key)); err == nil && pyval.Truthy(found) {
				return found
			}
		}
	}
	return fallback
}

func toFile(ctx context.Context, env *execution.Env, a returnArgs) (any, error) {
	line, err := pyval.JSON(a.Return, pyval.JSONOptions{})
	if err != nil {
		return nil, err
	}
	// Results hold pillar, so a new file is private.
	name := pyval.Str(a.setting(ctx, env, "rawfile_json", "filename", "/var/log/salt/events"))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err == nil {
		_, err = file.WriteString(line + "\n")
	}
	return nil, errors.Join(err, file.Close())
}

const (
	levels     = "EMERG ALERT CRIT ERR WARNING NOTICE INFO DEBUG"
	facilities = "KERN USER MAIL DAEMON AUTH SYSLOG LPR NEWS UUCP CRON AUTHPRIV FTP - - - - " +
		"LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7"
	syslogTimeout = 10 * time.Second
)

func toSyslog(ctx context.Context, env *execution.Env, a returnArgs) (any, error) {
	setting := func(name string, fallback any) any { return a.setting(ctx, env, "syslog", name, fallback) }
	number := func(names string, given any) int {
		return slices.Index(strings.Fields(names), strings.TrimPrefix(pyval.Str(given), "LOG_"))
	}
	level, facility := number(levels, setting("level", "LOG_INFO")), number(facilities, setting("facility", "LOG_USER"))
	if level < 0 || facility < 0 {
		return nil, errors.New("syslog.level and syslog.facility must be names such as LOG_INFO and LOG_USER")
	}
	tag := pyval.Str(setting("tag", cmp.Or(env.Settings().Tool, "salt-minion")))
	if pyval.Contains(pyval.AsList(setting("options", nil)), "LOG_PID") {
		tag += fmt.Sprintf("[%d]", os.Getpid())
	}
	line, err := pyval.JSON(a.Return, pyval.JSONOptions{})
	if err != nil {
		return nil, err
	}
	socket, err := net.Dial("unixgram", "/dev/log")
	if errors.Is(err, syscall.EPROTOTYPE) {
		line += "\x00"
		socket, err = net.DialTimeout("unix", "/dev/log", syslogTimeout)
	}
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if err = socket.SetDeadline(time.Now().Add(syslogTimeout)); err == nil {
		_, err = fmt.Fprintf(socket, "<%d>%s %s: %s", facility<<3|level, time.Now().Format(time.Stamp), tag, line)
	}
	return nil, err
}
