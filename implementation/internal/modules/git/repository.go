package git

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/value"
)

type repoArgs struct {
	Dir string `arg:"cwd,required"`
	access
	IgnoreRetcode bool `arg:"ignore_retcode,keyword"` // only quietens Salt's log
}

// command describes a function that runs one git command. words gives its arguments.
func command[A interface{ repo() repoArgs }, R any](name, doc string, read func(string) R, words func(A) ([]string, error)) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, env *execution.Env, a A) (R, error) {
		c := a.repo().open(ctx, env, a.repo().Dir, "", "")
		defer c.close()
		args, err := words(a)
		c.err = cmp.Or(c.err, err)
		out := c.run(args...)
		return read(out), c.err
	})
}

func (a repoArgs) repo() repoArgs { return a }

type optionsArgs struct {
	repoArgs
	Options any `arg:"opts"`
}

func (a optionsArgs) after(first ...string) (words []string, err error) {
	if line, ok := a.Options.(string); ok {
		words, err = subprocess.SplitWords(line)
	} else {
		err = function.Convert(a.Options, &words)
	}
	return append(first, words...), err
}

type revisionArgs struct {
	repoArgs
	Revision string `arg:"rev" default:"HEAD"`
	Short    bool   `arg:"short"`
}

func fixed(args ...string) func(repoArgs) ([]string, error) {
	return func(repoArgs) ([]string, error) { return args, nil }
}

func repositoryFunctions() []*execution.Func {
	text := func(out string) string { return out }
	return []*execution.Func{
		command("git.current_branch", "Return the branch that is checked out.", text, fixed("rev-parse", "--abbrev-ref", "HEAD")),
		command("git.list_branches", "List the local branches.", strings.Fields, fixed("for-each-ref", "--format=%(refname:short)", "refs/heads/")),
		command("git.list_tags", "List the tags.", strings.Fields, fixed("tag", "--list")),
		command("git.revision", "Return the commit of a revision.", text, func(a revisionArgs) ([]string, error) {
			return []string{"rev-parse", map[bool]string{true: "--short", false: "--verify"}[a.Short], a.Revision}, systool.Operands(a.Revision)
		}),
		command("git.describe", "Name a revision by its nearest tag.", text, func(a revisionArgs) ([]string, error) {
			return []string{"describe", "--always", a.Revision}, systool.Operands(a.Revision)
		}),
		command("git.pull", "Pull from the remote.", text, func(a optionsArgs) ([]string, error) { return a.after("pull") }),
		command("git.reset", "Run git reset.", text, func(a optionsArgs) ([]string, error) { return a.after("reset") }),
		command("git.checkout", "Check a revision out.", text, func(a struct {
			repoArgs
			Revision string `arg:"rev,required"`
			Force    bool   `arg:"force"`
			Options  any    `arg:"opts"`
		}) ([]string, error) {
			words, err := optionsArgs{Options: a.Options}.after("checkout", map[bool]string{true: "--force", false: "--no-force"}[a.Force])
			return append(words, a.Revision, "--"), cmp.Or(err, systool.Operands(a.Revision))
		}),
		function.New("git.clone", "Clone a repository.", func(ctx context.Context, env *execution.Env, a struct {
			repoArgs
			URL     string `arg:"url,required"`
			Name    string `arg:"name"`
			Options any    `arg:"opts"`
		}) (bool, error) {
			flags, err := optionsArgs{Options: a.Options}.after()
			c := a.open(ctx, env, filepath.Join(a.Dir, a.Name), a.URL, "")
			defer c.close()
			c.err = cmp.Or(c.err, err)
			c.clone(flags...)
			return true, c.err
		}),
		function.New("git.remote_refs", "Return the commit of each of a remote's references.", func(ctx context.Context, env *execution.Env, a struct {
			URL   string `arg:"url,required"`
			Heads bool   `arg:"heads"`
			Tags  bool   `arg:"tags"`
			access
		}) (*value.Map, error) {
			c := a.open(ctx, env, "/", a.URL, "")
			defer c.close()
			flags := strings.Fields(map[bool]string{true: "--heads "}[a.Heads] + map[bool]string{true: "--tags"}[a.Tags])
			refs := c.remoteRefs(flags...)
			return refs, c.err
		}),
		function.New("git.version", "Return git's version.", func(ctx context.Context, env *execution.Env, _ function.NoArgs) (string, error) {
			out, err := systool.Run(ctx, "git", "--version")
			return strings.TrimSpace(strings.TrimPrefix(out, "git version")), err
		}),
	}
}
