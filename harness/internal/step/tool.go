package step

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
)

// runTool runs one of Salt's tools on a daemon's host, and takes what it printed for the result, if that is JSON.
func runTool(ctx context.Context, p *engine.Player, s *engine.Playing, node, tool string, flags, args []string) (*record.Operation, agent.Output, error) {
	d, argv := p.Site.Daemon(node), append([]string{"--out=json"}, flags...)
	if len(args) > 0 {
		argv = slices.Concat(argv, []string{"--"}, args)
	}
	for i, word := range argv {
		argv[i] = d.Expand(word)
	}
	output, err := site.Caller{Daemon: d, Deadline: s.Deadline, User: s.User}.Run(ctx, tool, argv...)
	err = errors.Join(err, p.Printed(s, output))
	return operation(strings.Join(append([]string{tool}, args...), " "), output, output.Stdout), output, err
}

func operation(command string, output agent.Output, answer json.RawMessage) *record.Operation {
	printed := output.Stderr
	if !json.Valid(answer) {
		answer, printed = nil, slices.Concat(output.Stdout, output.Stderr)
	}
	return &record.Operation{
		Command: command, Status: output.Status, Result: answer, Output: agent.Tail(string(printed)), TimedOut: output.TimedOut,
		CPU: output.CPU, Memory: output.PeakMemory,
	}
}

// gave is the operation of a step whose result the harness itself works out.
func gave(command string, result any) *record.Operation {
	text, _ := json.Marshal(result) // Numbers, text and structs of them cannot fail.
	return &record.Operation{Command: command, Result: text}
}

func texts(words []scenario.Word) (all []string) {
	for _, word := range words {
		all = append(all, string(word))
	}
	return all
}

func jsonOrText(printed []byte) json.RawMessage {
	text := strings.TrimSpace(string(printed))
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text) // Text cannot fail.
	return quoted
}
