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
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	mainList      = "/etc/apt/sources.list"
	sourcesFolder = "/etc/apt/sources.list.d"
)

// aptArgs are what a state or pkg.mod_repo may say of a source. The rest of their keywords are for dnf.
type aptArgs struct {
	File          string             `arg:"file"`
	Suite         string             `arg:"dist"`
	Kind          string             `arg:"type"`
	URI           string             `arg:"uri"`
	Components    function.CommaList `arg:"comps"`
	Architectures function.CommaList `arg:"architectures"`
	SignedBy      string             `arg:"signedby"`
	Comments      []string           `arg:"comments"`
	Enabled       *bool              `arg:"enabled"`
	Disabled      *bool              `arg:"disabled"`
	Consolidate   bool               `arg:"consolidate"`
	CleanFile     bool               `arg:"clean_file"`
	Refresh       bool               `arg:"refresh" default:"true"`
	RefreshDB     *bool              `arg:"refresh_db"`
	PPAAuth       string             `arg:"ppa_auth"`
	keyArgs
	state.Extra
}

type apt struct {
	env *execution.Env
	aptArgs
	name   string
	wanted source
	files  []*sourceFile
}

func openApt(ctx context.Context, env *execution.Env, name string, keywords *value.Map) (*apt, error) {
	r := &apt{env: env, name: name}
	bind := execution.Plain("repository", "", func(a aptArgs) (bool, error) {
		r.aptArgs = a
		return true, nil
	})
	if _, err := bind.Call(ctx, env, function.Args{Keywords: keywords}); err != nil {
		return nil, err
	}
	lists, _ := filepath.Glob(sourcesFolder + "/*.list")
	stanzas, _ := filepath.Glob(sourcesFolder + "/*.sources")
	if name != "" {
		if err := r.readWanted(); err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Concat([]string{mainList}, lists, stanzas, []string{cmp.Or(r.File, mainList)}) {
		if r.fileAt(path) == nil {
			f, err := readSourceFile(path)
			if r.files = append(r.files, f); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

func (r *apt) readWanted() error {
	line := strings.TrimSpace(r.name)
	if ppa, ok := strings.CutPrefix(line, "ppa:"); ok {
		line = "deb https://ppa.launchpadcontent.net/" + ppa + "/ubuntu " + pyval.Str(r.env.Grains().At("oscodename")) + " main"
	}
	s, ok := parseLine(line)
	switch {
	case !ok:
		return fmt.Errorf("repo '%s' is not a well formatted definition", r.name)
	case r.PPAAuth != "":
		return function.ArgumentNotAvailable("ppa_auth")
	case r.CleanFile && r.File == "":
		return errors.New("clean_file needs file")
	}
	s.kind, s.uri, s.suite, s.file = cmp.Or(r.Kind, s.kind), cmp.Or(r.URI, s.uri), cmp.Or(r.Suite, s.suite), r.File
	if r.Components != nil {
		s.components = r.Components
	}
	if r.Architectures != nil {
		s.options = pyval.Merge(value.NewMap("arch", nil), s.options, "overwrite", false)
		s.options.Set("arch", strings.Join(r.Architectures, ","))
	}
	if r.SignedBy != "" {
		s.options.Set("signed-by", r.SignedBy)
	}
	s.comment = cmp.Or(strings.Join(r.Comments, " "), s.comment)
	s.disabled = s.disabled || r.Disabled != nil && *r.Disabled || r.Enabled != nil && !*r.Enabled
	r.wanted = s
	return textedit.OneLine("A repository", line, s.line())
}

func (r *apt) fileAt(path string) *sourceFile {
	if at := slices.IndexFunc(r.files, func(f *sourceFile) bool { return f.path == filepath.Clean(path) }); at >= 0 {
		return r.files[at]
	}
	return nil
}

func (r *apt) sources() (all []source) {
	for _, f := range r.files {
		for _, b := range f.blocks {
			all = append(all, b.sources...)
		}
	}
	return all
}

func (r *apt) list() *value.Map {
	byURI := value.NewMap()
	for _, s := range r.sources() {
		earlier, _ := byURI.At(s.uri).([]any)
		byURI.Set(s.uri, append(earlier, s.MarshalValue()))
	}
	return byURI
}

// find prefers the source that is as wanted, then one that is on, to a line that is only commented out.
func (r *apt) find() (source, bool) {
	all := r.sources()
	for _, fits := range []func(source) bool{
		func(s source) bool { return s.satisfies(r.wanted) },
		func(s source) bool { return s.overlaps(r.wanted) && !s.disabled },
		func(s source) bool { return s.overlaps(r.wanted) },
	} {
		if at := slices.IndexFunc(all, fits); at >= 0 {
			return all[at], true
		}
	}
	return source{}, false
}

func (r *apt) current() *value.Map {
	if s, ok := r.find(); ok {
		return s.MarshalValue().(*value.Map)
	}
	return value.NewMap()
}

func (r *apt) goal() *value.Map {
	goal := r.wanted.MarshalValue().(*value.Map)
	goal.Delete("file")
	return goal
}

func (r *apt) settled() bool {
	s, found := r.find()
	if found && strings.HasPrefix(r.name, "ppa:") { // add-apt-repository chooses its key and file
		return s.disabled == r.wanted.disabled
	}
	strangers := r.CleanFile && slices.ContainsFunc(r.sources(), func(other source) bool {
		return other.file == filepath.Clean(r.File) && !other.disabled && !other.satisfies(r.wanted)
	})
	return found && s.satisfies(r.wanted) && !strangers && !r.keyIsMissing(r.wanted.option("signed-by"))
}

func (r *apt) configure(ctx context.Context, saltenv string) error {
	old, found := r.find()
	if strings.HasPrefix(r.name, "ppa:") {
		if !found {
			_, err := systool.Run(ctx, "add-apt-repository", "--yes", r.name)
			return err
		}
		r.wanted.options, r.wanted.uri = old.options, old.uri
	}
	if err := r.installKey(ctx, r.env, r.wanted.option("signed-by"), saltenv); err != nil {
		return err
	}
	home, placed := r.fileAt(cmp.Or(r.File, old.file, mainList)), false
	if r.CleanFile {
		home.blocks = nil
	}
	for _, f := range r.files {
		f.rewrite(func(s source) ([]source, bool) {
			if !found || !s.overlaps(r.wanted) || s.line() != old.line() && (!r.Consolidate || s.disabled) {
				return nil, false
			} else if f != home || placed {
				return nil, true
			}
			placed = true
			return []source{r.wanted}, true
		})
	}
	if !placed {
		home.blocks, home.edited = append(home.blocks, home.blockOf(r.wanted)), true
	}
	return r.save(ctx)
}

func (r *apt) save(ctx context.Context) error {
	for _, f := range r.files {
		if err := f.save(); err != nil {
			return err
		}
	}
	if !*cmp.Or(r.RefreshDB, &r.Refresh) {
		return nil
	}
	_, err := r.env.Call(ctx, "pkg.refresh_db", function.Args{})
	return err
}

func (r *apt) removes(s source) bool {
	return s.overlaps(r.wanted) && (s.option("arch") == r.wanted.option("arch") || strings.HasPrefix(r.name, "ppa:"))
}

func (r *apt) exists() bool { return slices.ContainsFunc(r.sources(), r.removes) }

// remove takes out the named components, and with the last of them the source.
func (r *apt) remove(ctx context.Context) error {
	for _, f := range r.files {
		f.rewrite(func(s source) ([]source, bool) {
			if !r.removes(s) {
				return nil, false
			}
			s.components = slices.DeleteFunc(slices.Clone(s.components), func(c string) bool { return slices.Contains(r.wanted.components, c) })
			if len(s.components) == 0 || len(r.wanted.components) == 0 {
				return nil, true
			}
			return []source{s}, true
		})
	}
	return r.save(ctx)
}
