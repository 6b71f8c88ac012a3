package own

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/implementation/x/utf8text"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	defaultCache = "/var/cache/salt/master"
	// maxGrainsFile has room for some 100,000 minions.
	maxGrainsFile = 1 << 30
	grainsCommand = "salt '*' grains.items --static --out=yaml"
)

// Roster is the site's minions.
type Roster struct {
	// Members are sorted by id.
	Members []Member
	// Silent lists the minions whose grains are not known.
	Silent []string
	// From names the file or the cache that was read. Problem says why that cache could not be.
	From, Problem string
}

// Member is one minion.
type Member struct {
	ID string
	// Grains lack those that describe the minion's Salt and not its machine.
	Grains *value.Map
}

// saltsOwnGrains come from whichever Salt plays the minion.
var saltsOwnGrains = strings.Fields("saltversion saltversioninfo saltpath pythonversion pythonpath pythonexecutable zmqversion pid master package")

func (r Roster) describe() string {
	text := fmt.Sprintf("%s from %s", result.Count(len(r.Members), "minion"), r.From)
	if len(r.Members) == 0 {
		text = fmt.Sprintf("no minion is known, since %s; pass what `%s` prints as --grains", cmp.Or(r.Problem, r.From+" has no minion data"), grainsCommand)
	}
	if len(r.Silent) > 0 {
		text += "; there are no grains for " + result.Ranges(r.Silent)
	}
	return text
}

// Need refuses a roster with no minion.
func (r Roster) Need() error {
	if len(r.Members) == 0 {
		return errors.New(r.describe())
	}
	return nil
}

func (r *Roster) add(id string, data any) {
	grains, _ := data.(*value.Map)
	if grains.Len() == 0 {
		r.Silent = append(r.Silent, id)
		return
	}
	for _, name := range saltsOwnGrains {
		grains.Delete(name)
	}
	grains.Set("id", id)
	r.Members = append(r.Members, Member{id, grains})
}

func (r *Roster) sort() {
	slices.SortStableFunc(r.Members, func(a, b Member) int { return strings.Compare(a.ID, b.ID) })
	r.Members = slices.CompactFunc(r.Members, func(a, b Member) bool { return a.ID == b.ID })
	r.Silent = slices.DeleteFunc(r.Silent, func(id string) bool { return r.Find(id) != nil })
	r.Silent = slices.Compact(slices.Sorted(slices.Values(r.Silent)))
}

// Find returns the minion with an id, or nil.
func (r Roster) Find(id string) *Member {
	if i, found := slices.BinarySearchFunc(r.Members, id, func(m Member, id string) int { return strings.Compare(m.ID, id) }); found {
		return &r.Members[i]
	}
	return nil
}

func readGrainsFile(name string) (Roster, error) {
	roster := Roster{From: name}
	answers, err := readAnswers(name)
	if err != nil {
		return roster, fmt.Errorf("--grains: %w", err)
	}
	for _, answer := range answers {
		for key, grains := range answer.All() {
			id := fmt.Sprint(key)
			if id == "" || id == "." || id == ".." || strings.ContainsFunc(id, func(c rune) bool { return c == '/' || unicode.IsControl(c) }) {
				return roster, fmt.Errorf("--grains: %s: %q cannot be a minion's id", name, id)
			}
			roster.add(id, grains)
		}
	}
	if roster.sort(); len(roster.Members) == 0 {
		return roster, fmt.Errorf("--grains: %s has no minion with grains; it must hold what `%s` prints", name, grainsCommand)
	}
	return roster, nil
}

// readAnswers takes one mapping or, as salt prints JSON without --static, one for each minion.
func readAnswers(name string) (answers []*value.Map, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxGrainsFile+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxGrainsFile {
		return nil, fmt.Errorf("%s is larger than %d GiB", name, maxGrainsFile>>30)
	}
	text, err := utf8text.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); err == nil; {
		answer := value.NewMap()
		if err = decoder.Decode(answer); err == nil {
			answers = append(answers, answer)
		}
	}
	if errors.Is(err, io.EOF) {
		return answers, nil
	}
	loaded, err := saltyaml.Load([]byte(text), name)
	if err != nil {
		return nil, fmt.Errorf("%s is neither JSON nor YAML: %s", name, saltyaml.Brief(err))
	}
	answer, _ := loaded.(*value.Map)
	return []*value.Map{answer}, nil
}

// cacheFolder is the master's cachedir on this machine.
func (r *reader) cacheFolder() string {
	folder := fmt.Sprint(cmp.Or(r.options.At("cachedir"), any(defaultCache)))
	if root, ok := r.options.At("root_dir").(string); ok && !strings.HasPrefix(folder, root) {
		folder = filepath.Join(root, folder)
	}
	return r.locate(folder).here
}

// readCache reads a master's minion data cache, in the layouts of all releases.
func readCache(folder string) Roster {
	roster := Roster{From: folder}
	for _, bank := range []string{release.GrainsBank, release.MinionsBank} {
		entries, err := os.ReadDir(filepath.Join(folder, bank))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			roster.Problem = err.Error()
		}
		for _, entry := range entries {
			id, isFile := strings.CutSuffix(entry.Name(), ".p")
			if name := filepath.Join(folder, bank, entry.Name()); bank == release.MinionsBank && entry.IsDir() {
				roster.add(entry.Name(), readPacked(filepath.Join(name, release.MinionDataFile)).At("grains"))
			} else if bank == release.GrainsBank && isFile {
				roster.add(id, readPacked(name))
			}
		}
	}
	roster.sort()
	return roster
}

// readPacked gives nothing for an entry that cannot be read, whose minion then counts as silent.
func readPacked(name string) *value.Map {
	packed, _ := os.ReadFile(name)
	data, _ := value.Unpack(packed)
	mapping, _ := data.(*value.Map)
	return mapping
}

// ReadRoster reads the site's minions from a file of their grains or, if that is "", from its minion data cache.
func (s *Site) ReadRoster(grains string) (Roster, error) {
	if grains == "" {
		return readCache(s.cache), nil
	}
	return readGrainsFile(grains)
}
