package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/logging"
	"github.com/saltsim/saltsim/implementation/internal/base/release"
	"github.com/saltsim/saltsim/implementation/internal/config"
)

// detachedMarker tells the copy that -d started that it is the daemon, and that its parent waits on descriptor 3.
const detachedMarker = "SALTGO_DETACHED"

// detachGrace is how long -d stays to report a daemon that fails at once, as on a port that is taken.
const detachGrace = time.Second

type daemonFlags struct {
	declared      bool
	detach        bool
	user, pidfile string
}

// AddDaemonFlags declares -d, -u and --pid-file.
func (inv *Invocation) AddDaemonFlags() {
	inv.daemon.declared = true
	inv.Flags.BoolVarP(&inv.daemon.detach, "daemon", "d", false, "run in the background")
	inv.Flags.StringVarP(&inv.daemon.user, "user", "u", "", "run as this `user`")
	inv.Flags.StringVar(&inv.daemon.pidfile, "pid-file", "", "write the process id to this `file`")
}

// RunDaemon detaches if asked to, starts logging, claims the pidfile, becomes the configured user and calls serve.
// serve returns once ctx ends, which SIGTERM and SIGINT cause; that is a clean stop.
func (inv *Invocation) RunDaemon(ctx context.Context, cfg *config.Daemon, serve func(context.Context) error) error {
	if len(inv.Args) > 0 {
		return Usagef("unexpected argument %q", inv.Args[0])
	}
	var parent *os.File
	if os.Getenv(detachedMarker) != "" {
		os.Unsetenv(detachedMarker)
		syscall.CloseOnExec(3)
		parent = os.NewFile(3, "parent")
		defer parent.Close()
	} else if inv.daemon.detach || cfg.Detach {
		return inv.detach()
	}
	releasePidfile, err := inv.prepareDaemon(cfg)
	if err != nil {
		reportFailure(parent, err)
		return err
	}
	defer releasePidfile()
	if parent != nil {
		time.AfterFunc(detachGrace, func() { parent.Close() })
	}

	slog.Info("Starting " + release.Line(inv.Name))
	notifySystemd()
	err = serve(ctx)
	if err == nil || ctx.Err() != nil && errors.Is(err, context.Canceled) {
		slog.Info(inv.Name + " has stopped")
		return nil
	}
	reportFailure(parent, err)
	if exit := new(exitError); errors.As(err, &exit) {
		return err
	}
	slog.Log(ctx, logging.LevelCritical, inv.Name+" cannot run: "+err.Error())
	if cmp.Or(inv.log.consoleLevel, cfg.LogLevel) == "quiet" {
		return err
	}
	return Exit(StatusFailed)
}

// notifySystemd lets a unit of Type=notify, as Salt's packages have, count the daemon as started.
// Like Salt's daemons it does not wait for a master. The jobs that follow must not inherit the socket.
func notifySystemd() {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return
	}
	os.Unsetenv("NOTIFY_SOCKET")
	connection, err := net.Dial("unixgram", socket)
	if err == nil {
		defer connection.Close()
		_, err = io.WriteString(connection, "READY=1")
	}
	if err != nil {
		slog.Warn("Cannot tell systemd that the daemon has started", "error", err)
	}
}

// reportFailure passes a failure to the process that gave -d, if there is one and it still waits.
func reportFailure(parent *os.File, failure error) {
	if parent != nil {
		fmt.Fprint(parent, failure)
	}
}

func (inv *Invocation) prepareDaemon(cfg *config.Daemon) (releasePidfile func(), err error) {
	account, err := lookupAccount(cmp.Or(inv.daemon.user, cfg.User))
	if err != nil {
		return nil, err
	}
	if err := inv.StartLogging(cfg.Logging); err != nil {
		return nil, err
	}
	pidfile := cmp.Or(inv.daemon.pidfile, cfg.PIDFile)
	if releasePidfile, err = claimPidfile(pidfile); err != nil {
		return nil, err
	}
	err = account.prepare(cfg, pidfile, inv.logPath(cfg.Logging))
	if err == nil && account != nil && inv.AsRoot != nil {
		err = inv.AsRoot()
	}
	if err = cmp.Or(err, account.become()); err != nil {
		releasePidfile()
		return nil, err
	}
	return releasePidfile, nil
}

// detach starts this command again in a session of its own, and returns when that copy is under way or has failed.
func (inv *Invocation) detach() error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	report, childsEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer report.Close()
	child := &exec.Cmd{
		Path: executable, Args: append([]string{inv.Name}, inv.commandLine...),
		Env:         append(os.Environ(), detachedMarker+"=1"),
		ExtraFiles:  []*os.File{childsEnd},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = child.Start()
	childsEnd.Close()
	if err != nil {
		return err
	}
	if failure, _ := io.ReadAll(report); len(failure) > 0 {
		_ = child.Wait() // the report says more than the status
		return errors.New(string(failure))
	}
	return child.Process.Release()
}

// claimPidfile holds a lock on the file, so that one left behind by kill -9 or a reboot never blocks a start.
func claimPidfile(path string) (release func(), err error) {
	if path == "" {
		return func() {}, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("cannot create the pidfile: %w", err)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o644)
	if err != nil {
		return nil, fmt.Errorf("cannot create the pidfile: %w", err)
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		holder, _ := io.ReadAll(file)
		file.Close()
		return nil, fmt.Errorf("an instance is already running: process %s holds %s", holder, path)
	}
	if err = file.Truncate(0); err == nil {
		_, err = file.WriteString(strconv.Itoa(os.Getpid()))
	}
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("cannot write the pidfile: %w", err)
	}
	return func() {
		if os.Remove(path) != nil {
			_ = file.Truncate(0) // after a switch of user the directory may be out of reach
		}
		file.Close()
	}, nil
}
