package publisher

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/reports/x/record"
)

// api is the route through salt-api.
type api struct{ *saltapi.Client }

func jobCommand(client string, to target, job Job) saltapi.Lowstate {
	low := saltapi.Lowstate{Client: client, Function: job.Function, Args: job.Args, Target: to.glob}
	if to.glob == "" {
		low.Target, low.TargetType = to.ids, "list"
	}
	return low
}

func (a *api) publish(ctx context.Context, to target, job Job) (string, error) {
	var published struct{ JID string }
	err := a.Run(ctx, jobCommand(asyncClient, to, job), &published)
	if err == nil && published.JID == "" {
		err = errNobody
	}
	return published.JID, err
}

// run has salt-api wait for the returns, for half of the time so that it can still send those that came.
func (a *api) run(ctx context.Context, jid string, to target, job Job, receive func(jid, id, failure string)) error {
	low := jobCommand(waitingClient, to, job)
	low.JID, low.FullReturn, low.Timeout = jid, true, max(1, int(job.Timeout.Seconds()/2))
	var returns map[string]json.RawMessage
	err := a.Run(ctx, low, &returns)
	for id, text := range returns {
		// A minion that did not answer has false.
		if full := mappingIn(text); full != nil {
			receive(jid, id, errorIn(value.NewMap("fun", job.Function, "retcode", full.At("retcode"), "return", full.At("ret"))))
		}
	}
	return err
}

func (a *api) listen(ctx context.Context, open func(), receive func(jid, id string, data *value.Map)) error {
	return a.Listen(ctx, open, func(tag string, data json.RawMessage) {
		if jid, id, isReturn := record.ReturnOf(tag); isReturn {
			receive(jid, id, mappingIn(data))
		}
	})
}

func mappingIn(text json.RawMessage) *value.Map {
	parsed, _ := value.ParseJSON(text) // It has been read as JSON once.
	mapping, _ := parsed.(*value.Map)
	return mapping
}

func (a *api) wheel(ctx context.Context, function string, match any) (Keys, error) {
	var outcome struct {
		Data struct {
			Success bool
			Return  json.RawMessage
		}
	}
	err := a.Run(ctx, saltapi.Lowstate{Client: "wheel", Function: function, Match: match}, &outcome)
	keys := Keys{}
	if err == nil && (!outcome.Data.Success || json.Unmarshal(outcome.Data.Return, &keys) != nil) {
		err = errors.New("it failed on the master, whose log says why")
	}
	return keys, err
}
