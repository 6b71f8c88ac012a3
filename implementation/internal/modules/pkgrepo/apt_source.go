package pkgrepo

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/value"
)

// A source is one of apt's repositories, from a line of a .list file or a part of a stanza of a .sources file.
type source struct {
	kind, uri, suite string
	components       []string
	options          *value.Map // as a line names them, such as arch and signed-by; several values are joined by commas
	comment          string
	disabled         bool
	file             string
}

func parseLine(line string) (s source, ok bool) {
	line = strings.TrimSpace(line)
	s = source{options: value.NewMap(), disabled: strings.HasPrefix(line, "#")}
	line, s.comment, _ = strings.Cut(strings.TrimLeft(line, "# \t"), "#")
	s.comment = strings.TrimSpace(s.comment)
	fields := strings.Fields(line)
	if len(fields) < 3 || fields[0] != "deb" && fields[0] != "deb-src" {
		return s, false
	}
	s.kind, fields = fields[0], fields[1:]
	if rest, bracketed := strings.CutPrefix(strings.Join(fields, " "), "["); bracketed {
		options, rest, _ := strings.Cut(rest, "]")
		for option := range strings.FieldsSeq(options) {
			name, setting, _ := strings.Cut(option, "=")
			s.options.Set(name, setting)
		}
		fields = strings.Fields(rest)
	}
	if len(fields) < 2 || !strings.Contains(fields[0], ":") {
		return s, false
	}
	s.uri, s.suite, s.components = fields[0], fields[1], fields[2:]
	return s, true
}

func (s source) option(name string) string {
	setting, _ := s.options.At(name).(string)
	return setting
}

func (s source) line() string {
	var options []string
	for name, setting := range s.options.All() {
		options = append(options, fmt.Sprint(name, "=", setting))
	}
	words := []string{s.kind}
	if s.disabled {
		words = []string{"#", s.kind}
	}
	if options != nil {
		words = append(words, "["+strings.Join(options, " ")+"]")
	}
	if words = slices.Concat(words, []string{s.uri, s.suite}, s.components); s.comment != "" {
		words = append(words, "#"+s.comment)
	}
	return strings.Join(words, " ")
}

// MarshalValue describes the source as pkg.get_repo does.
func (s source) MarshalValue() any {
	return value.NewMap("file", s.file, "comps", s.components, "disabled", s.disabled, "dist", s.suite, "type", s.kind, "uri", s.uri,
		"line", s.line(), "architectures", strings.FieldsFunc(s.option("arch"), func(r rune) bool { return r == ',' }), "signedby", s.option("signed-by"))
}

func bareURI(uri string) string {
	return strings.TrimRight(strings.Replace(uri, "http://ppa.launchpad.net/", "https://ppa.launchpadcontent.net/", 1), "/")
}

// overlaps reports whether two sources offer the same component, and so are the same repository.
func (s source) overlaps(other source) bool {
	return s.kind == other.kind && bareURI(s.uri) == bareURI(other.uri) && s.suite == other.suite && (len(other.components) == 0 ||
		slices.ContainsFunc(other.components, func(component string) bool { return slices.Contains(s.components, component) }))
}

// satisfies reports whether nothing but its place and spelling sets a source apart from the wanted one.
func (s source) satisfies(wanted source) bool {
	sorted := func(items []string) []string { return slices.Sorted(slices.Values(items)) }
	return s.overlaps(wanted) && s.disabled == wanted.disabled && pyval.Equal(s.options, wanted.options) &&
		slices.Equal(sorted(s.components), sorted(wanted.components)) && (wanted.comment == "" || s.comment == wanted.comment)
}

// A block is a line of a .list file or a stanza of a .sources file. What is not edited keeps its text.
type block struct {
	text    string
	sources []source
}

type sourceFile struct {
	path   string
	blocks []block
	edited bool
}

func (f *sourceFile) inStanzas() bool { return strings.HasSuffix(f.path, ".sources") }

func readSourceFile(path string) (*sourceFile, error) {
	text, err := fsops.ReadOptional(path)
	f := &sourceFile{path: path}
	if f.inStanzas() {
		f.blocks = parseStanzas(text)
	} else {
		for _, line := range textedit.BareLines(text) {
			b := block{text: line}
			if s, ok := parseLine(line); ok {
				b.sources = []source{s}
			}
			f.blocks = append(f.blocks, b)
		}
	}
	for _, b := range f.blocks {
		for i := range b.sources {
			b.sources[i].file = path
		}
	}
	return f, err
}

