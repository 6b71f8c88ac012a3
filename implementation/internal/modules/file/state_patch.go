package file

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type patchArgs struct {
	target
	Source any `arg:"source,required"`
	statecall.SourceArgs
	PatchOptions any    `arg:"options"`
	RejectFile   string `arg:"reject_file"`
	Strip        string `arg:"strip"`
	state.Extra
}

func (a patchArgs) words() (words []string, err error) {
	if line, ok := a.PatchOptions.(string); ok {
		words, err = subprocess.SplitWords(line)
	} else {
		err = function.Convert(a.PatchOptions, &words)
	}
	for _, word := range words {
		name, _, _ := strings.Cut(word, "=")
		if slices.Contains([]string{"-N", "--forward", "-r", "--reject-file", "-o", "--output", "-i", "--input", "-d", "--directory"}, name) {
			return nil, fmt.Errorf("The following CLI options are not allowed: %s", name)
		}
	}
	if a.Strip != "" {
		words = append(words, "--strip="+a.Strip)
	}
	return words, err
}

func patchState(ctx context.Context, call *state.Call, a patchArgs) (state.Result, error) {
	path, err := a.existing()
	words, invalid := a.words()
	if err = cmp.Or(err, invalid); err != nil {
		return state.Result{}, err
	}
	text, err := a.Text(ctx, call, a.Source)
	if err != nil {
		return state.Result{}, err
	}
	place := []string{path}
	if fsops.IsDir(path) {
		place = []string{"--directory", path}
	}
	run := func(flags ...string) (ran *value.Map, ok bool) {
		var done subprocess.Result
		argv := slices.Concat([]string{"patch", "--force", "--reject-file=" + cmp.Or(a.RejectFile, "-")}, flags, words, place)
		if err == nil {
			done, err = subprocess.Run(ctx, subprocess.Command{Argv: argv, Stdin: []byte(text), Env: []string{"LC_ALL=C"}})
		}
		return value.NewMap("pid", done.PID, "retcode", done.Code, "stdout", strings.TrimSpace(string(done.Stdout)),
			"stderr", strings.TrimSpace(string(done.Stderr))), err == nil && done.Code == 0
	}
	// A patch that only adds lines may apply twice, so being applied is asked first.
	if _, applied := run("--dry-run", "--reverse", "--fuzz=0"); applied {
		return state.Done("Patch was already applied"), nil
	}
	forecast, fits := run("--dry-run", "--forward")
	switch _, applied := run("--dry-run", "--reverse"); {
	case !fits && applied:
		return state.Done("Patch was already applied"), nil
	case !fits:
		if a.RejectFile != "" && !call.Test {
			run("--forward", "--output=/dev/null")
		}
		return state.Failed("Patch would not apply cleanly, no changes made.\n%s%s", forecast.At("stdout"), forecast.At("stderr")), err
	case call.Test:
		return state.Pending("The patch would be applied").WithAll(forecast), nil
	}
	ran, ok := run("--forward")
	if !ok {
		return state.Failed("Failed to apply patch").WithAll(ran), err
	}
	return state.Done("Patch successfully applied").WithAll(ran), nil
}
