package pillar

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// fileTree is the settings of the ext_pillar file_tree, which makes keys of the folders and files under
// hosts/ID and nodegroups/NAME.
type fileTree struct {
	Root        string   `arg:"root_dir,required"`
	FollowLinks bool     `arg:"follow_dir_links"`
	Debug       bool     `arg:"debug"`
	KeepNewline any      `arg:"keep_newline"`
	Renderer    string   `arg:"render_default"`
	Denied      []string `arg:"renderer_blacklist"`
	Allowed     []string `arg:"renderer_whitelist"`
	Template    bool     `arg:"template"`
}

func (j *job) fileTreeSource(ctx context.Context, call SourceCall) (*value.Map, error) {
	data, err := function.New("file_tree", "", readFileTree).Call(ctx, j, call.arguments())
	m, _ := data.(*value.Map)
	return m, err
}

func readFileTree(ctx context.Context, j *job, t fileTree) (*value.Map, error) {
	roots := []string{t.Root}
	if !filepath.IsAbs(t.Root) {
		roots = nil
		for _, folder := range rootsFor(j.cfg, j.Pillarenv, "").folders[j.Pillarenv] {
			roots = append(roots, filepath.Join(folder, t.Root))
		}
		if roots == nil {
			return nil, errors.New("a relative root_dir needs a pillarenv that pillar_roots has")
		}
	}
	merged := value.NewMap()
	for _, root := range roots {
		folders, err := j.treeFolders(root)
		if err != nil {
			return nil, err
		}
		for _, folder := range folders {
			data, err := t.read(ctx, j, folder, ".", 0)
			if err != nil {
				return nil, err
			}
			pyval.Update(merged, data, false)
		}
	}
	return merged, nil
}

// treeFolders lists the folders that apply to the minion, in rising precedence.
func (j *job) treeFolders(root string) (folders []string, err error) {
	if !fsops.IsDir(root) && filepath.IsAbs(root) && j.Pillarenv == "" {
		return nil, fmt.Errorf("%s is not a folder", root)
	}
	groups, _ := os.ReadDir(filepath.Join(root, "nodegroups"))
	for _, group := range groups {
		matcher, err := target.Compile(group.Name(), "nodegroup", target.Options{Nodegroups: j.cfg.Nodegroups})
		if err == nil && matcher.Match(j.MinionID, j.Grains, j.Previous) {
			folders = append(folders, filepath.Join(root, "nodegroups", group.Name()))
		}
	}
	if j.MinionID == filepath.Base(j.MinionID) && filepath.IsLocal(j.MinionID) && j.MinionID != "." {
		folders = append(folders, filepath.Join(root, "hosts", j.MinionID))
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !fsops.IsDir(folder) }), nil
}

// maxTreeDepth ends a loop of links to folders.
const maxTreeDepth = 32

func (t fileTree) read(ctx context.Context, j *job, top, folder string, depth int) (*value.Map, error) {
	if depth > maxTreeDepth {
		return nil, fmt.Errorf("%s nests more than %d folders deep", top, maxTreeDepth)
	}
	entries, err := os.ReadDir(filepath.Join(top, folder))
	data := value.NewMap()
	for _, entry := range entries {
		var item any
		name := folder + "/" + entry.Name()
		switch full := filepath.Join(top, name); {
		case entry.IsDir() || t.FollowLinks && fsops.IsDir(full):
			item, err = t.read(ctx, j, top, path.Clean(name), depth+1)
		case fsops.IsDir(full):
			item = value.NewMap()
		case fsops.IsFile(full):
			item, err = t.content(ctx, j, full, name)
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		data.Set(entry.Name(), item)
	}
	return data, err
}

func (t fileTree) content(ctx context.Context, j *job, full, name string) (any, error) {
	text, err := fsops.Read(full)
	patterns, _ := t.KeepNewline.([]any)
	if t.KeepNewline != true && !slices.ContainsFunc(patterns, func(pattern any) bool { return pyval.Fnmatch(name, pyval.Str(pattern)) }) {
		text = strings.TrimSuffix(text, "\n")
	}
	switch {
	case !utf8.ValidString(text):
		return []byte(text), err
	case err != nil || !t.Template || t.Renderer == "" && !strings.HasPrefix(text, "#!"):
		return text, err
	}
	renderer := j.newRenderer(j.tree)
	settings := *renderer.Options.Settings()
	settings.RendererWhitelist, settings.RendererBlacklist = t.Allowed, t.Denied
	renderer.Options = withSettings{renderer.Options, &settings}
	data, err := renderer.Data(ctx, render.Source{LocalPath: full, Content: []byte(text), Pipeline: t.Renderer})
	if err != nil {
		j.failRendering("Rendering the file_tree's "+path.Clean(name)+" failed", err)
	}
	return data, nil
}

type withSettings struct {
	render.Options
	settings *config.JobOptions
}

func (w withSettings) Settings() *config.JobOptions { return w.settings }
