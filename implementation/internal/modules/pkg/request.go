package pkg

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Request asks for one package.
type Request struct {
	Name string
	// Version is empty for any, "latest", a version that may have wildcards, or conditions such as ">=1.2,<2".
	Version string
	// File is a local package file to install.
	File string
}

// String spells the request as Salt's comments do.
func (r Request) String() string {
	switch {
	case r.Version == "" || r.File != "":
		return r.Name
	case strings.ContainsAny(r.Version[:1], "<>=!"):
		return r.Name + r.Version
	}
	return r.Name + "=" + r.Version
}

// Requests is a pkgs or sources argument: names, or "name: version" and "name: URL".
type Requests []Request

// Bind implements function.Binder.
func (r *Requests) Bind(v any) error {
	var entries []any
	if err := function.Convert(v, &entries); err != nil || v == nil {
		return err
	}
	*r = Requests{}
	for _, entry := range entries {
		pairs, ok := entry.(*value.Map)
		if !ok {
			pairs = value.NewMap(pyval.Str(entry), nil)
		}
		for name, version := range pairs.All() {
			request := Request{Name: pyval.Str(name)}
			if err := function.Convert(version, &request.Version); err != nil {
				return err
			}
			if request.Name == "" || request.Name[0] == '-' {
				return fmt.Errorf("%s is not the name of a package", pyval.Repr(name))
			}
			*r = append(*r, request)
		}
	}
	return nil
}

// Names lists the packages' names.
func (r Requests) Names() []string {
	names := make([]string, len(r))
	for i, request := range r {
		names[i] = request.Name
	}
	return names
}

// entries is the reverse of Bind.
func (r Requests) entries() []any {
	entries := make([]any, len(r))
	for i, request := range r {
		entries[i] = request.Name
		if request.Version != "" {
			entries[i] = value.NewMap(request.Name, request.Version)
		}
	}
	return entries
}

// Selection is the arguments that name packages: one name with its version, or pkgs.
type Selection struct {
	Name    string   `arg:"name"`
	Version string   `arg:"version,keyword"`
	Pkgs    Requests `arg:"pkgs,keyword"`
}

// Requests returns pkgs if it is given, or else the packages of name, which may have commas.
func (s Selection) Requests() (requests Requests, err error) {
	if s.Pkgs != nil {
		return s.Pkgs, nil
	}
	var entries []any
	for name := range strings.SplitSeq(s.Name, ",") {
		entries = append(entries, value.NewMap(strings.TrimSpace(name), s.Version))
	}
	err = requests.Bind(entries)
	return requests, err
}
