package runners

import (
	"context"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

type sendArgs struct {
	Tag  string     `arg:"tag,required"`
	Data *value.Map `arg:"data"`
}

type watchArgs struct {
	TagMatch string `arg:"tagmatch" default:"*"`
	Count    int    `arg:"count" default:"-1"`
	Quiet    bool   `arg:"quiet"`
	SockDir  string `arg:"sock_dir"`
	Pretty   bool   `arg:"pretty"`
	Node     string `arg:"node" default:"master"`
}

func eventRunners() []*runner {
	return []*runner{
		function.New("event.send", "Fire an event on the master's bus.",
			func(ctx context.Context, e *env, a sendArgs) (bool, error) {
				return true, e.options.Fire(ctx, a.Tag, a.Data.Clone())
			}),
		function.New("state.event", "Print the events whose tags fit a glob or a regular expression, until count have come.", watchEvents),
	}
}

// watchEvents carries on over a restart of the master.
func watchEvents(ctx context.Context, e *env, a watchArgs) (any, error) {
	if a.Node != "master" {
		return nil, function.ArgumentNotAvailable("node")
	}
	client := e.client
	if a.SockDir != "" {
		elsewhere := *e.config
		elsewhere.SockDir = a.SockDir
		client = localclient.New(&elsewhere)
		defer client.Close()
	}
	style := pyval.JSONOptions{Lenient: true, SortKeys: a.Pretty}
	if a.Pretty {
		style.Indent = 4
	}
	remaining := max(a.Count, 1)
	for event, err := range client.Watch(ctx, func(tag string) bool { return target.GlobOrRegexp(tag, a.TagMatch) }) {
		if err != nil {
			return nil, err
		}
		if !a.Quiet {
			text, _ := pyval.JSON(binaryAsBase64(event.Data), style) // a lenient style writes anything
			if _, err := fmt.Fprintf(e.options.Stdout, "%s\t%s\n", event.Tag, text); err != nil {
				return nil, err
			}
		}
		remaining--
		if a.Count >= 0 && remaining == 0 {
			break
		}
	}
	return nil, nil
}

func binaryAsBase64(data any) any {
	switch data := data.(type) {
	case []byte:
		if !utf8.Valid(data) {
			return base64.StdEncoding.EncodeToString(data)
		}
	case []any:
		items := make([]any, len(data))
		for i, item := range data {
			items[i] = binaryAsBase64(item)
		}
		return items
	case *value.Map:
		entries := value.NewMap()
		for key, item := range data.All() {
			entries.Set(key, binaryAsBase64(item))
		}
		return entries
	}
	return data
}
