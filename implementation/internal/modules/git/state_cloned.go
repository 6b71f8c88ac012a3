package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// checkoutArgs name a remote and the place of its copy.
type checkoutArgs struct {
	state.Named
	Target string `arg:"target,required"`
	access
}

func (a checkoutArgs) client(ctx context.Context, call *state.Call) *client {
	a.User = statecall.User(call, a.User)
	c := a.open(ctx, call.Env, a.Target, a.Name, call.FileEnv)
	if !filepath.IsAbs(a.Target) {
		c.err = fmt.Errorf("target '%s' is not an absolute path", a.Target)
	} else if fsops.IsFile(a.Target) {
		c.err = fmt.Errorf("Target '%s' exists and is a regular file, cannot proceed", a.Target)
	}
	return c
}

func isEmpty(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return len(entries) == 0
}

func empty(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	return err
}

func cloned(ctx context.Context, call *state.Call, a struct {
	checkoutArgs
	Branch string `arg:"branch"`
}) (state.Result, error) {
	c := a.client(ctx, call)
	defer c.close()
	c.err = cmp.Or(c.err, systool.Operands(a.Branch))
	flags, with := []string{"--branch", a.Branch}, " with branch '"+a.Branch+"'"
	if a.Branch == "" {
		flags, with = nil, ""
	}
	if isEmpty(a.Target) {
		if call.Test {
			return state.Pending("%s would be cloned to %s%s", c.url, a.Target, with).With("new", c.url+" => "+a.Target), c.err
		} else if c.clone(flags...); c.err != nil {
			return state.Result{}, c.err
		}
		return state.Done("%s cloned to %s%s", c.url, a.Target, with).With("new", c.url+" => "+a.Target), nil
	}
	if !fsops.Exists(filepath.Join(a.Target, ".git")) {
		return state.Failed("Target '%s' exists, is non-empty and is not a git repository", a.Target), c.err
	}
	c.run("rev-parse", "--git-dir")
	change := value.NewMap("old", cmp.Or(c.branch(), "HEAD"), "new", a.Branch)
	switch {
	case c.err != nil || a.Branch == "":
		return state.Done("Repository already exists at %s", a.Target), c.err
	case c.branch() == a.Branch || c.branch() == "" && c.commit("HEAD") == c.commit("refs/tags/"+a.Branch):
		return state.Done("Repository already exists at %s and is checked out to branch '%s'", a.Target, a.Branch), nil
	case call.Test:
		return state.Pending("Branch would be changed to '%s'", a.Branch).With("branch", change), nil
	}
	if c.run("checkout", a.Branch, "--"); c.err != nil {
		return state.Failed("Failed to change branch to '%s': %v", a.Branch, c.err), nil
	}
	return state.Done("Branch changed to '%s'", a.Branch).With("branch", change), nil
}

func present(ctx context.Context, call *state.Call, a struct {
	state.Named
	Force    bool   `arg:"force"`
	Bare     bool   `arg:"bare" default:"true"`
	Template string `arg:"template"`
	GitDir   string `arg:"separate_git_dir"`
	Shared   any    `arg:"shared"`
	access
}) (result state.Result, err error) {
	mark, kind := ".git", ""
	args := []string{"init"}
	if a.Bare {
		mark, kind, args = "HEAD", "bare ", append(args, "--bare")
	}
	switch {
	case fsops.Exists(filepath.Join(a.Name, mark)):
		return result, nil
	case !isEmpty(a.Name) && !a.Force:
		return state.Failed("Target '%s' exists, is non-empty, and is not a git repository. Set the 'force' option to True to "+
			"remove this directory's contents and proceed with initializing a repository", a.Name), nil
	case fsops.IsDir(a.Name) && a.Force:
		result = result.With("forced init", true)
	}
	if call.Test {
		return state.Pending("New %srepository would be created", kind).WithAll(result.Changes).With("new", a.Name), nil
	} else if result.Changed() {
		err = empty(a.Name)
	}
	for flag, setting := range map[string]string{"--template=": a.Template, "--separate-git-dir=": a.GitDir} {
		if setting != "" {
			args = append(args, flag+setting)
		}
	}
	if bits, isMode := a.Shared.(int64); isMode {
		args = append(args, fmt.Sprintf("--shared=0%d", bits))
	} else if a.Shared != nil {
		args = append(args, "--shared="+strings.ToLower(pyval.Str(a.Shared)))
	}
	a.User = statecall.User(call, a.User)
	c := a.open(ctx, call.Env, "/", "", call.FileEnv)
	defer c.close()
	c.err = cmp.Or(err, c.err)
	if c.run(append(args, "--", a.Name)...); c.err != nil {
		return result, c.err
	}
	return state.Done("Initialized %srepository in %s", kind, a.Name).WithAll(result.Changes).With("new", a.Name), nil
}

