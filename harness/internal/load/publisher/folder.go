package publisher

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/reports/x/record"
)

// folder is the route of the salt command: the master's request port there, and its event socket back.
type folder struct{ *client.Client }

func openFolder(dir string) (*folder, error) {
	opened, err := client.Open(filepath.Join(dir, "master"))
	if err != nil {
		return nil, fmt.Errorf("the master's config folder: %w", err)
	}
	return &folder{opened}, nil
}

func (f *folder) publish(ctx context.Context, to target, job Job) (string, error) {
	request := client.Job{Target: to.glob, Function: job.Function, Timeout: job.Timeout}
	if to.glob == "" {
		request.Target, request.TargetType = strings.Join(to.ids, ","), "list"
	}
	for _, text := range job.Args {
		arg, err := value.ParseJSON(text)
		if err != nil {
			return "", err
		}
		request.Args = append(request.Args, arg)
	}
	published, err := f.Publish(ctx, request)
	switch {
	case errors.Is(err, client.ErrNoMinions):
		return "", errNobody
	case errors.Is(err, context.DeadlineExceeded):
		return "", errors.New("the master did not answer the request to publish in time")
	}
	return published.JID, err
}

func (f *folder) listen(ctx context.Context, open func(), receive func(jid, id string, data *value.Map)) error {
	events, err := f.Events(ctx, "salt/job/")
	if err != nil {
		return fmt.Errorf("the master's config folder: %w", err)
	}
	defer events.Close()
	for open(); ; {
		event, err := events.Next(ctx)
		if err != nil {
			return err
		}
		if jid, id, isReturn := record.ReturnOf(event.Tag); isReturn {
			receive(jid, id, event.Data)
		}
	}
}

func (f *folder) wheel(ctx context.Context, function string, match any) (Keys, error) {
	answer, err := f.Wheel(ctx, function, client.Keywords{"match": match})
	if err != nil {
		return nil, err
	}
	keys := Keys{}
	return keys, value.Decode(answer, &keys)
}
