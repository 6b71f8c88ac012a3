package scenario

import (
	"maps"
	"path"
	"slices"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/sim/x/document"
)

// ReservedOptions are set by the harness, which keeps every site to itself with them.
var ReservedOptions = []string{
	"master", "syndic_master", "interface", "ret_port", "publish_port", "master_port", "transport", "root_dir",
	"sock_dir", "cachedir", "id", "ipc_mode",
}

// includedOptions reads a node's file as Salt does if it lies in master.d or minion.d, and is nil otherwise.
func includedOptions(name string, file File) *value.Map {
	folder := path.Dir(name)
	if folder != "etc/master.d" && folder != "etc/minion.d" || path.Ext(name) != ".conf" {
		return nil
	}
	// A file that is not YAML is the daemon's to complain of.
	loaded, _ := saltyaml.Load([]byte(file.Content), name)
	options, _ := loaded.(*value.Map)
	return options
}

// RefuseReservedFiles keeps a node's files from doing what its config may not.
func (n Node) RefuseReservedFiles(problems *document.Problems) {
	for name, file := range n.Files {
		if name == "etc/master" || name == "etc/minion" {
			problems.Add(file.Line, "node %s: %s is written by the harness; use config, or a file in %s.d", n.Name, name, name)
		}
		options := includedOptions(name, file)
		for _, option := range ReservedOptions {
			if options.Has(option) {
				problems.Add(file.Line, "node %s: %s has the option %q, which is set by the harness", n.Name, name, option)
			}
		}
	}
}

// Option is the value that a node's included files or its config give an option, or nil.
func (n Node) Option(name string) any {
	for _, file := range slices.Backward(slices.Sorted(maps.Keys(n.Files))) {
		if options := includedOptions(file, n.Files[file]); options.Has(name) {
			return options.At(name)
		}
	}
	return n.Config.Map().At(name)
}

// Options wants some data to be a mapping of options that a scenario may set. owner names their place in a message.
func (v *Validator) Options(line int, owner string, role Role, options Data) {
	if options.Value != nil && options.Map() == nil {
		v.Problem(line, "%s: config must be a mapping of Salt's options", owner)
	}
	for _, option := range ReservedOptions {
		// The harness knows a minion by its id, but not a master.
		if options.Map().Has(option) && (option != "id" || role != Master) {
			v.Problem(line, "%s: the option %q is set by the harness", owner, option)
		}
	}
}

// Overlay merges mappings, so that a layer can add to rest_cherrypy or file_roots without losing what is below.
func Overlay(config, layer *value.Map) {
	for key, v := range layer.All() {
		below, _ := config.At(key).(*value.Map)
		if above, ok := v.(*value.Map); ok && below != nil {
			Overlay(below, above)
		} else {
			config.Set(key, value.Clone(v))
		}
	}
}
