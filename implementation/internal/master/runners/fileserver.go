package runners

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/files/mastertrees"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/value"
)

type backendArgs struct {
	// Backends narrows fileserver_backend to these, or leaves out those that start with a minus.
	Backends function.CommaList `arg:"backend"`
}

type listingArgs struct {
	Saltenv string `arg:"saltenv" default:"base"`
	backendArgs
}

func fileserverRunners() []*runner {
	return []*runner{
		function.New("fileserver.envs", "List the file server's environments.",
			func(ctx context.Context, e *env, a backendArgs) (any, error) {
				return e.askFileServer(ctx, "_file_envs", listingArgs{backendArgs: a})
			}),
		lister("fileserver.file_list", "List the files of an environment.", "_file_list"),
		lister("fileserver.dir_list", "List the directories of an environment.", "_dir_list"),
		lister("fileserver.empty_dir_list", "List the empty directories of an environment.", "_file_list_emptydirs"),
		lister("fileserver.symlink_list", "Map the symlinks of an environment to their targets.", "_symlink_list"),
		function.New("fileserver.clear_file_list_cache", "Make the master list its files afresh.", clearListings),
	}
}

func lister(name, doc, command string) *runner {
	return function.New(name, doc, func(ctx context.Context, e *env, a listingArgs) (any, error) {
		return e.askFileServer(ctx, command, a)
	})
}

func (e *env) askFileServer(ctx context.Context, command string, a listingArgs) (answer any, err error) {
	err = e.withBackends(a.backendArgs, func(content *mastertrees.Trees) (err error) {
		answer, err = content.Files.Request(ctx, command, value.NewMap("saltenv", a.Saltenv, "prefix", ""))
		return err
	})
	return answer, err
}

func (e *env) withBackends(a backendArgs, use func(*mastertrees.Trees) error) error {
	if len(a.Backends) == 0 {
		content, err := e.trees()
		if err != nil {
			return err
		}
		return use(content)
	}
	named := func(entry string) bool {
		return slices.ContainsFunc(a.Backends, func(given string) bool {
			return strings.TrimSuffix(strings.TrimPrefix(given, "-"), "fs") == strings.TrimSuffix(entry, "fs")
		})
	}
	excluding := strings.HasPrefix(a.Backends[0], "-")
	narrowed := *e.config
	narrowed.FileserverBackend = slices.DeleteFunc(slices.Clone(narrowed.FileserverBackend), func(entry string) bool {
		return named(entry) == excluding
	})
	if len(narrowed.FileserverBackend) == 0 {
		return function.BadArguments("backend=%s leaves none of fileserver_backend", strings.Join(a.Backends, ","))
	}
	content, err := mastertrees.Open(&narrowed)
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}

// clearListings clears every environment's listing. They are in the master's memory, so salt-run asks the master.
func clearListings(ctx context.Context, e *env, _ listingArgs) (any, error) {
	if e.options.Trees != nil {
		e.options.Trees.Files.ClearCache()
		return value.NewMap(), nil
	}
	outcome, err := e.client.Runner(ctx, "fileserver.clear_file_list_cache", function.Args{}, localclient.Credentials{})
	if errors.Is(err, localclient.ErrMasterDown) {
		return value.NewMap(), nil
	}
	return outcome.Value, err
}
