package localclient

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

// minPublishTimeout is the least time that the master gets for any request.
const minPublishTimeout = 10 * time.Second

// Job is a function to run on the minions that a target names.
type Job struct {
	// Target is text, or a list of ids. TargetType defaults to glob.
	Target     any
	TargetType string
	// Function is a name, or a []any of names for a compound command.
	Function any
	// Args is the argument list as it travels; a compound command has one list per function.
	Args     []any
	Returner string
	// JID is normally empty, so that the master chooses it.
	JID string
	// Timeout is how long to wait before asking late minions whether they are still at work, and
	// GatherTimeout how long they have to say so. Zero takes the master's configuration.
	Timeout, GatherTimeout time.Duration
	Credentials            Credentials
	// Options holds further fields of the publication, such as delimiter, metadata or ret_config. It may be nil.
	Options *value.Map
}

// Publication is the master's answer to a job.
type Publication struct {
	JID string
	// Minions are expected to return. Missing were listed by the target but have no accepted key.
	Minions, Missing []string
}

// Publish sends a job and does not wait for the minions.
func (c *Client) Publish(ctx context.Context, job Job) (Publication, error) {
	job = c.withDefaults(job)
	load, err := c.publishRequest(job)
	if err != nil {
		return Publication{}, err
	}
	// Salt tries three times.
	reply, err := c.request(ctx, load, max(3*job.Timeout, c.config.PublishTimeout, minPublishTimeout))
	if err != nil {
		return Publication{}, err
	}
	envelope, _ := reply.(*value.Map)
	if envelope == nil || envelope.Len() == 0 {
		return Publication{}, &RefusedError{Name: "AuthorizationError", Message: "Authorization error occurred."}
	}
	answer, isMap := envelope.At("load").(*value.Map)
	if !isMap {
		return Publication{}, fmt.Errorf("the master's reply to publish has no job id: %s", pyval.Repr(reply))
	}
	published := Publication{JID: textAt(answer, "jid"), Minions: textsAt(answer, "minions"), Missing: textsAt(answer, "missing")}
	if published.JID == "" || len(published.Minions) == 0 && !c.config.OrderMasters {
		if cause := textAt(answer, "error"); cause != "" && !strings.Contains(cause, "could not resolve minions") {
			return Publication{}, &RefusedError{Name: "PublishError", Message: cause}
		}
		return Publication{}, ErrNoMinions
	}
	return published, nil
}

func (c *Client) withDefaults(job Job) Job {
	job.TargetType = cmp.Or(job.TargetType, "glob")
	job.Timeout = cmp.Or(max(job.Timeout, 0), c.config.Timeout)
	job.GatherTimeout = cmp.Or(max(job.GatherTimeout, 0), c.config.GatherJobTimeout)
	return job
}

// credentialFields may not come in through Job.Options, which callers fill from their own users' input.
var credentialFields = []any{"token", "eauth", "username", "password", "key", "user"}

func (c *Client) publishRequest(job Job) (*value.Map, error) {
	tgt, tgtType, err := target.Expand(value.From(job.Target), job.TargetType, c.config.Nodegroups)
	if err != nil {
		return nil, err
	}
	options := value.NewMap()
	if job.Options != nil {
		for name, option := range job.Options.All() {
			if !slices.Contains(credentialFields, name) {
				options.Set(name, option)
			}
		}
	}
	if _, err := target.Compile(tgt, tgtType, target.Options{Delimiter: textAt(options, "delimiter")}); err != nil {
		return nil, err
	}
	returner := job.Returner
	if external := c.config.ExtJobCache; external != "" {
		returner = strings.TrimPrefix(returner+","+external, ",")
	}
	load := value.NewMap("cmd", "publish", "tgt", tgt, "tgt_type", tgtType,
		"fun", value.From(job.Function), "arg", append([]any{}, job.Args...), "ret", returner, "jid", job.JID)
	if err := c.sign(load, options, job.Credentials); err != nil {
		return nil, err
	}
	if options.Len() > 0 {
		load.Set("kwargs", options)
	}
	if c.config.OrderMasters {
		load.Set("to", int64(math.Ceil(job.Timeout.Seconds())))
	}
	return load, nil
}

// derive returns a job that runs another function for the same user, with nothing sent to returners.
func (j Job) derive(function string, args ...any) Job {
	derived := Job{
		Target: j.Target, TargetType: j.TargetType, Function: function, Args: args,
		Timeout: j.Timeout, GatherTimeout: j.GatherTimeout, Credentials: j.Credentials,
	}
	if j.Options != nil && j.Options.Has("delimiter") {
		derived.Options = value.NewMap("delimiter", j.Options.At("delimiter"))
	}
	return derived
}

// To returns the same job aimed at the listed minions.
func (j Job) To(minions []string) Job {
	j.Target, j.TargetType = slices.Clone(minions), "list"
	return j
}
