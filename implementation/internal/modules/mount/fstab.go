package mount

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/textedit"
	"github.com/saltsim/saltsim/implementation/value"
)

var fstabKeys = []string{"device", "name", "fstype", "opts", "dump", "pass_num"}

// An entry is the six fields of a line of fstab, with white space escaped.
type entry []string

func parseEntry(line string) (entry, bool) {
	fields := strings.Fields(line)
	if len(fields) < 4 || len(fields) > len(fstabKeys) || fields[0][0] == '#' {
		return nil, false
	}
	return append(fields, "0", "0")[:len(fstabKeys)], true
}

func escape(field string) string {
	return strings.NewReplacer(`\ `, `\040`, " ", `\040`, "\t", `\011`, "\n", `\012`).Replace(field)
}

func (e entry) String() string {
	return fmt.Sprintf("%s\t\t%s\t%s\t%s\t%s %s", e[0], e[1], e[2], e[3], e[4], e[5])
}

// agrees compares some fields. The order of options does not count.
func (e entry) agrees(other entry, keys []string) bool {
	members := func(field string) []string { return slices.Sorted(strings.SplitSeq(field, ",")) }
	return !slices.ContainsFunc(keys, func(key string) bool {
		i := slices.Index(fstabKeys, key)
		return e[i] != other[i] && (key != "opts" || !slices.Equal(members(e[i]), members(other[i])))
	})
}

type configArg struct {
	File string `arg:"config" default:"/etc/fstab"`
}

func readFstab(a configArg) (*value.Map, error) {
	text, err := fsops.ReadOptional(a.File)
	table := value.NewMap()
	for line := range strings.Lines(text) {
		if e, ok := parseEntry(line); ok {
			for table.Has(e[1]) {
				e[1] += "_"
			}
			table.Set(e[1], value.NewMap("device", e[0], "fstype", e[2], "opts", strings.Split(e[3], ","), "dump", e[4], "pass", e[5]))
		}
	}
	return table, err
}

type fstabArgs struct {
	Name    string             `arg:"name,required"`
	Device  string             `arg:"device,required"`
	Type    string             `arg:"fstype,required"`
	Options function.CommaList `arg:"opts" default:"defaults"`
	Dump    string             `arg:"dump" default:"0"`
	Pass    string             `arg:"pass_num" default:"0"`
	configArg
	Test      bool     `arg:"test"`
	MatchOn   []string `arg:"match_on" default:"auto"`
	NotChange bool     `arg:"not_change"`
}

var editing sync.Mutex

// setFstab answers new, change or present.
func setFstab(a fstabArgs) (string, error) {
	wanted := entry{a.Device, a.Name, a.Type, cmp.Or(strings.Join(a.Options, ","), "defaults"), a.Dump, a.Pass}
	for i := range wanted {
		wanted[i] = escape(wanted[i])
	}
	if slices.Equal(a.MatchOn, []string{"auto"}) {
		a.MatchOn = []string{"device"}
		// One "device" of these types may be mounted in many places.
		if slices.Contains(strings.Fields("none tmpfs sysfs proc fusectl debugfs securityfs devtmpfs cgroup nfs nfs4 glusterfs btrfs"), a.Type) {
			a.MatchOn = []string{"name"}
		}
	}
	if len(a.MatchOn) == 0 || slices.ContainsFunc(a.MatchOn, func(key string) bool { return !slices.Contains(fstabKeys, key) }) {
		return "", function.BadArguments("match_on must be auto, or some of %s", strings.Join(fstabKeys, ", "))
	}
	editing.Lock()
	defer editing.Unlock()
	text, err := fsops.Read(a.File)
	if err != nil {
		return "", fmt.Errorf(`Bad config file "%s": %w`, a.File, err)
	}
	lines, outcome := textedit.BareLines(text), ""
	for i, line := range lines {
		if e, ok := parseEntry(line); ok && e.agrees(wanted, a.MatchOn) {
			if outcome = cmp.Or(outcome, "present"); !a.NotChange && !e.agrees(wanted, fstabKeys) {
				lines[i], outcome = wanted.String(), "change"
			}
		}
	}
	if outcome == "" {
		lines, outcome = append(lines, wanted.String()), "new"
	}
	if outcome == "present" || a.Test {
		return outcome, nil
	}
	return outcome, fsops.WriteText(a.File, strings.Join(lines, "\n")+"\n")
}

func removeFstab(a struct {
	Name   string `arg:"name,required"`
	Device string `arg:"device,required"`
	configArg
}) (bool, error) {
	editing.Lock()
	defer editing.Unlock()
	text, err := fsops.Read(a.File)
	kept := strings.Join(slices.DeleteFunc(textedit.Lines(text), func(line string) bool {
		e, ok := parseEntry(line)
		return ok && e[1] == escape(a.Name) && (a.Device == "" || e[0] == escape(a.Device))
	}), "")
	if err == nil && kept != text {
		err = fsops.WriteText(a.File, kept)
	}
	return err == nil, err
}
