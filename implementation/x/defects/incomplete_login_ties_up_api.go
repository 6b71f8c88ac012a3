package defects

import (
	"context"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/tools/api"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
)

func incompleteLoginTiesUpAPI() Defect {
	return Defect{
		Name:     "incomplete-login-ties-up-api",
		Summary:  "a login that lacks a field gets no reply from the master, and salt-api waits out all its retries",
		Analogue: true,
		Parts: func() saltgo.Parts {
			return saltgo.Parts{API: api.Parts{NewClient: func(cfg *config.Master) api.Client {
				return unansweredLogins{localclient.New(cfg)}
			}}}
		},
	}
}

// allTries is how long Salt's request channel waits: three tries of a minute.
const allTries = 3 * time.Minute

// unansweredLogins imitates Salt PR 62188, where calling the back end without one of its arguments raised in the
// master, which then sent no reply. Here the reply is lost on the client's side.
type unansweredLogins struct{ *localclient.Client }

func (c unansweredLogins) MakeToken(ctx context.Context, credentials localclient.Credentials) (*value.Map, error) {
	if credentials.Username != "" && credentials.Password != "" {
		return c.Client.MakeToken(ctx, credentials)
	}
	ctx, cancel := context.WithTimeout(ctx, allTries)
	defer cancel()
	<-ctx.Done()
	return nil, ctx.Err()
}
