package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/reports/x/record"
)

// command runs a step's command once.
func (p *player) command(ctx context.Context, s *playing) (*record.Operation, error) {
	from := p.journal.Entries().End()
	op, err := p.execute(ctx, s)
	if err == nil && s.AnswersByMinion() {
		err = p.listSilent(ctx, s, op, from)
	}
	return op, err
}

func (p *player) execute(ctx context.Context, s *playing) (*record.Operation, error) {
	d := p.site.Daemon(s.Node)
	switch {
	case s.Salt != nil:
		return p.salt(ctx, s, d)
	case s.SaltCall != nil:
		op, output, err := p.tool(ctx, s, p.site.Daemon(s.SaltCall.Node), "salt-call", texts(s.SaltCall.Flags), s.SaltCall.Words())
		var wrapped struct{ Local json.RawMessage }
		if err == nil && json.Unmarshal(output.Stdout, &wrapped) == nil {
			op.Result = wrapped.Local
		}
		return op, err
	case s.SaltRun != nil:
		op, _, err := p.tool(ctx, s, d, "salt-run", texts(s.SaltRun.Flags), s.SaltRun.Words())
		return op, err
	case s.SaltKey != nil:
		op, output, err := p.tool(ctx, s, d, "salt-key", append([]string{"--yes"}, texts(*s.SaltKey)...), nil)
		if err == nil {
			op.Command, op.Result = "salt-key "+strings.Join(texts(*s.SaltKey), " "), jsonOrText(output.Stdout)
		}
		return op, err
	case s.Shell != nil:
		start := time.Now()
		output, err := d.Shell(ctx, s.Deadline, *s.Shell)
		line, rest, _ := strings.Cut(strings.TrimSpace(*s.Shell), "\n")
		if rest != "" {
			line += " ..."
		}
		return operation(s, line, output, jsonOrText(output.Stdout), start), err
	case s.HTTP != nil:
		return p.http(ctx, s)
	}
	return p.request(ctx, s)
}

func (p *player) salt(ctx context.Context, s *playing, d *site.Daemon) (*record.Operation, error) {
	op, output, err := p.tool(ctx, s, d, "salt", saltFlags(s.Salt), append([]string{s.Salt.Target}, s.Salt.Words()...))
	if s.Salt.Async {
		op.Result = jobIn(output.Stdout)
	} else {
		op.Result, op.Repeated = mergeAnswers(output.Stdout)
	}
	if op.Result != nil {
		op.Output = agent.Tail(string(output.Stderr))
	}
	return op, err
}

func saltFlags(publish *scenario.Publish) []string {
	var flags []string
	if publish.Async {
		flags = append(flags, "--async")
	} else if publish.IsStatic() {
		flags = append(flags, "--static")
	}
	if publish.Batch != "" {
		flags = append(flags, "--batch-size="+string(publish.Batch))
	}
	if publish.Timeout > 0 {
		flags = append(flags, fmt.Sprintf("--timeout=%.0f", math.Ceil(publish.Timeout.Seconds())))
	}
	if flag := scenario.TargetFlags[publish.TargetType]; flag != "" {
		flags = append(flags, flag)
	}
	return append(flags, texts(publish.Flags)...)
}

func texts(words []scenario.Word) []string {
	var all []string
	for _, word := range words {
		all = append(all, string(word))
	}
	return all
}

// tool takes what the tool printed for the result, if that is JSON.
func (p *player) tool(ctx context.Context, s *playing, d *site.Daemon, tool string, flags, args []string) (*record.Operation, agent.Output, error) {
	argv := append([]string{"--out=json"}, flags...)
	if len(args) > 0 {
		argv = slices.Concat(argv, []string{"--"}, args)
	}
	for i, word := range argv {
		argv[i] = d.Expand(word)
	}
	start := time.Now()
	output, err := d.Run(ctx, s.Deadline, tool, argv...)
	return operation(s, strings.Join(append([]string{tool}, args...), " "), output, output.Stdout, start), output, err
}

// lowstate is one command for salt-api.
type lowstate struct {
	Client     string            `json:"client"`
	Target     string            `json:"tgt,omitempty"`
	TargetType string            `json:"tgt_type,omitempty"`
	ExprForm   string            `json:"expr_form,omitempty"`
	Function   string            `json:"fun"`
	Args       []json.RawMessage `json:"arg,omitempty"`
	Keywords   *value.Map        `json:"kwarg,omitempty"`
}

func (p *player) request(ctx context.Context, s *playing) (*record.Operation, error) {
	r := s.API
	low := lowstate{Client: r.Client, Target: r.Target, TargetType: r.TargetType, Function: r.Function, Keywords: r.Keywords.Map()}
	for _, arg := range r.Args {
		low.Args = append(low.Args, arg.JSON())
	}
	start := time.Now()
	output, err := p.site.Post(ctx, s.Deadline, "/", []lowstate{p.forRelease(low)})
	var wrapped struct{ Return [1]json.RawMessage }
	_ = json.Unmarshal(output.Stdout, &wrapped) // An error page is recorded as output.
	return operation(s, fmt.Sprintf("salt-api %s %s", r.Client, r.Function), output, wrapped.Return[0], start), err
}

func (p *player) http(ctx context.Context, s *playing) (*record.Operation, error) {
	request := agent.Request{Method: s.HTTP.Method, URL: s.HTTP.Path, Deadline: s.Deadline}
	if s.HTTP.Body != nil {
		request.Body = s.HTTP.Body.JSON()
	}
	start := time.Now()
	output, err := p.site.Request(ctx, request, *s.HTTP.Token)
	var answer json.RawMessage
	if output.Status != 0 {
		answer = jsonOrText(sessionToken.ReplaceAll(output.Stdout, []byte(`"token": "..."`)))
	}
	return operation(s, s.HTTP.Method+" "+s.HTTP.Path, output, answer, start), err
}

func operation(s *playing, command string, output agent.Output, answer json.RawMessage, start time.Time) *record.Operation {
	printed := output.Stderr
	if !json.Valid(answer) {
		answer, printed = nil, slices.Concat(output.Stdout, output.Stderr)
	}
	return &record.Operation{
		Step: s.Name, Command: command, Status: output.Status, Result: answer,
		Output: agent.Tail(string(printed)), TimedOut: output.TimedOut, Took: time.Since(start),
	}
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
		return function != record.FindJob
	}
	for _, entry := range p.journal.Entries().From(begin).Before(end).Of(record.Events) {
		if event := entry.Event; event.IsPublish() && event.Node == p.site.BusLabel(earlier.Node) && wanted(event.Function) {
			op, _, err := p.tool(ctx, s, p.site.Daemon(s.Node), "salt-run", nil, []string{"jobs.lookup_jid", event.JID})
			if err != nil {
				return err
			}
			s.done++
			p.journal.Add(record.Entry{Operation: op})
		}
	}
	return nil
}
