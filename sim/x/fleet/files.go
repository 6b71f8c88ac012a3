package fleet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// maxTemplateSize bounds a file that is rendered, and so held in memory.
const maxTemplateSize = 16 << 20

// fileClient makes the requests of a real minion's file client, for one state run.
type fileClient struct {
	*process
	// channel is the run's own connection, which its maker closes.
	channel *protocol.Channel
	// topFile, if set, takes the place of the master's state_top.
	topFile   string
	downloads int
	// err is the first request that failed. A template may swallow it, and the run must not.
	err      error
	envs     []string
	listings map[string][]string

	// A real minion works between its requests, and a master serves a burst more cheaply. So the run's duration is
	// spent as a pause before each request, until none of it is left.
	pause, left time.Duration
	requests    int
}

// usualRequests is about what a small highstate makes.
const usualRequests = 40

// newFileClient expects as many requests as the fleet's last run made.
func (p *process) newFileClient(duration time.Duration) *fileClient {
	expected := cmp.Or(p.fleet.lastRunRequests.Load(), usualRequests)
	return &fileClient{process: p, channel: p.link.Open(), listings: map[string][]string{}, pause: duration / time.Duration(expected+1), left: duration}
}

// finish spends what is left of the run's duration.
func (c *fileClient) finish(ctx context.Context) {
	if c.err == nil {
		c.fleet.lastRunRequests.Store(int64(c.requests))
		c.err = sleep(ctx, c.left)
	}
}

func (c *fileClient) note(err error) error {
	if c.err == nil {
		c.err = err
	}
	return err
}

// Request makes none once one has failed, since a real run ends there.
func (c *fileClient) Request(ctx context.Context, cmd string, fields any) (any, error) {
	if c.err != nil {
		return nil, c.err
	}
	pause := min(c.pause, c.left)
	c.left, c.requests = c.left-pause, c.requests+1
	if err := sleep(ctx, pause); err != nil {
		return nil, c.note(err)
	}
	answer, err := c.channel.Send(ctx, cmd, fields, c.requestPatience())
	return answer, c.note(err)
}

// fetch makes a request and decodes its answer.
func (c *fileClient) fetch(ctx context.Context, cmd string, fields *value.Map, into any) error {
	answer, err := c.Request(ctx, cmd, fields)
	if err == nil && value.Decode(answer, into) != nil {
		err = c.note(fmt.Errorf("%s: the master failed to handle it; its log says why", cmd))
	}
	return err
}

func (c *fileClient) names(ctx context.Context, cmd, env, prefix string) (names []string, err error) {
	err = c.fetch(ctx, cmd, value.NewMap("saltenv", env, "prefix", prefix), &names)
	return names, err
}

// Envs lists the environments, once.
func (c *fileClient) Envs(ctx context.Context) (envs []string, err error) {
	if c.envs == nil {
		err = c.fetch(ctx, "_file_envs", value.NewMap(), &c.envs)
	}
	return c.envs, err
}

// List lists an environment's files, once.
func (c *fileClient) List(ctx context.Context, env string) (paths []string, err error) {
	paths, listed := c.listings[env]
	if !listed {
		paths, err = c.names(ctx, "_file_list", env, "")
		c.listings[env] = paths
	}
	return paths, err
}

// Read brings the minion's copy of a file up to date, and returns its text.
func (c *fileClient) Read(ctx context.Context, env, path string) ([]byte, bool, error) {
	return c.cache(ctx, env, path, true)
}

// hash returns the digest of a file, or "" if there is no such file.
func (c *fileClient) hash(ctx context.Context, env, path string) (string, error) {
	answer, err := c.Request(ctx, "_file_hash", value.NewMap("path", path, "saltenv", env))
	described, _ := answer.(*value.Map)
	digest, _ := described.At("hsum").(string)
	return digest, err
}

func (c *fileClient) cache(ctx context.Context, env, path string, wantText bool) (text []byte, found bool, err error) {
	digest, err := c.hash(ctx, env, path)
	if err == nil && c.fleet.release.findsFiles() {
		_, err = c.Request(ctx, "_file_find", value.NewMap("path", path, "saltenv", env))
	}
	if err != nil || digest == "" {
		return nil, false, err
	}
	store, file := &c.fleet.files, version{env, path, digest}
	number := store.number(file)
	if text, kept := store.text(file); c.hasCached(number) && (kept || !wantText) {
		return text, true, nil
	}
	if text, err = c.download(ctx, env, path, wantText); err != nil {
		return nil, false, err
	}
	c.downloads++
	if c.markCached(number); wantText {
		store.keep(file, text)
	}
	return text, true, nil
}

// download asks until a chunk is empty, as Salt does. What is not wanted is dropped as it arrives.
func (c *fileClient) download(ctx context.Context, env, path string, wantText bool) (text []byte, err error) {
	for offset := 0; ; {
		var chunk struct {
			Data []byte `salt:"data"`
		}
		if err := c.fetch(ctx, "_serve_file", value.NewMap("path", path, "saltenv", env, "loc", offset), &chunk); err != nil || len(chunk.Data) == 0 {
			return text, err
		}
		if offset += len(chunk.Data); wantText && offset > maxTemplateSize {
			return nil, fmt.Errorf("%s is too large to render: the limit is %d MiB", path, maxTemplateSize>>20)
		} else if wantText {
			text = append(text, chunk.Data...)
		}
	}
}
