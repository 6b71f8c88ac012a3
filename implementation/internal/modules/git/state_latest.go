package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type latestArgs struct {
	checkoutArgs
	Revision      string `arg:"rev" default:"HEAD"`
	Branch        string `arg:"branch"`
	UpdateHead    bool   `arg:"update_head" default:"true"`
	ForceCheckout bool   `arg:"force_checkout"`
	ForceClone    bool   `arg:"force_clone"`
	ForceFetch    bool   `arg:"force_fetch"`
	ForceReset    any    `arg:"force_reset" default:"false"`
	Submodules    bool   `arg:"submodules"`
	Bare          bool   `arg:"bare"`
	Mirror        bool   `arg:"mirror"`
	Remote        string `arg:"remote" default:"origin"`
	FetchTags     bool   `arg:"fetch_tags" default:"true"`
	SyncTags      bool   `arg:"sync_tags" default:"true"`
	Depth         int    `arg:"depth"`
	BranchSpec    string `arg:"refspec_branch" default:"*"`
	TagSpec       string `arg:"refspec_tag" default:"*"`
}

// A goal is what rev stands for on the remote.
type goal struct {
	commit   string // abbreviated if rev is, and empty if there is none
	upstream string // if rev is a branch
	label    string
	isRef    bool
}

func short(commit string) string { return commit[:min(len(commit), 7)] }

func resolve(refs *value.Map, revision, remote string) goal {
	at := func(name string) string {
		commit, _ := refs.At(name).(string)
		return commit
	}
	if commit := at("HEAD"); revision == "HEAD" {
		return goal{commit: commit, label: "remote HEAD (" + short(commit) + ")"}
	} else if commit = at("refs/heads/" + revision); commit != "" {
		return goal{commit, remote + "/" + revision, remote + "/" + revision + " (" + short(commit) + ")", true}
	} else if commit = cmp.Or(at("refs/tags/"+revision+"^{}"), at("refs/tags/"+revision)); commit != "" {
		return goal{commit, "", revision + " (" + short(commit) + ")", true}
	} else if commit = strings.ToLower(revision); strings.Trim(commit, "0123456789abcdef") == "" {
		return goal{commit: commit, label: short(commit)}
	}
	return goal{}
}

// An update is one run of git.latest.
type update struct {
	*client
	args latestArgs
	goal
	refs   *value.Map
	test   bool
	result state.Result
	steps  []string
}

func (u *update) say(format string, args ...any) {
	if u.err == nil {
		u.steps = append(u.steps, fmt.Sprintf(format, args...))
	}
}

func (u *update) story() string {
	if len(u.steps) > 1 {
		return strings.Join(u.steps, ". ") + "."
	}
	return strings.Join(u.steps, "")
}

func latest(ctx context.Context, call *state.Call, a latestArgs) (state.Result, error) {
	a.Bare = a.Bare || a.Mirror
	u := &update{client: a.client(ctx, call), args: a, test: call.Test}
	defer u.close()
	u.err = cmp.Or(u.err, systool.Operands(a.Revision, a.Branch, a.Remote))
	u.refs = u.remoteRefs()
	switch u.goal = resolve(u.refs, a.Revision, a.Remote); {
	case u.err != nil:
		return state.Failed("Failed to check remote refs: %v", u.err), nil
	case !slices.Contains([]any{true, false, "remote-changes"}, a.ForceReset):
		return state.Failed("'force_reset' must be one of True, False, or 'remote-changes'"), nil
	case a.Bare && a.Revision != "HEAD":
		return state.Failed("'rev' is not compatible with the 'mirror' and 'bare' arguments"), nil
	case u.goal.commit == "" && a.Revision != "HEAD":
		return state.Failed("No revision matching '%s' exists in the remote repository", a.Revision), nil
	case a.Depth > 0 && !u.isRef:
		return state.Failed("When 'depth' is used, 'rev' must be set to the name of a branch or tag on the remote repository"), nil
	case fsops.Exists(filepath.Join(a.Target, map[bool]string{true: "refs", false: ".git"}[a.Bare])):
		u.refresh()
	default:
		if u.result, u.err = makeRoom(u.client, call, a.ForceClone); u.err == nil && !call.Test {
			u.create()
		}
	}
	if u.err != nil && u.steps != nil {
		u.err = fmt.Errorf("%w\n\nChanges already made: %s", u.err, u.story())
	}
	return u.result, u.err
}

func (u *update) head() string { return u.client.commit("HEAD") }

func (u *update) isAtGoal(commit string) bool {
	return commit != "" && strings.HasPrefix(commit, u.goal.commit)
}

