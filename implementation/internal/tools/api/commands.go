package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

var clientNames = []string{
	"local", "local_async", "local_batch", "local_subset", "runner", "runner_async", "wheel", "wheel_async",
}

// command is one item of what Salt calls lowstate. Forms send every scalar as text, so fields are read leniently.
type command struct {
	*value.Map
	credentials localclient.Credentials
}

func textAt(m *value.Map, name string) string {
	if v := m.At(name); v != nil {
		return pyval.Str(v)
	}
	return ""
}

func credentialsIn(m *value.Map) localclient.Credentials {
	return localclient.Credentials{
		Token: textAt(m, "token"), Eauth: textAt(m, "eauth"), Username: textAt(m, "username"), Password: textAt(m, "password"),
	}
}

func flagAt(m *value.Map, name string) bool {
	return pyval.Truthy(function.ParseValue(textAt(m, name)))
}

func (c command) seconds(name string) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(cmp.Or(textAt(c.Map, name), "0"), 64)
	if err != nil || !(seconds >= 0 && seconds < 1e9) {
		return 0, refuse(http.StatusBadRequest, "%s must be a number of seconds", name)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

func (c command) arguments() (list []any, keywords *value.Map, err error) {
	list, isList := c.At("arg").([]any)
	if !isList && c.At("arg") != nil {
		list = []any{c.At("arg")}
	}
	if value.Decode(c.At("kwarg"), &keywords) != nil {
		return nil, nil, refuse(http.StatusBadRequest, "kwarg must be a mapping")
	}
	return list, keywords, nil
}

// check admits a command, giving it the session's token if the request has one.
func (s *server) check(x *exchange, low *value.Map) (command, error) {
	c, client := command{Map: low, credentials: credentialsIn(low)}, textAt(low, "client")
	if token := cmp.Or(x.token, s.sessions.token(c.credentials.Token), c.credentials.Token); token != "" {
		c.credentials = localclient.Credentials{Token: token}
	}
	switch {
	case client == "ssh":
		return c, refuse(http.StatusBadRequest, "The ssh client is not available in saltgo")
	case !slices.Contains(clientNames, client):
		return c, refuse(http.StatusBadRequest, "Invalid client specified: '%s'", client)
	case !slices.Contains(s.master.NetAPIEnableClients, client):
		return c, refuse(http.StatusBadRequest,
			"Client disabled: '%s'. Add to 'netapi_enable_clients' master config option to enable.", client)
	// Without credentials the client would fall back on this process's own key, which may do anything.
	case c.credentials.Token == "" && c.credentials.Eauth == "":
		return c, refuse(http.StatusUnauthorized, "No authentication credentials given")
	case c.credentials.Token == "" && !s.settings.admits(c.credentials.Username, remoteHost(x.Request)):
		return c, refuse(http.StatusUnauthorized, "Authentication error occurred.")
	case c.At("fun") == nil:
		return c, refuse(http.StatusBadRequest, "A command needs a fun")
	}
	return c, nil
}

// execute checks every command before it runs the first, then runs them in order.
func (s *server) execute(x *exchange, lows ...*value.Map) ([]any, error) {
	commands := make([]command, len(lows))
	for i, low := range lows {
		var err error
		if commands[i], err = s.check(x, low); err != nil {
			return nil, err
		}
	}
	results := []any{}
	for _, c := range commands {
		run := s.runOnMaster
		if strings.HasPrefix(textAt(c.Map, "client"), "local") {
			run = s.runOnMinions
		}
		some, err := run(x.Context(), c)
		if errors.Is(err, localclient.ErrNoMinions) {
			some = []any{value.NewMap()}
		} else if err != nil {
			return nil, err
		}
		results = append(results, some...)
	}
	return results, nil
}

func (c command) job() (localclient.Job, error) {
	job := localclient.Job{
		Target: c.At("tgt"), TargetType: cmp.Or(textAt(c.Map, "tgt_type"), textAt(c.Map, "expr_form")),
		Function: c.At("fun"), Returner: textAt(c.Map, "ret"), JID: textAt(c.Map, "jid"),
		Credentials: c.credentials, Options: value.NewMap(),
	}
	if job.Target == nil {
		return job, refuse(http.StatusBadRequest, "A command for minions needs a tgt")
	}
	for _, name := range []string{"delimiter", "metadata", "ret_config", "ret_kwargs", "module_executors", "executor_opts"} {
		if v := c.At(name); v != nil {
			job.Options.Set(name, v)
		}
	}
	list, keywords, err := c.arguments()
	if err != nil {
		return job, err
	}
	job.Args = function.Args{Positional: list, Keywords: keywords}.Wire()
	if job.Timeout, err = c.seconds("timeout"); err != nil {
		return job, err
	}
	job.GatherTimeout, err = c.seconds("gather_job_timeout")
	return job, err
}

func (s *server) runOnMinions(ctx context.Context, c command) ([]any, error) {
	job, err := c.job()
	if err != nil {
		return nil, err
	}
	tgt, tgtType, err := target.Expand(job.Target, cmp.Or(job.TargetType, "glob"), s.master.Nodegroups)
	if err == nil {
		_, err = target.Compile(tgt, tgtType, target.Options{Delimiter: textAt(c.Map, "delimiter")})
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "Invalid target: %v", err)
	}
	switch c.At("client") {
	case "local_async":
		publication, err := s.client.Publish(ctx, job)
		return []any{value.NewMap("jid", publication.JID, "minions", publication.Minions)}, err
	case "local_batch":
		return s.runBatch(ctx, c, job)
	case "local_subset":
		count, err := strconv.Atoi(cmp.Or(textAt(c.Map, "subset"), textAt(c.Map, "sub"), "3"))
		if err != nil || count < 1 {
			return nil, refuse(http.StatusBadRequest, "subset must be a number of minions")
		}
		if job, err = s.client.Subset(ctx, job, count); err != nil {
			return nil, err
		}
	}
	returns, err := s.client.Run(ctx, job)
	return []any{c.byMinion(returns...)}, err
}

