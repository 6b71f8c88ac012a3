package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/rehearsal"
)

func sourceOf(state *rehearsal.State) any {
	if !state.Low.Has("source") && state.FullName() == "cmd.script" {
		return state.Name
	}
	return state.Low.At("source")
}

// fetchSource makes the requests that a state makes for its salt:// source, and says so if the master lacks it. Other
// URLs are never fetched. A request that fails shows in r.err.
func (r *stateRun) fetchSource(ctx context.Context, state *rehearsal.State) (missing string) {
	source := sourceOf(state)
	if state.FullName() == "file.recurse" && !r.fleet.release.listsFilesForFolders() {
		return r.fetchFirstFolder(ctx, state, source)
	}
	if single, isText := source.(string); isText && state.FullName() == "file.recurse" {
		source = []any{single}
	}
	if candidates, isList := source.([]any); isList {
		source = r.firstServed(ctx, state, candidates)
	}
	url, _ := source.(string)
	path, env, served := rehearsal.ParseURL(url, state.Env)
	if !served {
		return ""
	}
	if state.FullName() == "file.recurse" {
		folders, _ := r.names(ctx, "_dir_list", env, "")
		return r.fetchFolder(ctx, state, env, path, folders)
	}
	if !r.fetchFile(ctx, state, env, path) {
		return fmt.Sprintf("Source file %s not found in saltenv '%s'", url, env)
	}
	return ""
}

// firstServed picks from a list of sources as Salt does, by listing the environment. If none is there, it gives the last.
func (r *stateRun) firstServed(ctx context.Context, state *rehearsal.State, candidates []any) (last any) {
	files, _ := r.names(ctx, "_file_list", state.Env, "")
	folders, _ := r.names(ctx, "_dir_list", state.Env, "")
	for _, candidate := range candidates {
		if withHash, ok := candidate.(*value.Map); ok && withHash.Len() > 0 {
			candidate = withHash.Keys()[0]
		}
		path, env, served := rehearsal.ParseURL(fmt.Sprint(candidate), state.Env)
		if !served || env != state.Env || slices.Contains(files, path) || slices.Contains(folders, path) {
			return candidate
		}
		last = candidate
	}
	return last
}

func (r *stateRun) fetchFile(ctx context.Context, state *rehearsal.State, env, path string) (found bool) {
	if state.Module == "file" {
		if digest, _ := r.hash(ctx, env, path); digest == "" {
			return false
		}
	}
	isTemplate := state.Low.At("template") == "jinja"
	text, found, _ := r.cache(ctx, env, path, isTemplate)
	if found && isTemplate {
		r.rehearsal.Template(ctx, state, env, path, text)
	}
	return found
}

// fetchFirstFolder lists the folders once, both to pick a source and to find it.
func (r *stateRun) fetchFirstFolder(ctx context.Context, state *rehearsal.State, source any) (missing string) {
	listed := map[string][]string{}
	for _, url := range words(source, func(text string) []string { return []string{text} }) {
		path, env, served := rehearsal.ParseURL(strings.TrimRight(url, "/"), state.Env)
		if !served {
			continue
		}
		if listed[env] == nil {
			listed[env], _ = r.names(ctx, "_dir_list", env, "")
		}
		if missing = r.fetchFolder(ctx, state, env, path, listed[env]); missing == "" {
			break
		}
	}
	return missing
}

func (r *stateRun) fetchFolder(ctx context.Context, state *rehearsal.State, env, folder string, folders []string) (missing string) {
	if !slices.Contains(folders, folder) {
		return fmt.Sprintf("The directory '%s' does not exist on the salt fileserver in saltenv '%s'", folder, env)
	}
	paths, _ := r.names(ctx, "_file_list", env, folder+"/")
	for _, path := range paths {
		if strings.HasPrefix(path, folder+"/") {
			r.fetchFile(ctx, state, env, path)
		}
	}
	return ""
}
