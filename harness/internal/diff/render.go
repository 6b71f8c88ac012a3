package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

// scratch is the folder, below a host's root, into which a minion's own Salt writes its managed files.
const scratch = "rendered"

// placing are the arguments that say where a file goes and when. All others may bear on its text.
var placing = strings.Fields(`name names user group mode dir_mode file_mode sym_mode attrs selinux seuser serole setype serange win_owner
	win_perms win_deny_perms check_cmd tmp_dir tmp_ext backup create replace clean makedirs follow_symlinks merge_if_exists keep_symlinks
	force_symlinks onlyif unless creates order state fun retry parallel failhard fire_event reload_modules reload_pillar reload_grains runas
	runas_password umask test aggregate saltenv`)

// errand is a list of states that show what a minion's own states would do.
type errand struct {
	root   string
	states *value.Map
	// files has the path that each state's file stands for, by the state's id.
	files map[string]fact
}

func (e *errand) add(function string, arguments *value.Map) (id string) {
	module, name, _ := strings.Cut(function, ".")
	id = strconv.Itoa(e.states.Len())
	list := []any{name}
	if !arguments.Has("name") {
		arguments.Set("name", path.Join(e.root, scratch, id))
	}
	for key, argument := range arguments.All() {
		list = append(list, value.NewMap(key, argument))
	}
	e.states.Set("s"+id, value.NewMap(module, list))
	return id
}

// addFiles has the files of a state written: those that it manages, or else those of the master that it uses.
func (e *errand) addFiles(p *picture, c chunk) {
	arguments := value.NewMap("makedirs", true, "saltenv", cmp.Or(c.At("saltenv"), c.At("__env__"), any("base")))
	sources := slices.DeleteFunc(pillar.Leaves([]any{c.At("source"), c.At("sources"), c.At("name")}), func(source string) bool {
		return !strings.HasPrefix(source, "salt://")
	})
	manages := c.module == "file" && slices.Contains([]string{"managed", "serialize", "recurse"}, c.function)
	for key, argument := range c.All() {
		name := fmt.Sprint(key)
		bears := !strings.HasPrefix(name, "__") && !slices.Contains(placing, name) && !requisite.MatchString(name)
		if manages && bears || slices.Contains([]string{"template", "context", "defaults"}, name) {
			arguments.Set(key, argument)
		}
	}
	if arguments.At("template") != nil {
		arguments.Set("defaults", c.templateDefaults())
	}
	note := func(id, subject string) {
		e.files[id] = fact{sitediff.File, subject}
		p.hidden[e.files[id]] = c.hidesChanges() || c.Has("contents_pillar") || c.Has("dataset_pillar")
	}
	switch {
	case manages && (c.At("source") == nil || len(sources) > 0): // Any other source is beyond the site.
		note(e.add(c.fullFunction(), arguments), c.name)
	case !manages:
		for _, source := range sources {
			arguments.Set("source", source)
			note(e.add("file.managed", arguments.Clone()), source)
		}
	}
}

// templateDefaults gives a template the name and the owner that it would have seen.
func (c chunk) templateDefaults() *value.Map {
	defaults := value.NewMap()
	for _, name := range []string{"name", "user", "group"} {
		if c.Has(name) && (name != "name" || c.function != "recurse") {
			defaults.Set(name, c.At(name))
		}
	}
	if mode := fmt.Sprint(c.At("mode")); c.At("mode") != nil {
		defaults.Set("mode", strings.Repeat("0", max(0, 4-len(mode)))+mode)
	}
	own, _ := c.At("defaults").(*value.Map)
	for name, v := range own.All() {
		defaults.Set(name, v)
	}
	return defaults
}

// addLines has a template write a line for each of some names.
func (e *errand) addLines(names []string, expression string) (id string) {
	return e.add("file.managed", value.NewMap("makedirs", true, "template", "jinja", "context", value.NewMap("asked", value.From(names)),
		"contents", "{% for f in asked %}{{ f }} {{ ("+expression+") | string | replace('\\n', ' ') }}\n{% endfor %}"))
}

