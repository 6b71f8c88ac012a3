package rehearsal

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/modules"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// lookups holds every function that really runs.
var lookups = sync.OnceValue(func() *execution.Registry {
	return function.NewRegistry(slices.DeleteFunc(modules.NewRegistry().All(),
		func(f *execution.Func) bool { return !f.IsLookup() }))
})

// Lookup runs a function that only reads the minion's grains, pillar or options. known is false for any other.
// args is the argument list of a job.
func Lookup(ctx context.Context, name string, args []any, minion func() Minion) (result any, known bool, err error) {
	if !lookups().Has(name) {
		return nil, false, nil
	}
	result, err = execution.NewEnv(newHost(minion()), &execution.Job{}).Call(ctx, name, function.FromWire(args))
	return result, true, err
}

// templateFunctions is what templates reach as salt[...].
type templateFunctions struct{ *Run }

// Has is true of any name, since a deployment has modules of its own.
func (templateFunctions) Has(string) bool { return true }

func (t templateFunctions) Call(ctx context.Context, name string, args function.Args) (any, error) {
	argument := func(position int, keyword string) any {
		if position < len(args.Positional) {
			return args.Positional[position]
		}
		return args.Keywords.At(keyword)
	}
	saltenv := func(position int) string {
		env, _ := argument(position, "saltenv").(string)
		return cmp.Or(env, "base")
	}
	switch {
	case lookups().Has(name):
		return t.env.Call(ctx, name, args)
	case strings.HasPrefix(name, "log."):
		return true, nil
	case name == "mine.get":
		kind, _ := argument(2, "tgt_type").(string)
		return t.master.Request(ctx, "_mine_get",
			value.NewMap("tgt", argument(0, "tgt"), "fun", argument(1, "fun"), "tgt_type", cmp.Or(kind, "glob")))
	case name == "cp.list_master":
		paths, err := t.master.List(ctx, saltenv(0))
		return value.From(paths), err
	case name == "slsutil.file_exists":
		paths, err := t.master.List(ctx, saltenv(1))
		return slices.Contains(paths, pyval.Str(argument(0, "path"))), err
	case name == "slsutil.renderer":
		if path, env, ok := ParseURL(pyval.Str(argument(0, "path")), saltenv(3)); ok {
			pipeline, _ := argument(2, "default_renderer").(string)
			text, _, err := t.master.Read(ctx, env, path)
			if err != nil {
				return nil, err
			}
			return t.renderer().Data(ctx, render.Source{Path: path, Content: text, Saltenv: env, Pipeline: pipeline, Vars: args.Keywords})
		}
	case name == "cp.get_file_str":
		if path, env, ok := ParseURL(pyval.Str(argument(0, "path")), saltenv(1)); ok {
			text, _, err := t.master.Read(ctx, env, path)
			return string(text), err
		}
	case name == "network.ip_addrs" || name == "network.ipaddrs":
		return value.Clone(t.env.Grains().At("fqdn_ip4")), nil
	}
	t.guesses++
	return "", nil
}

// ParseURL splits a salt:// URL into its path and environment. ok is false for any other URL.
func ParseURL(url, saltenv string) (path, env string, ok bool) {
	path, env, err := fileclient.ParseURL(url, saltenv)
	return path, env, err == nil
}