func (f *sourceFile) blockOf(s source) block {
	if f.inStanzas() {
		return block{s.stanza(), []source{s}}
	}
	return block{s.line(), []source{s}}
}

// rewrite replaces each source by what change returns for it, if that reports a change.
func (f *sourceFile) rewrite(change func(source) ([]source, bool)) {
	var blocks []block
	for _, b := range f.blocks {
		var parts []block
		touched := false
		for _, s := range b.sources {
			replacements, changed := change(s)
			if touched = touched || changed; !changed {
				replacements = []source{s}
			}
			for _, replacement := range replacements {
				parts = append(parts, f.blockOf(replacement))
			}
		}
		if f.edited = f.edited || touched; !touched {
			parts = []block{b}
		}
		blocks = append(blocks, parts...)
	}
	f.blocks = blocks
}

// save removes a file of sources.list.d that an edit has left without sources.
func (f *sourceFile) save() error {
	var texts []string
	for _, b := range f.blocks {
		texts = append(texts, b.text)
	}
	switch {
	case !f.edited:
		return nil
	case filepath.Dir(f.path) == sourcesFolder && !slices.ContainsFunc(f.blocks, func(b block) bool { return b.sources != nil }):
		return fsops.Remove(f.path)
	}
	return fsops.WriteText(f.path, textedit.Terminate(strings.Join(texts, map[bool]string{true: "\n\n", false: "\n"}[f.inStanzas()]), "\n"))
}

// stanzaFields are the options whose names in a stanza differ by more than their case.
var stanzaFields = [][2]string{{"Architectures", "arch"}, {"Languages", "lang"}, {"Targets", "target"}}

func parseStanzas(text string) (blocks []block) {
	var lines []string
	for _, line := range append(textedit.BareLines(text), "") {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		} else if lines != nil {
			blocks, lines = append(blocks, block{strings.Join(lines, "\n"), stanzaSources(lines)}), nil
		}
	}
	return blocks
}

// stanzaSources returns a source for each type, address and suite.
func stanzaSources(lines []string) (sources []source) {
	fields, last, comments := value.NewMap(), "", []string(nil)
	for _, line := range lines {
		switch name, setting, _ := strings.Cut(line, ":"); line[0] {
		case '#':
			comments = append(comments, strings.TrimSpace(line[1:]))
		case ' ', '\t':
			fields.Set(last, pyval.Str(fields.At(last))+"\n"+line)
		default:
			last = strings.ToLower(name)
			fields.Set(last, strings.TrimSpace(setting))
		}
	}
	take := func(name string) []string {
		setting, _ := fields.At(name).(string)
		fields.Delete(name)
		return strings.Fields(setting)
	}
	kinds, uris, suites := take("types"), take("uris"), take("suites")
	s := source{components: take("components"), disabled: slices.ContainsFunc(take("enabled"), meansNo), comment: strings.Join(comments, " "), options: fields}
	for _, names := range stanzaFields {
		if words := take(strings.ToLower(names[0])); len(words) > 0 {
			fields.Set(names[1], strings.Join(words, ","))
		}
	}
	for _, s.kind = range kinds {
		for _, s.uri = range uris {
			for _, s.suite = range suites {
				sources = append(sources, s)
			}
		}
	}
	return sources
}

func (s source) stanza() string {
	lines := []string{"Types: " + s.kind, "URIs: " + s.uri, "Suites: " + s.suite}
	if s.comment != "" {
		lines = slices.Insert(lines, 0, "# "+s.comment)
	}
	if len(s.components) > 0 {
		lines = append(lines, "Components: "+strings.Join(s.components, " "))
	}
	for key := range s.options.All() {
		name, setting := pyval.Str(key), s.option(pyval.Str(key))
		if at := slices.IndexFunc(stanzaFields, func(names [2]string) bool { return names[1] == name }); at >= 0 {
			name, setting = stanzaFields[at][0], strings.ReplaceAll(setting, ",", " ")
		}
		words := strings.Split(name, "-")
		for i, word := range words {
			words[i] = strings.ToUpper(word[:min(1, len(word))]) + word[min(1, len(word)):]
		}
		lines = append(lines, strings.Join(words, "-")+": "+setting)
	}
	if s.disabled {
		lines = append(lines, "Enabled: no")
	}
	return strings.Join(lines, "\n")
}

// meansNo knows apt's words for false.
func meansNo(word string) bool {
	return slices.Contains([]string{"no", "false", "without", "off", "disable", "0"}, strings.ToLower(word))
}