func (u *update) create() {
	a := u.args
	flags, manner := []string{"--origin", a.Remote}, ""
	if a.Mirror {
		flags, manner = append(flags, "--mirror"), " as mirror"
	} else if a.Bare {
		flags, manner = append(flags, "--bare"), " as bare repository"
	}
	if a.Depth > 0 {
		flags = append(flags, "--depth", strconv.Itoa(a.Depth), "--branch", a.Revision)
	}
	if u.clone(flags...); u.err != nil {
		return
	}
	u.result = u.result.With("new", u.url+" => "+u.dir)
	u.say("%s cloned to %s%s", u.url, u.dir, manner)
	if !a.Bare && u.goal.commit != "" {
		if a.Branch != "" && a.Branch != u.branch() {
			u.run("checkout", "-b", a.Branch, cmp.Or(u.upstream, u.goal.commit), "--")
			u.say("Branch '%s' checked out, with %s as a starting point", a.Branch, u.label)
		}
		if !u.isAtGoal(u.head()) {
			u.run("reset", "--hard", u.goal.commit, "--")
			u.say("Repository was reset to %s", u.label)
		}
		u.track()
		u.updateSubmodules()
	}
	if u.result.Comment = u.story(); u.head() != "" {
		u.result = u.result.With("revision", value.NewMap("old", nil, "new", u.head()))
	}
}

// track makes the branch follow the remote's, or none if rev is a tag or a commit.
func (u *update) track() {
	current, _ := u.ask("rev-parse", "--abbrev-ref", "@{upstream}")
	if current == u.upstream || u.args.Revision == "HEAD" || u.branch() == "" {
		return
	}
	flag, verb := "--set-upstream-to="+u.upstream, map[bool]string{true: "set to ", false: "updated to "}[current == ""]+u.upstream
	if u.upstream == "" {
		flag, verb = "--unset-upstream", "unset"
	}
	if u.test {
		u.say("Tracking branch would be %s", verb)
		return
	}
	if u.upstream != "" && u.args.Depth > 0 { // a shallow clone knows only the branch that it began with
		u.run("remote", "set-branches", "--add", u.args.Remote, u.args.Revision)
	}
	u.run("branch", flag)
	u.say("Tracking branch was %s", verb)
}

func (u *update) updateSubmodules() {
	if u.args.Submodules {
		u.run("submodule", "update", "--init", "--recursive")
	}
}

func (u *update) upToDate(note string) {
	u.result.Comment = "Repository " + u.dir + " is up-to-date" + note
	if u.steps != nil {
		u.result.Comment += "\n\nChanges " + map[bool]string{true: "that would be "}[u.test] + "made: " + u.story()
	}
}

// refresh brings an existing repository up to date.
func (u *update) refresh() {
	u.run("rev-parse", "--git-dir") // fails, with git's reason, for another user's repository
	a, before := u.args, u.head()
	dirty := !a.Bare && before != "" && u.run("diff", "HEAD", "--name-only") != ""
	switch {
	case u.err != nil:
		return
	case u.goal.commit == "" && before != "" && !a.Bare:
		u.err = errors.New("Remote repository is empty, cannot update from a non-empty to an empty repository")
		return
	case dirty && u.isAtGoal(before) && a.ForceReset != true:
		u.upToDate(", but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes.")
		return
	}
	u.setRemote()
	u.fetch()
	if !a.Bare && u.goal.commit != "" && u.err == nil {
		if !a.UpdateHead && !u.isAtGoal(before) && cmp.Or(a.Branch, u.branch()) == u.branch() {
			u.result.Comment = fmt.Sprintf("%s is already present and local HEAD (%s) does not match, but update_head=False. "+
				"HEAD has not been updated locally.", u.label, short(before))
			return
		}
		u.move(before, dirty)
	}
	after := u.head()
	if u.test && !u.isAtGoal(before) {
		after = u.goal.commit
	}
	if after != before && u.err == nil {
		u.result = u.result.With("revision", value.NewMap("old", pyval.TextOrNone(before), "new", after))
	}
	if u.result.Comment = u.story(); u.test && u.result.Changed() {
		u.result.Outcome = state.WouldChange
	} else if after == before {
		u.upToDate("")
	}
}

func (u *update) setRemote() {
	name := u.args.Remote
	current, exists := u.ask("config", "--get", "remote."+name+".url")
	if address, err := url.Parse(current); err == nil && address.User != nil && strings.HasPrefix(address.Scheme, "http") {
		address.User = nil // Salt keeps the password there
		current = address.String()
	}
	switch {
	case current == u.url:
	case u.test:
		u.say("Remote '%s' would be changed from %s to %s", name, current, u.url)
	case exists:
		u.run("remote", "set-url", name, u.url)
		u.say("Remote '%s' changed from %s to %s", name, current, u.url)
	default:
		u.run("remote", "add", name, u.url)
		u.say("Remote '%s' set to %s", name, u.url)
		u.result = u.result.With("new", u.url+" => "+name)
	}
}

// tagChanges compares the tags here with the remote's.
func (u *update) tagChanges() (added, deleted []string) {
	local := strings.Fields(u.run("tag", "--list"))
	for ref := range u.refs.All() {
		tag, isTag := strings.CutPrefix(pyval.Str(ref), "refs/tags/")
		if isTag && !strings.HasSuffix(tag, "^{}") && !slices.Contains(local, tag) && pyval.Fnmatch(tag, u.args.TagSpec) && u.args.FetchTags && u.args.Depth == 0 {
			added = append(added, tag)
		}
	}
	return added, slices.DeleteFunc(local, func(tag string) bool { return !u.args.SyncTags || u.refs.Has("refs/tags/"+tag) })
}

