package site

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
)

// Run runs one of Salt's tools with a daemon's configuration, on that daemon's host.
func (d *Daemon) Run(ctx context.Context, deadline time.Duration, tool string, args ...string) (agent.Output, error) {
	argv, env := d.target.Command(d.Host.Info, tool, append([]string{"-c", d.ConfigDir()}, d.Release.Arguments(tool, args)...)...)
	output, err := d.Host.Run(ctx, agent.Command{Argv: argv, Env: env, Deadline: deadline})
	output.Stdout = d.Release.Output(tool, args, output.Stdout)
	return output, err
}

// Shell runs a script on the daemon's host, where Salt's tools find the site by themselves.
func (d *Daemon) Shell(ctx context.Context, deadline time.Duration, script string) (agent.Output, error) {
	argv, env := d.target.Command(d.Host.Info, "salt")
	if tools := filepath.Dir(argv[0]); tools != "." {
		env, script = append(env, "SALTSIM_TOOLS="+tools), `PATH="$SALTSIM_TOOLS:$PATH"; `+script
	}
	env = append(env, "SALT_CONFIG_DIR="+d.ConfigDir())
	return d.Host.Run(ctx, agent.Command{Argv: []string{"/bin/sh", "-c", d.Expand(script)}, Env: env, Deadline: deadline})
}

// Post sends JSON to salt-api as the site's user.
func (s *Site) Post(ctx context.Context, deadline time.Duration, path string, body any) (agent.Output, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return agent.Output{}, err
	}
	return s.Request(ctx, agent.Request{URL: path, Body: text, Deadline: deadline}, true)
}

// Request makes a request of salt-api, whose URL is only a path.
func (s *Site) Request(ctx context.Context, request agent.Request, withToken bool) (agent.Output, error) {
	if request.URL = "http://" + s.apiAddress() + request.URL; withToken {
		request.Token = s.token
	}
	return s.Master().Host.Post(ctx, request)
}

func (s *Site) logIn(ctx context.Context, api *Daemon) error {
	s.spec.Progress("starting salt-api", 0, 0)
	if err := api.await(ctx, "its port", func() (bool, error) { return api.Host.Listening(ctx, s.apiAddress()) }); err != nil {
		return err
	}
	s.token = ""
	output, err := s.Post(ctx, startLimit, "/login", struct {
		Username string `json:"username"`
		Password string `json:"password"`
		Backend  string `json:"eauth"`
	}{apiUser, s.secret, apiBackend})
	if err != nil {
		return err
	}
	var reply struct {
		Return []struct{ Token string }
	}
	if output.Status != http.StatusOK || json.Unmarshal(output.Stdout, &reply) != nil || len(reply.Return) == 0 {
		return fmt.Errorf("%s refused the login with status %d %s%s", api.Name, output.Status, output.Stderr, api.Host.logTail(ctx, api.Name))
	}
	s.token = reply.Return[0].Token
	return nil
}
