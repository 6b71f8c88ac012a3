package runners

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/function"
	"github.com/saltsim/saltsim/implementation/internal/site"
	"github.com/saltsim/saltsim/implementation/value"
)

type listingArgs struct {
	Saltenv string `arg:"saltenv" default:"base"`
}

func fileserverRunners() []*runner {
	return []*runner{
		function.New("fileserver.envs", "List the file server's environments.",
			func(ctx context.Context, e *env, _ function.NoArgs) (any, error) {
				return e.askFileServer(ctx, "_file_envs", "")
			}),
		lister("fileserver.file_list", "List the files of an environment.", "_file_list"),
		lister("fileserver.dir_list", "List the directories of an environment.", "_dir_list"),
		lister("fileserver.empty_dir_list", "List the empty directories of an environment.", "_file_list_emptydirs"),
		lister("fileserver.symlink_list", "Map the symlinks of an environment to their targets.", "_symlink_list"),
		updater("fileserver.update", "Fetch the gitfs remotes now.", (*site.Site).UpdateFiles),
		updater("git_pillar.update", "Fetch the git pillar remotes now.", (*site.Site).UpdatePillar),
	}
}

func lister(name, doc, command string) *runner {
	return function.New(name, doc, func(ctx context.Context, e *env, a listingArgs) (any, error) {
		return e.askFileServer(ctx, command, a.Saltenv)
	})
}

func updater(name, doc string, update func(*site.Site, context.Context) error) *runner {
	return function.New(name, doc, func(ctx context.Context, e *env, _ function.NoArgs) (bool, error) {
		content, err := e.site()
		if err != nil {
			return false, err
		}
		return true, update(content, ctx)
	})
}

func (e *env) askFileServer(ctx context.Context, command, saltenv string) (any, error) {
	content, err := e.site()
	if err != nil {
		return nil, err
	}
	return content.Files.Request(ctx, command, value.NewMap("saltenv", saltenv, "prefix", ""))
}
