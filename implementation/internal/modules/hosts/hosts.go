// Package hosts manages /etc/hosts, or the file that the option hosts.file names. Its states are called host.
package hosts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		onFile("hosts.list_hosts", "Return the names of each address.", func(f *file, _ function.NoArgs) (any, error) { return f.listing(), nil }),
		onFile("hosts.get_ip", "Return the first address of a name.", func(f *file, a struct {
			Host string `arg:"host,required"`
		}) (any, error) {
			for _, e := range f.merged() {
				if slices.Contains(e.names, a.Host) {
					return e.address, nil
				}
			}
			return "", nil
		}),
		onFile("hosts.get_alias", "Return the names of an address.", func(f *file, a addressArg) (any, error) { return f.namesOf(a.Address), nil }),
		onFile("hosts.has_pair", "Return whether an address has a name.", func(f *file, a pairArgs) (any, error) {
			return slices.Contains(f.namesOf(a.Address), a.Name), nil
		}),
		onFile("hosts.add_host", "Give an address one more name.", add),
		onFile("hosts.rm_host", "Take a name from an address.", remove),
		onFile("hosts.set_host", "Replace the names of an address.", set),
		onFile("hosts.set_comment", "Set the comment of an address.", setComment),
	}
}

type addressArg struct {
	Address string `arg:"ip,required"`
}

type pairArgs struct {
	addressArg
	Name string `arg:"alias,required"`
}

type file struct {
	path  string
	lines []string
}

var editing sync.Mutex

func onFile[A any](name, doc string, fn func(*file, A) (any, error)) *execution.Func {
	return function.New(name, doc, func(ctx context.Context, env *execution.Env, a A) (any, error) {
		f := &file{path: cmp.Or(statecall.Option(ctx, env, "hosts.file"), "/etc/hosts")}
		editing.Lock()
		defer editing.Unlock()
		text, err := fsops.ReadOptional(f.path)
		if err != nil {
			return nil, err
		}
		f.lines = textedit.BareLines(text)
		return fn(f, a)
	})
}

func (f *file) save() (any, error) {
	return true, fsops.WriteText(f.path, textedit.Terminate(strings.Join(f.lines, "\n"), "\n"))
}

// An entry is a line. One that is only a comment has no address.
type entry struct {
	address string
	names   []string
	comment string
}

func parse(line string) entry {
	data, comment, _ := strings.Cut(line, "#")
	if fields := strings.Fields(data); len(fields) > 0 {
		return entry{fields[0], fields[1:], strings.TrimSpace(comment)}
	}
	return entry{comment: strings.TrimSpace(line)}
}

func (e entry) String() string {
	if e.address == "" {
		return e.comment
	}
	line := e.address + "\t\t" + strings.Join(e.names, " ")
	if e.comment != "" {
		line += "\t\t# " + e.comment
	}
	return strings.TrimSpace(line)
}

// merged joins the lines of each address, and leaves out blank ones.
func (f *file) merged() (entries []*entry) {
	byAddress := map[string]*entry{}
	for _, line := range f.lines {
		e := parse(line)
		if first := byAddress[e.address]; first != nil && e.address != "" {
			first.names, first.comment = append(first.names, e.names...), cmp.Or(e.comment, first.comment)
		} else if e.String() != "" {
			entries, byAddress[e.address] = append(entries, &e), &e
		}
	}
	return entries
}

func (f *file) namesOf(address string) []string {
	for _, e := range f.merged() {
		if e.address == address {
			return e.names
		}
	}
	return nil
}

func (f *file) listing() *value.Map {
	listing, comments := value.NewMap(), 0
	for _, e := range f.merged() {
		switch {
		case e.address == "":
			listing.Set(fmt.Sprint("comment-", comments), []any{e.comment})
			comments++
		case e.comment == "":
			listing.Set(e.address, value.NewMap("aliases", e.names))
		default:
			listing.Set(e.address, value.NewMap("aliases", e.names, "comment", e.comment))
		}
	}
	return listing
}

// rewrite changes an address's entry, and lays the whole file out anew as Salt does.
func (f *file) rewrite(address string, change func(*entry)) (any, error) {
	entries := f.merged()
	at := slices.IndexFunc(entries, func(e *entry) bool { return e.address == address })
	if at < 0 {
		at, entries = len(entries), append(entries, &entry{address: address})
	}
	change(entries[at])
	f.lines = nil
	for _, e := range entries {
		f.lines = append(f.lines, e.String())
	}
	return f.save()
}

func add(f *file, a pairArgs) (any, error) {
	if err := textedit.OneWord("A host's address or name", a.Address, a.Name); err != nil || slices.Contains(f.namesOf(a.Address), a.Name) {
		return true, err
	}
	return f.rewrite(a.Address, func(e *entry) { e.names = append(e.names, a.Name) })
}

func setComment(f *file, a struct {
	addressArg
	Comment string `arg:"comment,required"`
}) (any, error) {
	if err := textedit.OneLine("A host's comment", a.Comment); err != nil || f.namesOf(a.Address) == nil {
		return false, err
	}
	return f.rewrite(a.Address, func(e *entry) { e.comment = a.Comment })
}

func remove(f *file, a pairArgs) (any, error) {
	if !slices.Contains(f.namesOf(a.Address), a.Name) {
		return true, nil
	}
	var kept []string
	for _, line := range f.lines {
		if e := parse(line); e.address == a.Address {
			if e.names = slices.DeleteFunc(e.names, func(name string) bool { return name == a.Name }); len(e.names) == 0 {
				continue
			}
			if line = e.address + "\t\t" + strings.Join(e.names, " ") + " "; e.comment != "" {
				line += "# " + e.comment
			}
		}
		kept = append(kept, line)
	}
	f.lines = kept
	return f.save()
}

func set(f *file, a struct {
	pairArgs
	Comment string `arg:"comment"`
}) (any, error) {
	if err := cmp.Or(textedit.OneWord("A host's address", a.Address), textedit.OneLine("A host's name or comment", a.Name, a.Comment)); err != nil {
		return false, err
	}
	isOurs := func(line string) bool { return parse(line).address == a.Address }
	at := slices.IndexFunc(f.lines, isOurs)
	if f.lines = slices.DeleteFunc(f.lines, isOurs); at < 0 {
		at = len(f.lines)
	}
	if names := strings.Fields(a.Name); len(names) > 0 {
		f.lines = slices.Insert(f.lines, at, entry{a.Address, names, a.Comment}.String())
	}
	return f.save()
}
