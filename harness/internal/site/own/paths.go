package own

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/harness/internal/filetree"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// maxBytes bounds what is copied to each host.
	maxBytes = 4 << 30
	// maxTextBytes is the size up to which a file of a tree is read as text.
	maxTextBytes = 1 << 20
	// anyEnvironment stands for the name of an environment in a root.
	anyEnvironment = "__env__"
	// outputMarker is in each folder that holds a run of saltsim.
	outputMarker = ".saltsim"
)

// location is a path of the options, which may be a glob.
type location struct {
	// written is as the options have it. here is where it is on this machine, and there below a host's root.
	written, here, there string
	// matches are the files and folders that it names.
	matches []string
}

// locate finds a path. A relative one starts at the site's folder, which also stands for /etc/salt, and for / if it has
// the path. So two checkouts of a site each get their own files, at the same place on their hosts.
func (r *reader) locate(written string) location {
	clean := filepath.Clean(written)
	for _, dir := range []string{r.dir, usualDir} {
		if relative, err := filepath.Rel(dir, clean); err == nil && filepath.IsLocal(relative) {
			clean = relative
		}
	}
	// Salt puts root_dir before some paths, unless they lie in it.
	l := location{written: written, there: path.Join(string(r.role), "site", "dir", strings.ReplaceAll("/"+clean+"/", "/..", "/.up"))}
	if filepath.IsAbs(clean) {
		l.there = path.Join(string(r.role), "site", "root", clean)
	}
	wild := strings.ReplaceAll(clean, anyEnvironment, "*")
	l.here, l.matches = filepath.Join(r.dir, clean), glob(filepath.Join(escapeGlob(r.dir), wild))
	if _, err := os.Lstat(l.here); len(l.matches) == 0 && filepath.IsAbs(clean) && err != nil {
		l.here, l.matches = clean, glob(wild)
	}
	return l
}

func (l location) isPattern() bool {
	return strings.ContainsAny(l.written, "*?[") || strings.Contains(l.written, anyEnvironment)
}

// onHost is what takes the path's place in the options.
func (l location) onHost() string { return path.Join(scenario.RootMark, l.there) }

// place gives the path on a host of one of the matches.
func (l location) place(match string) string {
	here, there := l.here, l.there
	var tail []string
	for ; here != match && here != "/"; here, match, there = filepath.Dir(here), filepath.Dir(match), path.Dir(there) {
		tail = slices.Insert(tail, 0, filepath.Base(match))
	}
	return path.Join(append([]string{there}, tail...)...)
}

// require copies what an option cannot do without, and returns the files.
func (r *reader) require(option string, l location) []File {
	if _, err := os.Stat(l.here); err != nil && !l.isPattern() {
		r.fail(option, "%s: %v", l.describe(), errors.Unwrap(err))
		return nil
	}
	return r.take(option, l)
}

func (l location) describe() string {
	if l.here == filepath.Clean(l.written) {
		return l.written
	}
	return fmt.Sprintf("%s (%s)", l.written, l.here)
}

func (r *reader) take(option string, l location) (files []File) {
	for _, match := range l.matches {
		files = append(files, r.copy(option, match, l.place(match))...)
	}
	return files
}

// copy lists a file or a folder for the host, and sees that all of it can be read.
func (r *reader) copy(option, from, to string) (files []File) {
	entries, err := filetree.List(from)
	var output string
	for _, entry := range entries {
		if _, marked := os.Stat(filepath.Join(entry.From, outputMarker)); entry.Info.IsDir() && marked == nil {
			output = entry.Path + "/"
		}
		if output != "" && strings.HasPrefix(entry.Path+"/", output) {
			continue
		}
		file := File{From: entry.From, To: path.Join(to, entry.Path), Mode: entry.Info.Mode()}
		if files = append(files, file); r.copied[file.To] {
			continue
		}
		r.copied[file.To], r.daemon.Files = true, append(r.daemon.Files, file)
		if r.size += entry.Info.Size(); r.size > maxBytes {
			err = fmt.Errorf("with %s the site's files hold more than %d GiB", entry.From, maxBytes>>30)
		} else if problem := unix.Access(entry.From, unix.R_OK); problem != nil {
			err = fmt.Errorf("cannot read %s: %w", entry.From, problem)
		}
		if err != nil {
			break
		}
	}
	if err != nil {
		r.fail(option, "%v", err)
	}
	return files
}

// keepTexts reads the files that are text.
func keepTexts(into map[string]string, files []File) {
	for _, file := range files {
		if info, err := os.Stat(file.From); err == nil && info.Mode().IsRegular() {
			var text []byte
			if info.Size() <= maxTextBytes {
				text, _ = os.ReadFile(file.From) // Copying it reports any problem.
			}
			if into[file.To] = ""; utf8.Valid(text) {
				into[file.To] = string(text)
			}
		}
	}
}

// pathOptions may name files anywhere in their values.
var pathOptions = []string{"*_dirs", "extension_modules", "master_tops", "engines", "external_auth", "nacl.*", "roster_file"}

func (r *reader) takeOtherPaths() {
	for name, v := range r.options.Clone().All() {
		option := fmt.Sprint(name)
		profile, _ := v.(*value.Map)
		switch {
		case option == "reactor":
			r.options.Set(name, mapTexts(v, r.takeReaction))
		case option == "external_auth":
			r.options.Set(name, mapTexts(v, func(text string) string { return r.takeNamed(option, text, true) }))
		case profile.Has("driver"), slices.ContainsFunc(pathOptions, func(glob string) bool { return pattern.Glob(glob, option) }):
			r.options.Set(name, mapTexts(v, func(text string) string { return r.takeNamed(option, text, false) }))
		}
	}
}

func (r *reader) takeReaction(written string) string {
	if strings.HasPrefix(written, "salt://") {
		return written
	}
	l := r.locate(written)
	keepTexts(r.States, r.require("reactor", l))
	return l.onHost()
}

// systemFolders are on every host, or are nothing to copy.
var systemFolders = []string{"/usr/", "/bin/", "/sbin/", "/lib", "/dev/", "/proc/", "/sys/", "/run/", "/var/run/", "/var/log/"}

// takeNamed copies what the words of a text name, if they name anything, and gives the text for a host.
func (r *reader) takeNamed(option, text string, onlyFiles bool) string {
	words := strings.Split(text, " ")
	for i, word := range words {
		l := r.locate(word)
		info, err := os.Stat(l.here)
		isSystem := slices.ContainsFunc(systemFolders, func(folder string) bool { return strings.HasPrefix(l.here, folder) }) && l.here == filepath.Clean(word)
		if err != nil || word == "" || isSystem || info.IsDir() && (onlyFiles || strings.Count(l.here, "/") < 2 || l.here == r.dir && len(words) > 1) {
			continue
		}
		r.take(option, l)
		words[i] = l.onHost()
	}
	return strings.Join(words, " ")
}

// mapTexts copies data with each text among its values replaced.
func mapTexts(data any, replace func(string) string) any {
	switch data := data.(type) {
	case string:
		return replace(data)
	case []any:
		mapped := []any{}
		for _, item := range data {
			mapped = append(mapped, mapTexts(item, replace))
		}
		return mapped
	case *value.Map:
		mapped := value.NewMap()
		for key, item := range data.All() {
			mapped.Set(key, mapTexts(item, replace))
		}
		return mapped
	}
	return data
}