func (u *update) fetch() {
	a := u.args
	added, deleted := u.tagChanges()
	known := u.client.commit(u.goal.commit) != "" && (!u.isRef || u.isAtGoal(u.client.commit(cmp.Or(u.upstream, "refs/tags/"+a.Revision))))
	if u.test {
		if !known {
			u.say("Remote '%s' would be fetched", a.Remote)
		}
		return
	}
	if len(deleted) > 0 {
		u.run(append([]string{"tag", "--delete", "--"}, deleted...)...)
		u.result = u.result.With("deleted_tags", deleted)
		u.say("The following tags were removed from the local checkout: %s", strings.Join(deleted, ", "))
	}
	if known && added == nil && !a.Bare {
		return
	}
	args := []string{"fetch", map[bool]string{true: "--force", false: "--no-force"}[a.ForceFetch], a.Remote}
	switch {
	case a.Mirror:
	case a.Bare:
		args = append(args, "refs/heads/"+a.BranchSpec+":refs/heads/"+a.BranchSpec)
	case a.Depth > 0 && u.upstream != "":
		args = append(args, "refs/heads/"+a.Revision+":refs/remotes/"+u.upstream)
	case a.Depth > 0:
		args = append(args, "+refs/tags/"+a.Revision+":refs/tags/"+a.Revision)
	case a.FetchTags:
		args = append(args, "refs/heads/"+a.BranchSpec+":refs/remotes/"+a.Remote+"/"+a.BranchSpec, "+refs/tags/"+a.TagSpec+":refs/tags/"+a.TagSpec)
	}
	refs := u.run("for-each-ref")
	if u.run(args...); u.err != nil {
		u.err = fmt.Errorf("Fetch failed. Set 'force_fetch' to True to force the fetch if the failure was due to not being able to fast-forward. "+
			"Output of the fetch command follows:\n\n%w", u.err)
	} else if refs != u.run("for-each-ref") {
		u.say("%s was fetched, resulting in updated refs", u.url)
	}
	if added != nil && u.err == nil {
		u.result = u.result.With("new_tags", added)
	}
}

// move checks the wanted branch out and brings it to the goal.
func (u *update) move(before string, dirty bool) {
	a, base := u.args, before
	switching := a.Branch != "" && a.Branch != u.branch()
	existing := u.client.commit("refs/heads/" + a.Branch)
	if switching {
		base = cmp.Or(existing, u.goal.commit)
	}
	fetched := u.client.commit(u.goal.commit) != ""
	_, descends := u.ask("merge-base", "--is-ancestor", base, u.goal.commit)
	forced := fetched && base != "" && !descends || dirty && (!switching || !a.ForceCheckout)
	switch {
	case dirty && switching && !a.ForceCheckout && a.ForceReset != false:
		u.err = fmt.Errorf("Local branch '%s' has uncommitted changes. Set 'force_checkout' to True to discard them and proceed.", u.branch())
	case forced && a.ForceReset == false:
		u.err = fmt.Errorf("Repository would be updated to %s, but %s. Set 'force_reset' to True to force this update.", short(u.goal.commit),
			map[bool]string{true: "there are uncommitted changes", false: "this is not a fast-forward merge"}[dirty])
	case u.test:
		u.forecast(before, switching, forced, fetched)
	default:
		if force := map[bool]string{true: "--force", false: "--no-force"}[a.ForceCheckout]; switching && existing == "" {
			u.run("checkout", force, "-b", a.Branch, cmp.Or(u.upstream, u.goal.commit), "--")
			u.say("New branch '%s' was checked out, with %s as a starting point", a.Branch, u.label)
		} else if switching {
			u.run("checkout", force, a.Branch, "--")
			u.say("'%s' was checked out", a.Branch)
		}
		u.advance(forced, dirty)
	}
}

func (u *update) forecast(before string, switching, forced, fetched bool) {
	switch {
	case switching:
		u.say("Branch '%s' would be checked out at %s", u.args.Branch, u.label)
	case forced && u.isAtGoal(before):
		u.say("Uncommitted changes would be discarded")
		u.result = u.result.With("forced update", true)
	case !u.isAtGoal(before):
		verb := map[bool]string{true: "hard-reset", false: "fast-forwarded"}[forced]
		u.say("Repository would be %s from %s to %s", map[bool]string{true: verb, false: "updated"}[fetched], short(before), short(u.goal.commit))
	}
	u.track()
}

func (u *update) advance(forced, dirty bool) {
	if forced {
		if u.run("reset", "--hard", u.goal.commit, "--"); dirty {
			u.say("Uncommitted changes were discarded")
		}
		if u.say("Repository was hard-reset to %s", u.label); u.err == nil {
			u.result = u.result.With("forced update", true)
		}
	}
	if u.track(); !u.isAtGoal(u.head()) {
		if u.run("merge", "--ff-only", u.goal.commit); u.upstream != "" || u.args.Revision == "HEAD" {
			u.say("Repository was fast-forwarded to %s", u.label)
		} else {
			u.say("Repository was reset to %s (fast-forward)", u.args.Revision)
		}
	}
	u.updateSubmodules()
}