// render adds to a picture the text of each file, and whether each state function and each of some others is there.
func (m *minion) render(ctx context.Context, p *picture, chunks []chunk, functions []string) error {
	e := m.newErrand()
	probes := map[string]string{}
	for _, c := range chunks {
		if e.addFiles(p, c); probes[c.fullFunction()] == "" {
			// Salt looks the function up, and then finds that there is nothing to do.
			probes[c.fullFunction()] = e.add(c.fullFunction(), value.NewMap("creates", "/"))
		}
	}
	readFunctions := e.askFor(functions)
	failures, written, err := m.run(ctx, e)
	if err != nil {
		return err
	}
	maps.Copy(p.functions, readFunctions(written))
	for function, id := range probes {
		p.functions[function] = presenceIn(failures[id])
	}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		id, below, _ := strings.Cut(name, "/")
		if of, known := e.files[id]; known {
			f := fact{of.kind, strings.TrimSuffix(strings.TrimSuffix(of.subject, "/")+"/"+below, "/")}
			p.facts[f] += m.Plain(written[name].Text) // Several states may write one file.
			p.hidden[f] = p.hidden[of] || !written[name].IsText
		}
	}
	for id, f := range e.files {
		if failures[id] != "" {
			p.unknown[f] = gist(strings.ReplaceAll(failures[id], path.Join(scenario.RootMark, scratch, id), f.subject))
		}
	}
	return nil
}

func (m *minion) newErrand() *errand {
	return &errand{root: m.Host.Info.Root, states: value.NewMap(), files: map[string]fact{}}
}

// askFor finds out which of some execution functions are there. Only Salt itself can say why one is not.
func (e *errand) askFor(functions []string) func(written map[string]agent.Collected) map[string]presence {
	if len(functions) == 0 {
		return func(map[string]agent.Collected) map[string]presence { return nil }
	}
	has, whyNot := e.addLines(functions, "f in salt"), e.addLines(functions, "salt.missing_fun_string(f)")
	return func(written map[string]agent.Collected) map[string]presence {
		found, reasons := map[string]presence{}, linesOf(written[whyNot])
		for name, answer := range linesOf(written[has]) {
			if found[name] = present; answer != "True" {
				found[name] = presenceIn("was not found " + reasons[name])
			}
		}
		return found
	}
}

func linesOf(file agent.Collected) map[string]string {
	lines := map[string]string{}
	for line := range strings.Lines(file.Text) {
		if name, rest, found := strings.Cut(strings.TrimSpace(line), " "); found {
			lines[name] = rest
		}
	}
	return lines
}

func presenceIn(failure string) presence {
	switch {
	case !strings.Contains(failure, "was not found"):
		return present
	case strings.Contains(failure, "__virtual__"):
		return unloadable
	}
	return absent
}

// run gives the comments of the states that failed, and the files that were written, both by the states' ids.
func (m *minion) run(ctx context.Context, e *errand) (failures map[string]string, written map[string]agent.Collected, err error) {
	if e.states.Len() == 0 {
		return nil, nil, nil
	}
	const name = "errand.sls"
	text := strings.ReplaceAll("#!yaml\n"+saltyaml.Dump(e.states), scenario.RootMark, e.root)
	if err := m.Host.Write(ctx, agent.File{Path: name, Text: text}); err != nil {
		return nil, nil, err
	}
	a, err := m.call(ctx, "state.template", path.Join(e.root, name))
	results, ran := a.result.(*value.Map)
	if err == nil && !ran {
		err = fmt.Errorf("its files could not be rendered: %s", gist(a.failure()))
	}
	if err != nil {
		return nil, nil, err
	}
	failures = map[string]string{}
	for tag, result := range results.All() {
		outcome, _ := result.(*value.Map)
		if parts := strings.Split(fmt.Sprint(tag), "_|-"); len(parts) > 1 && outcome.At("result") == false {
			failures[strings.TrimPrefix(parts[1], "s")] = cmp.Or(strings.Join(pillar.Leaves(outcome.At("comment")), "\n"), "it failed")
		}
	}
	written, err = m.Host.Collect(ctx, scratch)
	return failures, written, err
}