func detached(ctx context.Context, call *state.Call, a struct {
	checkoutArgs
	Revision      string `arg:"rev,required"`
	Remote        string `arg:"remote" default:"origin"`
	ForceClone    bool   `arg:"force_clone"`
	ForceCheckout bool   `arg:"force_checkout"`
	Fetch         bool   `arg:"fetch_remote" default:"true"`
	HardReset     bool   `arg:"hard_reset"`
	Submodules    bool   `arg:"submodules"`
}) (result state.Result, err error) {
	c := a.client(ctx, call)
	defer c.close()
	c.err = cmp.Or(c.err, systool.Operands(a.Revision, a.Remote))
	var before any
	if fsops.Exists(filepath.Join(a.Target, ".git")) {
		before = pyval.TextOrNone(c.commit("HEAD"))
	} else if result, err = makeRoom(c, call, a.ForceClone); err != nil || call.Test {
		return result, err
	} else if c.clone("--no-checkout", "--origin", a.Remote); c.err == nil {
		result, a.ForceCheckout = result.With("new", c.url+" => "+a.Target), true
	}
	wanted := c.commit(a.Revision)
	if wanted == "" || !strings.HasPrefix(wanted, a.Revision) { // a name, which the remote may have moved
		if wanted = cmp.Or(c.commit(a.Remote+"/"+a.Revision), wanted); a.Fetch {
			wanted = resolve(c.remoteRefs(), a.Revision, a.Remote).commit
		}
	}
	switch {
	case c.err != nil || wanted == "":
		return state.Failed("Revision '%s' does not exist", a.Revision).WithAll(result.Changes), c.err
	case before == wanted:
		return state.Done("Target is already at revision %s", a.Revision), nil
	case call.Test:
		return state.Pending("Commit ID %s would be checked out at %s", wanted, a.Target).With("HEAD", value.NewMap("old", before, "new", wanted)), nil
	case c.commit(wanted) == "" && a.Fetch:
		c.run("fetch", "--force", "--tags", "--", c.url, "+refs/heads/*:refs/remotes/"+a.Remote+"/*")
	}
	c.run("checkout", "--detach", map[bool]string{true: "--force", false: "--no-force"}[a.ForceCheckout || a.HardReset], wanted, "--")
	if a.Submodules {
		c.run("submodule", "update", "--init", "--recursive")
	}
	if result.Comment = fmt.Sprintf("Commit ID %s was checked out at %s", wanted, a.Target); c.err == nil {
		result = result.With("HEAD", value.NewMap("old", before, "new", c.commit("HEAD")))
	}
	return result, c.err
}

// makeRoom readies a target that is no repository for a clone. In a test run it returns the forecast.
func makeRoom(c *client, call *state.Call, force bool) (result state.Result, err error) {
	switch {
	case c.err != nil:
		return result, c.err
	case !force && !isEmpty(c.dir):
		return result, fmt.Errorf("Target '%s' exists, is non-empty and is not a git repository. Set the 'force_clone' option to True "+
			"to remove this directory's contents and proceed with cloning the remote repository", c.dir)
	case force && fsops.IsDir(c.dir) && call.Test:
		result = state.Pending("Target directory %s exists. Since force_clone=True, the contents of %[1]s would be deleted, "+
			"and %s would be cloned into this directory.", c.dir, c.url).With("forced clone", true)
	case call.Test:
		result = state.Pending("Repository %s would be cloned to %s", c.url, c.dir)
	case force && fsops.IsDir(c.dir):
		return result.With("forced clone", true), empty(c.dir)
	default:
		return result, nil
	}
	return result.With("new", c.url+" => "+c.dir), nil
}
