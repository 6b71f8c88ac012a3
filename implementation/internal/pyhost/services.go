package pyhost

import (
	"context"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

const releaseService = "handle.release"

// request is the environment in which Go serves Python.
type request struct {
	child *child
	scope Scope
}

type service = function.Func[*request]

type nameArgs struct {
	Name  string `arg:"name"`
	Table string `arg:"table"`
}

// callArgs nest the callee's arguments, so that their names cannot clash with ours.
type callArgs struct {
	Name     string     `arg:"name,required"`
	Args     []any      `arg:"args"`
	Keywords *value.Map `arg:"kwargs"`
	Table    string     `arg:"table"`
	Handle   int64      `arg:"handle"`
}

func (a callArgs) forCallee() function.Args {
	return function.Args{Positional: a.Args, Keywords: a.Keywords}
}

type handleArgs struct {
	Handle int64 `arg:"handle,required"`
}

type yamlArgs struct {
	Data any   `arg:"data"`
	Flow *bool `arg:"flow"`
}

type dataArgs struct {
	Data       any        `arg:"data"`
	Key        string     `arg:"key"`
	Delimiter  string     `arg:"delimiter"`
	Other      *value.Map `arg:"other"`
	Strategy   string     `arg:"strategy"`
	MergeLists bool       `arg:"merge_lists"`
}

// services is everything that the child may ask of Go.
var services = sync.OnceValue(func() *function.Registry[*request] {
	return function.NewRegistry(scopeServices(), dataServices(), clientServices(), eventServices())
})

func scopeServices() []*service {
	return []*service{
		function.New("scope.data", "Return opts, grains or pillar.",
			func(_ context.Context, r *request, a nameArgs) (*value.Map, error) { return r.scope.data(a.Name), nil }),
		function.New("scope.has", "Say whether a function exists.",
			func(_ context.Context, r *request, a nameArgs) (bool, error) {
				return r.scope.functions(a.Table).Has(a.Name), nil
			}),
		function.New("scope.names", "List the functions.",
			func(_ context.Context, r *request, a nameArgs) ([]string, error) {
				return r.scope.functions(a.Table).Names(), nil
			}),
		function.New("scope.call", "Call a function.",
			func(ctx context.Context, r *request, a callArgs) (any, error) {
				return r.scope.functions(a.Table).Call(ctx, a.Name, a.forCallee())
			}),
		function.New(releaseService, "Close what a Python object stood for.",
			func(_ context.Context, r *request, a handleArgs) (any, error) {
				r.child.handles.release(a.Handle)
				return nil, nil
			}),
	}
}

func dataServices() []*service {
	return []*service{
		function.New("yaml.load", "Read YAML as Salt does.",
			func(_ context.Context, _ *request, a yamlArgs) (any, error) {
				text, _ := a.Data.(string)
				return yamldoc.Load([]byte(text), "<string>")
			}),
		function.New("yaml.dump", "Write YAML as Salt does.",
			func(_ context.Context, _ *request, a yamlArgs) (string, error) {
				options := yamldoc.DumpOptions{Layout: yamldoc.FlowLeaves, SortKeys: true}
				if a.Flow != nil {
					options.Layout = map[bool]yamldoc.Layout{false: yamldoc.Block, true: yamldoc.Flow}[*a.Flow]
				}
				return yamldoc.Dump(a.Data, options), nil
			}),
		function.New("data.traverse", "Follow a path; the list holds what was found, if anything.",
			func(_ context.Context, _ *request, a dataArgs) ([]any, error) {
				if found, ok := pyval.Traverse(a.Data, a.Key, a.Delimiter); ok {
					return []any{found}, nil
				}
				return nil, nil
			}),
		function.New("target.match", "Say whether a target matches a minion.", matchTarget),
		function.New("data.merge", "Merge two maps.",
			func(_ context.Context, _ *request, a dataArgs) (*value.Map, error) {
				base, _ := a.Data.(*value.Map)
				return pyval.Merge(base, a.Other, a.Strategy, a.MergeLists), nil
			}),
	}
}

func matchTarget(_ context.Context, _ *request, a struct {
	Target    any        `arg:"tgt"`
	Kind      string     `arg:"kind"`
	Delimiter string     `arg:"delimiter"`
	ID        string     `arg:"id"`
	Grains    *value.Map `arg:"grains"`
	Pillar    *value.Map `arg:"pillar"`
	Groups    *value.Map `arg:"nodegroups"`
}) (bool, error) {
	matcher, err := target.Compile(a.Target, a.Kind, target.Options{Delimiter: a.Delimiter, Nodegroups: a.Groups})
	return err == nil && matcher.Match(a.ID, a.Grains, a.Pillar), nil
}
