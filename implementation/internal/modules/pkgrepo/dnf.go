package pkgrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/value"
)

// A repoFile is a .repo file: what stands above its first section, and the settings of each.
type repoFile struct {
	path, header string
	sections     *value.Map
}

// remarksKey holds a section's comment lines.
const remarksKey = "comments"

func readRepoFile(path string) (*repoFile, error) {
	text, err := fsops.ReadOptional(path)
	f := &repoFile{path: path, sections: value.NewMap()}
	var section *value.Map
	last := ""
	for _, line := range textedit.BareLines(text) {
		switch bare := strings.TrimSpace(line); {
		case strings.HasPrefix(bare, "[") && strings.HasSuffix(bare, "]"):
			section = value.NewMap()
			f.sections.Set(bare[1:len(bare)-1], section)
		case section == nil:
			f.header += line + "\n"
		case bare == "":
		case bare[0] == '#' || bare[0] == ';':
			remarks, _ := section.At(remarksKey).([]any)
			section.Set(remarksKey, append(remarks, strings.TrimSpace(bare[1:])))
		case line[0] != bare[0] && section.Has(last):
			section.Set(last, pyval.Str(section.At(last))+"\n"+bare)
		default:
			name, setting, _ := strings.Cut(bare, "=")
			last = strings.TrimSpace(name)
			section.Set(last, strings.TrimSpace(setting))
		}
	}
	return f, err
}

func (f *repoFile) save() error {
	if f.sections.Len() == 0 {
		return fsops.Remove(f.path)
	}
	text := f.header
	for name, item := range f.sections.All() {
		text += fmt.Sprintf("[%s]\n", name)
		for key, setting := range item.(*value.Map).All() {
			if key != remarksKey {
				text += fmt.Sprintf("%s=%s\n", key, strings.ReplaceAll(pyval.Str(setting), "\n", "\n "))
			}
		}
		for _, remark := range pyval.AsList(item.(*value.Map).At(remarksKey)) {
			text += fmt.Sprintf("# %s\n", remark)
		}
		text += "\n"
	}
	return fsops.WriteText(f.path, text)
}

type dnf struct {
	name, copr string
	wanted     *value.Map // as the file would have it; nil removes a setting
	files      []*repoFile
	home       *repoFile // the one that has the repository, or would
}

func openDnf(name string, keywords *value.Map) (*dnf, error) {
	keywords = function.UserKeywords(keywords)
	r := &dnf{name: name, wanted: value.NewMap()}
	if project, ok := strings.CutPrefix(name, "copr:"); ok {
		r.copr, r.name = project, "copr:copr.fedorainfracloud.org:"+strings.ReplaceAll(strings.Replace(project, "@", "group_", 1), "/", ":")
	}
	folder := cmp.Or[any](keywords.At("basedir"), "/etc/yum.repos.d")
	r.home = &repoFile{path: filepath.Join(pyval.Str(folder), filepath.Base(name)+".repo"), sections: value.NewMap()}
	paths, _ := filepath.Glob(filepath.Join(pyval.Str(folder), "*.repo"))
	for _, path := range paths {
		f, err := readRepoFile(path)
		if r.files = append(r.files, f); err != nil {
			return nil, err
		} else if f.sections.Has(r.name) || path == r.home.path && !r.exists() {
			r.home = f
		}
	}
	if keywords.Has("baseurl") && keywords.Has("mirrorlist") {
		return nil, errors.New("Only one of 'mirrorlist' and 'baseurl' can be specified")
	}
	for key, setting := range keywords.All() {
		if slices.Contains([]any{"basedir", "saltenv", "refresh", "refresh_db", "strict_config", "aptkey", "file"}, key) {
			continue
		}
		lines := strings.Split(strings.TrimSpace(statecall.CommentText(setting)), "\n")
		switch flag, isFlag := setting.(bool); {
		case key == remarksKey:
			setting = value.From(lines)
		case isFlag:
			setting = map[bool]string{true: "1", false: "0"}[flag]
		default:
			setting = pyval.TextOrNone(strings.Join(lines, "\n"))
		}
		if err := textedit.OneWord("A setting's name", pyval.Str(key)); err != nil {
			return nil, err
		}
		r.wanted.Set(key, setting)
	}
	return r, textedit.OneLine("A repository's name", name)
}

func (r *dnf) list() *value.Map {
	all := value.NewMap()
	for _, f := range r.files {
		for name, section := range f.sections.All() {
			all.Set(name, pyval.Merge(section.(*value.Map), value.NewMap("file", f.path), "", false))
		}
	}
	return all
}

func (r *dnf) exists() bool { return r.home.sections.Has(r.name) }

func (r *dnf) current() *value.Map {
	section, _ := r.list().At(r.name).(*value.Map)
	return section.Clone()
}

func (r *dnf) goal() *value.Map { return r.wanted }

func (r *dnf) settled() bool {
	current := pyval.Merge(value.NewMap("enabled", "1"), r.current(), "", false)
	return r.exists() && !slices.ContainsFunc(r.wanted.Keys(), func(key any) bool { return !pyval.Equal(current.At(key), r.wanted.At(key)) })
}

func (r *dnf) configure(ctx context.Context, _ string) error {
	if !r.exists() && r.copr != "" {
		_, err := systool.Run(ctx, "dnf", "--assumeyes", "copr", "enable", r.copr)
		return err
	} else if !r.exists() && (r.wanted.At("name") == nil || cmp.Or(r.wanted.At("baseurl"), r.wanted.At("mirrorlist"), r.wanted.At("metalink")) == nil) {
		return errors.New("A new repository needs a name, and a baseurl, a mirrorlist or a metalink")
	} else if !r.exists() {
		r.home.sections.Set(r.name, value.NewMap())
	}
	section := r.home.sections.At(r.name).(*value.Map)
	for key, setting := range r.wanted.All() {
		if section.Set(key, setting); setting == nil {
			section.Delete(key)
		} else if rival, ok := map[any]string{"baseurl": "mirrorlist", "mirrorlist": "baseurl"}[key]; ok {
			section.Delete(rival)
		}
	}
	return r.home.save()
}

func (r *dnf) remove(context.Context) error {
	r.home.sections.Delete(r.name)
	return r.home.save()
}
