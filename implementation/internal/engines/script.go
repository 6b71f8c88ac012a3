package engines

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/serializer"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/value"
)

// maxLineBytes bounds one event of a script.
const maxLineBytes = 8 << 20

type scriptArgs struct {
	Command  string        `arg:"cmd,required"`
	Output   string        `arg:"output" default:"json"`
	Interval time.Duration `arg:"interval" default:"1"`
	OnChange bool          `arg:"onchange"`
}

func runScript(ctx context.Context, host Host, a scriptArgs) (any, error) {
	words, err := subprocess.SplitWords(a.Command)
	if err != nil || len(words) == 0 {
		return nil, function.BadArguments("cmd must be a command line")
	}
	if a.Output != "json" && a.Output != "yaml" {
		return nil, function.BadArguments("Unknown serializer `%s` found for output option; there are json and yaml", a.Output)
	}
	last := map[string]*value.Map{}
	take := func(line []byte) {
		parsed, err := serializer.Deserialize(a.Output, line, words[0])
		event, isMap := parsed.(*value.Map)
		data, dataIsMap := event.At("data").(*value.Map)
		if err != nil || !isMap || !dataIsMap && pyval.Truthy(event.At("data")) {
			slog.Warn("The script engine skips a line that is not a mapping with tag and data", "command", words[0], "line", string(line[:min(len(line), 200)]))
			return
		}
		if data = data.Clone(); data.Len() > 0 && !data.Has("id") {
			data.Set("id", host.ID)
		}
		tag := pyval.Str(event.At("tag"))
		if !pyval.Truthy(event.At("tag")) || last[tag] != nil && pyval.Equal(last[tag], data) {
			return
		}
		if err := host.Fire(ctx, tag, data.Clone()); err != nil {
			slog.Error("The script engine cannot fire an event", "tag", tag, "error", err)
		} else if a.OnChange {
			last[tag] = data
		}
	}
	for {
		if err := readLines(ctx, words, take); errors.As(err, new(*exec.ExitError)) && ctx.Err() == nil {
			slog.Error("The script engine's command failed", "command", words[0], "error", err)
		} else if err != nil {
			return nil, err
		}
		if err := delay.Sleep(ctx, a.Interval); err != nil {
			return nil, err
		}
	}
}

// readLines runs a command to its end. As in Salt, its standard error counts as output.
func readLines(ctx context.Context, words []string, take func(line []byte)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { output.Close() })() // a child that has left the group may hold it open
	lines := bufio.NewScanner(output)
	for lines.Buffer(nil, maxLineBytes); lines.Scan(); {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			take(line)
		}
	}
	if lines.Err() != nil {
		stop()
	}
	return cmp.Or(lines.Err(), cmd.Wait())
}
