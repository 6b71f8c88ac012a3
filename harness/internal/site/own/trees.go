package own

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// defaultRoots are Salt's, for a site that names none.
var defaultRoots = map[string][]any{
	"file_roots": {"/srv/salt", "/srv/spm/salt"}, "pillar_roots": {"/srv/pillar", "/srv/spm/pillar"}, "thorium_roots": {"/srv/thorium"},
}

// takeTrees copies the roots and the local git remotes, and leaves out the backends that need a server.
func (r *reader) takeTrees() {
	backends := []string{"roots"}
	if given := r.options.At("fileserver_backend"); given != nil {
		backends = texts(given)
	}
	var kept []any
	for _, backend := range backends {
		switch strings.TrimSuffix(backend, "fs") {
		case "git":
			if !r.takeGitfs() {
				continue
			}
		case "s3", "hg", "svn", "azure":
			r.leaveOut(Gap{What: "the file server backend " + backend, States: true, StandIn: "fileserver_backend without it, and its files in file_roots"})
			continue
		}
		kept = append(kept, backend)
	}
	if !slices.Contains(backends, "roots") {
		r.options.Set("file_roots", value.NewMap()) // Salt serves none of them.
		kept = slices.Insert(kept, 0, any("roots")) // For the scenario's own files.
	}
	r.options.Set("fileserver_backend", kept)
	r.takeRoots("file_roots", r.States)
	r.takeRoots("pillar_roots", r.Pillar)
	if r.options.Has("thorium_roots") {
		r.takeRoots("thorium_roots", r.States)
	}
}

func (r *reader) takeRoots(option string, texts map[string]string) {
	given := r.options.At(option)
	environments, isMapping := given.(*value.Map)
	if given == nil {
		environments = value.NewMap("base", defaultRoots[option])
	} else if !isMapping {
		r.fail(option, "expected a mapping of environments to lists of folders")
	}
	taken := value.NewMap()
	for name, roots := range environments.All() {
		if _, isList := roots.([]any); !isList && roots != nil {
			r.fail(option, "%v: expected a list of folders", name)
			continue
		}
		onHost := []any{}
		for _, root := range items(roots) {
			l := r.locate(fmt.Sprint(root))
			if info, err := os.Stat(l.here); given == nil && errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err == nil && !info.IsDir() {
				r.fail(option, "%v: %s is not a folder", name, l.describe())
			}
			keepTexts(texts, r.require(fmt.Sprintf("%s: %v", option, name), l))
			onHost, r.Roots = append(onHost, l.onHost()), append(r.Roots, l.matches...)
		}
		taken.Set(name, onHost)
	}
	r.options.Set(option, taken)
}

// takeGitfs reports whether any remote is left.
func (r *reader) takeGitfs() bool {
	kept := r.takeRemotes("gitfs_remotes", r.options.At("gitfs_remotes"), Gap{States: true, StandIn: "gitfs_remotes with the path of a clone"})
	if r.options.Set("gitfs_remotes", kept); len(kept) > 0 {
		r.Prefetch = append(r.Prefetch, "fileserver.update")
	}
	return len(kept) > 0
}

// remoteURL matches what git reaches over a network: a URL, or HOST:PATH.
var remoteURL = regexp.MustCompile(`^[^/]+:`)

// takeRemotes copies the repositories of this machine. A remote of git_pillar has a branch before its URL.
func (r *reader) takeRemotes(option string, remotes any, gap Gap) []any {
	kept := []any{}
	for _, remote := range items(remotes) {
		written, settings := entry(remote)
		branch, address := "", written
		if before, after, found := strings.Cut(written, " "); found && gap.Pillar {
			branch, address = before+" ", strings.TrimSpace(after)
		}
		folder, isFile := strings.CutPrefix(address, "file://")
		if !isFile && remoteURL.MatchString(address) {
			gap.What = fmt.Sprintf("the remote %s of %s", urlLogin.ReplaceAllString(address, "$1"), option)
			r.leaveOut(gap)
			continue
		}
		l := r.locate(folder)
		if git := r.locate(filepath.Join(folder, ".git")); len(git.matches) > 0 {
			r.require(option, git)
		} else if r.require(option, l) != nil && len(r.locate(filepath.Join(folder, "HEAD")).matches) == 0 {
			r.fail(option, "%s is not a git repository", l.describe())
		}
		var local any = branch + "file://" + l.onHost()
		if settings != nil {
			local = value.NewMap(local, settings)
		}
		kept, r.Roots = append(kept, local), append(r.Roots, l.matches...)
	}
	return kept
}

// serverPillars are the external pillars that ask a server.
var serverPillars = strings.Fields(`azureblob cobbler confidant consul django_orm ec2_pillar etcd foreman hg http_json http_yaml libvirt
	mongo mysql netbox neutron pillar_ldap postgres puppet redis rethinkdb s3 sqlcipher svn vault venafi vmware virtkey`)

func (r *reader) takePillarSources() {
	given := r.options.At("ext_pillar")
	if _, isList := given.([]any); given != nil && !isList {
		r.fail("ext_pillar", "expected a list")
		return
	}
	var kept []any
	for _, source := range items(given) {
		name, settings := entry(source)
		option := "ext_pillar " + name
		switch {
		case slices.Contains(serverPillars, name):
			r.leaveOut(Gap{What: option, Pillar: true, StandIn: "ext_pillar without it, and made-up values in a further pillar root"})
			continue
		case name == "git":
			remotes := r.takeRemotes(option, settings, Gap{Pillar: true, StandIn: "ext_pillar with the path of a clone"})
			if settings = remotes; len(remotes) == 0 {
				continue
			}
			r.Prefetch = append(r.Prefetch, "git_pillar.update")
		case name == "stack":
			settings = mapTexts(settings, func(written string) string { return r.takeStack(option, written) })
		default:
			if tree, _ := settings.(*value.Map); name == "file_tree" && tree.Has("root_dir") {
				r.require(option, r.locate(fmt.Sprint(tree.At("root_dir"))))
			}
			settings = mapTexts(settings, func(text string) string { return r.takeNamed(option, text, false) })
		}
		kept = append(kept, value.NewMap(name, settings))
	}
	if r.options.Set("ext_pillar", kept); len(kept) == 0 {
		r.options.Delete("ext_pillar")
	}
}

// takeStack copies the folder of a stack's configuration, from which that names its files.
func (r *reader) takeStack(option, written string) string {
	l := r.locate(written)
	if strings.Contains(written, "{") || r.require(option, l) != nil {
		fixed, _, _ := strings.Cut(written, "{")
		keepTexts(r.Pillar, r.require(option, r.locate(filepath.Dir(fixed))))
	}
	return l.onHost()
}
