package eauth

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/config"
)

// pamHelper calls libpam, which a static program cannot load. Salt too gives each login a Python process of its own.
//
//go:embed pam.py
var pamHelper string

// pamSlots bounds the helpers that strangers can start.
var pamSlots = make(chan struct{}, 8)

// pamAnswer is what the helper prints.
type pamAnswer struct {
	Accepted bool     `json:"accepted"`
	Reason   string   `json:"reason"`
	Groups   []string `json:"groups"`
	// Delay is the pause, in microseconds, that PAM's modules want after a failure.
	Delay int64 `json:"delay"`
}

func pamPython(cfg config.PAM) (string, error) {
	candidates := []string{"/usr/bin/python3", "/opt/saltstack/salt/bin/python3", "/usr/libexec/platform-python", "python3"}
	if cfg.PAMPython != "" {
		candidates = []string{cfg.PAMPython}
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("pam needs Python to reach libpam, and found none at %s; see auth.pam.python", strings.Join(candidates, ", "))
}

func checkPAM(ctx context.Context, cfg config.PAM, user, password string) (groups []string, err error) {
	answer, err := askPAM(ctx, cfg, user, password)
	if err != nil {
		return nil, err
	} else if answer.Accepted {
		return answer.Groups, nil
	}
	_ = delay.Sleep(ctx, time.Duration(answer.Delay)*time.Microsecond) // a shorter pause is no reason to let anyone in
	if unix.Access("/etc/shadow", unix.R_OK) != nil {
		answer.Reason += " (the master's user cannot read /etc/shadow, so pam_unix refuses every other user)"
	}
	return nil, denial(answer.Reason)
}

func askPAM(ctx context.Context, cfg config.PAM, user, password string) (answer pamAnswer, err error) {
	python, err := pamPython(cfg)
	if err != nil {
		return answer, err
	}
	select {
	case pamSlots <- struct{}{}:
		defer func() { <-pamSlots }()
	case <-ctx.Done():
		return answer, errors.New("too many logins are waiting for PAM")
	}
	helper := exec.CommandContext(ctx, python, "-I", "-S", "-c", pamHelper, "saltgo-pam")
	// Unlike arguments and the environment, a pipe is hidden from other processes and from PAM's modules.
	helper.Stdin = strings.NewReader(cmp.Or(cfg.PAMService, "login") + "\x00" + user + "\x00" + password)
	helper.SysProcAttr, helper.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	helper.Cancel = func() error { return syscall.Kill(-helper.Process.Pid, syscall.SIGKILL) }
	printed, err := helper.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return answer, fmt.Errorf("the PAM helper failed: %w: %s", cmp.Or(ctx.Err(), err), bytes.TrimSpace(failed.Stderr))
	} else if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(printed, &answer)
}
