package pyhost

import (
	"context"
	"errors"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/value"
)

// configArgs name a configuration: by its options, or else by its file.
type configArgs struct {
	Path string     `arg:"path"`
	Opts *value.Map `arg:"opts"`
}

func (a configArgs) master() (*config.Master, error) {
	if a.Opts != nil {
		return config.NewMaster(a.Opts)
	}
	return config.LoadMaster(a.Path)
}

func (a configArgs) minion() (*config.Minion, error) {
	if a.Opts != nil {
		return config.NewMinion(a.Opts)
	}
	return config.LoadMinion(a.Path)
}

type masterArgs struct {
	configArgs
	Token    string `arg:"token"`
	Eauth    string `arg:"eauth"`
	Username string `arg:"username"`
	Password string `arg:"password"`
}

func (a masterArgs) credentials() localclient.Credentials {
	return localclient.Credentials{Token: a.Token, Eauth: a.Eauth, Username: a.Username, Password: a.Password}
}

type jobArgs struct {
	masterArgs
	Target     any           `arg:"tgt"`
	TargetType string        `arg:"tgt_type"`
	Function   any           `arg:"fun"`
	Args       []any         `arg:"arg"`
	Returner   string        `arg:"ret"`
	JID        string        `arg:"jid"`
	Timeout    time.Duration `arg:"timeout"`
	Gather     time.Duration `arg:"gather_job_timeout"`
	Options    *value.Map    `arg:"options"`
}

func (a jobArgs) job() localclient.Job {
	return localclient.Job{
		Target: a.Target, TargetType: a.TargetType, Function: a.Function, Args: a.Args, Returner: a.Returner, JID: a.JID,
		Timeout: a.Timeout, GatherTimeout: a.Gather, Credentials: a.credentials(), Options: a.Options,
	}
}

type runnerArgs struct {
	masterArgs
	callArgs
}

func clientServices() []*service {
	return []*service{
		function.New("config.master", "Read a master's configuration.",
			func(_ context.Context, _ *request, a configArgs) (*value.Map, error) {
				cfg, err := a.master()
				if err != nil {
					return nil, err
				}
				return cfg.Opts, nil
			}),
		function.New("config.minion", "Read a minion's configuration.",
			func(_ context.Context, _ *request, a configArgs) (*value.Map, error) {
				cfg, err := a.minion()
				if err != nil {
					return nil, err
				}
				return cfg.Opts, nil
			}),
		function.New("caller.open", "Build a Caller.", openCaller),
		function.New("caller.call", "Run a function in a Caller.",
			func(ctx context.Context, r *request, a callArgs) (any, error) {
				caller, err := lookup[Caller](&r.child.handles, a.Handle)
				if err != nil {
					return nil, err
				}
				return caller.Call(ctx, a.Name, a.forCallee())
			}),
		function.New("local.start", "Publish a job whose returns are wanted.", startJob),
		function.New("local.next", "Wait for a job's next return.", nextReturn),
		function.New("local.publish", "Publish a job.", publishJob),
		function.New("runner.run", "Run a runner.", runRunner),
	}
}

func openCaller(ctx context.Context, r *request, a configArgs) (int64, error) {
	host := r.child.host.config
	if host.NewCaller == nil {
		return 0, errors.New("salt.client.Caller is not available to this kind of extension")
	}
	cfg, err := a.minion()
	if err != nil {
		return 0, err
	}
	caller, err := host.NewCaller(ctx, cfg)
	if err != nil {
		return 0, err
	}
	return r.child.handles.add(caller)
}

// runningJob hands a job's returns to Python one at a time.
type runningJob struct {
	returns chan *value.Map // closed after the last
	err     error
	stop    context.CancelFunc
}

func (j *runningJob) Close() { j.stop() }

// startJob returns no handle if the target matches nobody.
func startJob(ctx context.Context, r *request, a jobArgs) (any, error) {
	cfg, err := a.master()
	if err != nil {
		return nil, err
	}
	client := localclient.New(cfg)
	collection, err := client.Start(ctx, a.job())
	if err != nil {
		client.Close()
		return nil, unlessNoMinions(err)
	}
	collecting, stop := context.WithCancel(context.WithoutCancel(ctx))
	job := &runningJob{returns: make(chan *value.Map), stop: stop}
	go func() {
		defer client.Close()
		defer close(job.returns)
		for ret, err := range collection.Returns(collecting) {
			job.err = err
			if err != nil {
				return
			}
			select {
			case job.returns <- value.NewMap("id", ret.Minion, "jid", ret.JID, "ret", ret.Value,
				"retcode", int64(ret.Retcode), "out", ret.Out, "silent", ret.Silent):
			case <-collecting.Done():
				return
			}
		}
	}()
	return r.child.handles.add(job)
}

func unlessNoMinions(err error) error {
	if errors.Is(err, localclient.ErrNoMinions) {
		return nil
	}
	return err
}

func nextReturn(ctx context.Context, r *request, a handleArgs) (any, error) {
	job, err := lookup[*runningJob](&r.child.handles, a.Handle)
	if err != nil {
		return nil, err
	}
	select {
	case ret, more := <-job.returns:
		if !more {
			return nil, job.err
		}
		return ret, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func publishJob(ctx context.Context, _ *request, a jobArgs) (*value.Map, error) {
	cfg, err := a.master()
	if err != nil {
		return nil, err
	}
	client := localclient.New(cfg)
	defer client.Close()
	publication, err := client.Publish(ctx, a.job())
	if err != nil {
		return value.NewMap(), unlessNoMinions(err)
	}
	return value.NewMap("jid", publication.JID, "minions", value.From(publication.Minions)), nil
}

func runRunner(ctx context.Context, r *request, a runnerArgs) (any, error) {
	args := function.ParseInput(a.Args)
	for name, v := range a.Keywords.All() {
		args = args.With(pyval.Str(name), v)
	}
	if r.scope.Runners != nil && !a.credentials().External() {
		return r.scope.Runners.Call(ctx, a.Name, args)
	}
	cfg, err := a.master()
	if err != nil {
		return nil, err
	}
	client := localclient.New(cfg)
	defer client.Close()
	outcome, err := client.Runner(ctx, a.Name, args, a.credentials())
	return outcome.Value, err
}
