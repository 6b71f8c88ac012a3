package ini

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/charset"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/value"
)

// fileArgs say which file is meant, and how it is written.
type fileArgs struct {
	Separator string `arg:"separator" default:"="`
	Encoding  string `arg:"encoding"`
	NoSpaces  bool   `arg:"no_spaces,keyword"`
}

// A document maps options to their values and sections to such maps. A line that is neither has a number for its key.
type document struct {
	fileArgs
	path    string
	root    *value.Map
	lines   int64 // the last such number
	changed bool
}

func (a fileArgs) open(path string) (*document, error) {
	raw, err := fsops.ReadOptional(path)
	if err == nil && a.Encoding != "" {
		raw, err = charset.Decode([]byte(raw), a.Encoding)
	}
	d := &document{fileArgs: a, path: path, root: value.NewMap()}
	section, body := d.root, []string(nil)
	for _, line := range textedit.BareLines(raw) {
		bare := strings.TrimSpace(line)
		if len(bare) < 3 || bare[0] != '[' || bare[len(bare)-1] != ']' {
			body = append(body, line)
			continue
		}
		d.fill(section, body)
		name := bare[1 : len(bare)-1]
		if section, _ = d.root.At(name).(*value.Map); section == nil {
			section = value.NewMap()
			d.root.Set(name, section)
		}
		body = nil
	}
	d.fill(section, body)
	return d, err
}

func (d *document) split(line string) (name, setting string, ok bool) {
	name, setting, ok = strings.Cut(strings.TrimLeft(line, " \t"), cmp.Or(strings.TrimSpace(d.Separator), " "))
	return strings.TrimSpace(name), strings.TrimLeft(setting, " \t"), ok && name != ""
}

func (d *document) keep(section *value.Map, line string) {
	d.lines++
	section.Set(d.lines, line)
}

func (d *document) fill(section *value.Map, body []string) {
	last, margin := "", 0
	for _, line := range textedit.BareLines(strings.Trim(strings.Join(body, "\n"), "\n")) {
		bare := strings.TrimLeft(line, " \t")
		name, setting, isOption := d.split(line)
		switch indent := len(line) - len(bare); {
		case bare == "" || bare[0] == '#' || bare[0] == ';':
			d.keep(section, line)
			last = ""
		case indent > margin && last != "":
			section.Set(last, pyval.Str(section.At(last))+"\n"+line)
		case isOption:
			if earlier, repeated := section.Get(name); repeated { // as in systemd's units; Salt would lose it
				d.lines++
				rename(section, name, d.lines, d.line(name, earlier))
			}
			section.Set(name, setting)
			last, margin = name, indent
		default:
			d.keep(section, line)
			last = ""
		}
	}
}

// rename replaces an entry in its place.
func rename(section *value.Map, old, key, item any) {
	for _, k := range section.Keys() {
		v := section.At(k)
		if section.Delete(k); k == old {
			k, v = key, item
		}
		section.Set(k, v)
	}
}

func (d *document) line(name, setting any) string {
	separator := strings.TrimSpace(d.Separator)
	if !d.NoSpaces && separator != "" {
		separator = " " + separator + " "
	}
	return pyval.Str(name) + cmp.Or(separator, " ") + pyval.Str(setting)
}

func (d *document) text(section *value.Map) string {
	var own, below strings.Builder
	for key, item := range section.All() {
		if inner, ok := item.(*value.Map); ok {
			below.WriteString("\n[" + pyval.Str(key) + "]\n" + d.text(inner))
		} else if _, isOption := key.(string); isOption {
			own.WriteString(d.line(key, item) + "\n")
		} else {
			own.WriteString(pyval.Str(item) + "\n")
		}
	}
	return own.String() + below.String()
}

// save leaves a file that did not change as it is laid out.
func (d *document) save() error {
	if !d.changed {
		return nil
	}
	text, err := charset.Encode(strings.TrimLeft(d.text(d.root), "\n"), d.Encoding, "")
	if err != nil {
		return err
	}
	return fsops.WriteText(d.path, text)
}

// options returns a value without its comments.
func options(v any) any {
	section, ok := v.(*value.Map)
	if !ok {
		return v
	}
	plain := value.NewMap()
	for key, item := range section.All() {
		if _, isOption := key.(string); isOption {
			plain.Set(key, options(item))
		}
	}
	return plain
}

// section returns a section, or for no name the options above the first. It is nil if there is none.
func (d *document) section(name string) *value.Map {
	if name == "" {
		return d.root
	}
	section, _ := d.root.At(name).(*value.Map)
	return section
}

func (d *document) remove(section *value.Map, name any) any {
	old := section.At(name)
	if old != nil {
		d.changed = section.Delete(name)
	}
	return options(old)
}

// update sets options and sections, and returns the value of each before and after.
func (d *document) update(section, wanted *value.Map) (*value.Map, error) {
	changes := value.NewMap()
	for key, item := range wanted.All() {
		name := pyval.Str(key)
		old := section.At(name)
		if err := textedit.OneLine("The name of an option or section", name); err != nil {
			return nil, err
		}
		inner, isSection := item.(*value.Map)
		existing, _ := old.(*value.Map)
		if isSection {
			item = cmp.Or(existing, value.NewMap())
			below, err := d.update(item.(*value.Map), inner)
			if err != nil {
				return nil, err
			} else if existing != nil && below.Len() > 0 {
				changes.Set(name, below)
			}
		} else if item = pyval.Str(item); existing != nil || addsLines(item.(string)) {
			return nil, fmt.Errorf("%s is a section, or its value has further lines that are not indented", name)
		}
		if item == old {
			continue
		}
		for at, line := range section.All() { // a new option takes the place of one that is commented out
			if text, _ := line.(string); old == nil && !isSection && strings.HasPrefix(text, "#") && pyval.TypeName(at) == "int" {
				if commented, _, ok := d.split(strings.TrimLeft(text, "#")); ok && commented == name {
					rename(section, at, name, item)
					break
				}
			}
		}
		section.Set(name, item)
		changes.Set(name, value.NewMap("before", old, "after", options(item)))
		d.changed = true
	}
	return changes, nil
}

// addsLines reports whether a value would be read back as further options.
func addsLines(setting string) bool {
	return slices.ContainsFunc(strings.Split(setting, "\n")[1:], func(line string) bool { return line != "" && line[0] != ' ' && line[0] != '\t' })
}
