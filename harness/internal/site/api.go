package site

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
)

func (s *Site) apiAccount() saltapi.Account {
	return saltapi.Account{URL: "http://" + s.apiAddress(), User: apiUser, Password: s.secret, Backend: apiBackend}
}

// Post sends a command to salt-api as the site's user.
func (s *Site) Post(ctx context.Context, deadline time.Duration, low saltapi.Lowstate) (agent.Output, error) {
	body, err := low.Body(s.Master().Release())
	if err != nil {
		return agent.Output{}, err
	}
	return s.Request(ctx, deadline, saltapi.Request{URL: "/", Body: body}, true)
}

// Request makes a request of salt-api, whose URL is only a path. It is made on the master's host, where that listens.
func (s *Site) Request(ctx context.Context, deadline time.Duration, request saltapi.Request, withToken bool) (agent.Output, error) {
	request.URL, request.Body = s.apiAccount().URL+request.URL, []byte(s.Master().Expand(string(request.Body)))
	if withToken {
		request.Token = s.token
	}
	return s.Master().Host.Post(ctx, agent.Request{Request: request, Deadline: deadline})
}

func (s *Site) logIn(ctx context.Context, api *Daemon) error {
	s.spec.Progress("starting salt-api", 0, 0)
	if err := api.Host.await(ctx, api.Name, "its port", func() (bool, error) { return api.Host.Listening(ctx, s.apiAddress()) }); err != nil {
		return err
	}
	output, err := s.Master().Host.Post(ctx, agent.Request{Request: s.apiAccount().Login(), Deadline: startLimit})
	if err != nil {
		return err
	}
	s.token = saltapi.TokenIn(output.Stdout)
	if output.Status != http.StatusOK || s.token == "" {
		return fmt.Errorf("%s refused the login with status %d %s%s", api.Name, output.Status, output.Stderr, api.Host.logTail(ctx, api.Name))
	}
	return nil
}
