package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/reports/x/record"
)

func (p *player) repeat(ctx context.Context, s *playing, until, total int) error {
	for s.done < until {
		if err := p.command(ctx, s); err != nil {
			return err
		}
		if total > 1 {
			p.progress(s.Name, s.done, total)
		}
	}
	return nil
}

func (p *player) command(ctx context.Context, s *playing) error {
	switch {
	case s.Salt != nil:
		flags := []string{"--static"}
		if s.Salt.Timeout > 0 {
			flags = append(flags, fmt.Sprintf("--timeout=%.0f", math.Ceil(s.Salt.Timeout.Seconds())))
		}
		if flag := scenario.TargetFlags[s.Salt.TargetType]; flag != "" {
			flags = append(flags, flag)
		}
		return p.tool(ctx, s, p.site.Master(), "salt", slices.Concat(flags, []string{"--", s.Salt.Target}, words(s.Salt.Run)))
	case s.SaltCall != nil:
		return p.tool(ctx, s, p.site.Daemon(s.SaltCall.Node), "salt-call", append([]string{"--"}, words(s.SaltCall.Run)...))
	case s.SaltRun != nil:
		return p.tool(ctx, s, p.site.Master(), "salt-run", append([]string{"--"}, words(*s.SaltRun)...))
	}
	return p.request(ctx, s)
}

func words(run scenario.Run) []string {
	all := []string{run.Function}
	for _, arg := range run.Args {
		all = append(all, string(arg))
	}
	for _, key := range slices.Sorted(maps.Keys(run.Keywords)) {
		all = append(all, key+"="+string(run.Keywords[key]))
	}
	return all
}

func (p *player) tool(ctx context.Context, s *playing, d *site.Daemon, tool string, args []string) error {
	start := time.Now()
	output, err := d.Run(ctx, s.Deadline, tool, append([]string{"--out=json"}, args...)...)
	if err != nil {
		return err
	}
	answer := json.RawMessage(output.Stdout)
	if tool == "salt-call" {
		var wrapped struct{ Local json.RawMessage }
		_ = json.Unmarshal(answer, &wrapped) // Whatever else it printed is recorded as output.
		answer = wrapped.Local
	}
	shown := slices.Concat([]string{tool}, args[slices.Index(args, "--")+1:])
	p.operation(s, strings.Join(shown, " "), output, answer, time.Since(start))
	return nil
}

// lowstate is one command for salt-api.
type lowstate struct {
	Client     string            `json:"client"`
	Target     string            `json:"tgt,omitempty"`
	TargetType string            `json:"tgt_type,omitempty"`
	Function   string            `json:"fun"`
	Args       []json.RawMessage `json:"arg,omitempty"`
	Keywords   *value.Map        `json:"kwarg,omitempty"`
}

func (p *player) request(ctx context.Context, s *playing) error {
	r := s.API
	low := lowstate{Client: r.Client, Target: r.Target, TargetType: r.TargetType, Function: r.Function, Keywords: r.Keywords.Map()}
	for _, arg := range r.Args {
		low.Args = append(low.Args, arg.JSON())
	}
	start := time.Now()
	output, err := p.site.Post(ctx, s.Deadline, "/", []lowstate{low})
	if err != nil {
		return err
	}
	var wrapped struct{ Return [1]json.RawMessage }
	_ = json.Unmarshal(output.Stdout, &wrapped) // An error page is recorded as output.
	p.operation(s, fmt.Sprintf("salt-api %s %s", r.Client, r.Function), output, wrapped.Return[0], time.Since(start))
	return nil
}

func (p *player) operation(s *playing, command string, output agent.Output, answer json.RawMessage, took time.Duration) {
	printed := output.Stderr
	if !json.Valid(answer) {
		answer, printed = nil, slices.Concat(output.Stdout, output.Stderr)
	}
	s.done++
	p.journal.Add(record.Entry{Operation: &record.Operation{
		Step: s.Name, Command: command, Status: output.Status, Result: answer,
		Output: agent.Tail(string(printed)), TimedOut: output.TimedOut, Took: took,
	}})
}

// lookUp leaves out the jobs that Salt's tools publish for themselves: pings beforehand, and find_job calls.
func (p *player) lookUp(ctx context.Context, s *playing) error {
	if err := p.awaitReturns(ctx); err != nil {
		return err
	}
	begin, end := p.span(*s.LookUp)
	earlier := p.scenario.Step(*s.LookUp)
	wanted := func(function string) bool {
		if earlier.Salt != nil {
			return function == earlier.Salt.Function
		}
		return function != "saltutil.find_job"
	}
	for _, entry := range p.journal.Entries()[begin:end] {
		if event := entry.Event; event != nil && event.IsPublish() && wanted(event.Function) {
			if err := p.tool(ctx, s, p.site.Master(), "salt-run", []string{"--", "jobs.lookup_jid", event.JID}); err != nil {
				return err
			}
		}
	}
	return nil
}