func (s *server) runBatch(ctx context.Context, c command, job localclient.Job) (results []any, err error) {
	batch := localclient.Batch{Size: cmp.Or(textAt(c.Map, "batch"), "10%"), FailHard: flagAt(c.Map, "failhard")}
	if size, err := strconv.ParseFloat(strings.TrimSuffix(batch.Size, "%"), 64); err != nil || !(size > 0) {
		return nil, refuse(http.StatusBadRequest, "batch must be a number of minions, or a share such as 10%%")
	}
	if batch.Wait, err = c.seconds("batch_wait"); err != nil {
		return nil, err
	}
	for ret, err := range s.client.Batch(ctx, job, batch) {
		if err != nil {
			return nil, err
		}
		results = append(results, c.byMinion(ret))
	}
	return results, nil
}

func (c command) byMinion(returns ...localclient.Return) *value.Map {
	values := localclient.Values(returns)
	if !flagAt(c.Map, "full_return") {
		return values
	}
	for _, ret := range returns {
		if !ret.Silent {
			full := value.NewMap("ret", ret.Value, "retcode", ret.Retcode, "jid", ret.JID)
			if ret.Out != "" {
				full.Set("out", ret.Out)
			}
			values.Set(ret.Minion, full)
		}
	}
	return values
}

// masterArgs takes a runner's or wheel function's arguments from arg, kwarg and the command's remaining fields.
func (c command) masterArgs() (function.Args, error) {
	list, keywords, err := c.arguments()
	args := function.ParseInput(list)
	own := []string{"client", "fun", "arg", "kwarg", "token", "eauth", "username", "password", "timeout", "full_return"}
	for key, v := range c.All() {
		if name := pyval.Str(key); !slices.Contains(own, name) {
			args = args.With(name, v)
		}
	}
	for key, v := range keywords.All() {
		args = args.With(pyval.Str(key), v)
	}
	return args, err
}

func (s *server) runOnMaster(ctx context.Context, c command) ([]any, error) {
	args, err := c.masterArgs()
	if err != nil {
		return nil, err
	}
	timeout, err := c.seconds("timeout")
	if err != nil {
		return nil, err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	client, run := textAt(c.Map, "client"), s.client.Wheel
	switch client {
	case "runner":
		run = s.client.Runner
	case "runner_async":
		run = s.client.StartRunner
	}
	outcome, err := run(ctx, textAt(c.Map, "fun"), args, c.credentials)
	switch {
	case strings.HasSuffix(client, "_async"):
		return []any{value.NewMap("tag", outcome.Tag, "jid", outcome.JID)}, err
	case client == "wheel":
		return []any{value.NewMap("tag", outcome.Tag, "data", outcome.Event)}, err
	case flagAt(c.Map, "full_return"):
		return []any{value.NewMap("tag", outcome.Tag+"/ret", "data", outcome.Event)}, err
	}
	return []any{outcome.Value}, err
}
