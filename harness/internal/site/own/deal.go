package own

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// byKind sorts minions so that those which are alike stand together. Any evenly spaced part of them then has the site's
// proportions. The grains with the fewest values count most, but the site's own come before those of the hardware.
func byKind(members []Member) []Member {
	values := map[string]map[string]bool{}
	for _, m := range members {
		for name, grain := range m.Grains.All() {
			key := fmt.Sprint(name)
			if values[key] == nil {
				values[key] = map[string]bool{}
			}
			values[key][fmt.Sprint(grain)] = true
		}
	}
	names := slices.DeleteFunc(slices.Collect(maps.Keys(values)), func(name string) bool {
		return len(values[name]) > max(2, len(members)/2) || IsIdentity(name)
	})
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(Commonness(a), Commonness(b)), cmp.Compare(len(values[a]), len(values[b])), strings.Compare(a, b))
	})
	kinds := map[string]string{}
	for _, m := range members {
		var kind strings.Builder
		for _, name := range names {
			fmt.Fprint(&kind, m.Grains.At(name), "\x00")
			if name == names[0] && Commonness(name) > 0 {
				kind.Reset() // With no grains of its own, a site tells its minions apart by their ids.
				fmt.Fprint(&kind, Shape(m.ID), "\x00", m.Grains.At(name), "\x00")
			}
		}
		kinds[m.ID] = kind.String()
	}
	return slices.SortedStableFunc(slices.Values(members), func(a, b Member) int { return strings.Compare(kinds[a.ID], kinds[b.ID]) })
}

// evenly picks n places among so many, which may repeat.
func evenly(n, among int) (places []int) {
	for i := range n {
		places = append(places, (2*i+1)*among/(2*n))
	}
	return places
}

// dealer hands out a site's minions, each once while they last.
type dealer struct {
	all, left []Member
	taken     map[string]bool
}

func newDealer(members []Member) *dealer {
	sorted := byKind(members)
	return &dealer{all: sorted, left: slices.Clone(sorted), taken: map[string]bool{}}
}

func (d *dealer) take(id string) {
	d.taken[id] = true
	d.left = slices.DeleteFunc(d.left, func(m Member) bool { return m.ID == id })
}

// deal gives n minions in the site's proportions. Once its own run out, they are copies under like ids.
func (d *dealer) deal(n int) (dealt []Member) {
	own := min(n, len(d.left))
	for _, i := range evenly(own, len(d.left)) {
		dealt, d.taken[d.left[i].ID] = append(dealt, d.left[i]), true
	}
	d.left = slices.DeleteFunc(d.left, func(m Member) bool { return d.taken[m.ID] })
	known, copies := map[string]bool{}, map[string]int{}
	for _, m := range d.all {
		known[m.ID] = true
	}
	for _, i := range evenly(n-own, len(d.all)) {
		model, id := d.all[i], d.all[i].ID
		for known[id] || d.taken[id] {
			copies[model.ID]++
			id = likeID(model.ID, copies[model.ID])
		}
		dealt, d.taken[id] = append(dealt, model.As(id)), true
	}
	return dealt
}

var lastNumber = regexp.MustCompile(`^([^.]*\d)([^.\d]*(?:\..*)?)$`)

// likeID makes an id that the same targets match, as far as it can: web01.example.com gives web01001.example.com.
func likeID(id string, number int) string {
	if parts := lastNumber.FindStringSubmatch(id); parts != nil {
		return fmt.Sprintf("%s%03d%s", parts[1], number, parts[2])
	}
	host, _, _ := strings.Cut(id, ".")
	return fmt.Sprintf("%s-%d%s", host, number, id[len(host):])
}

// As gives a minion that has this one's grains under another id.
func (m Member) As(id string) Member {
	grains := value.NewMap()
	replace(grains, m.Grains)
	grains.Set("id", id)
	host, _, _ := strings.Cut(id, ".")
	for _, name := range []string{"host", "nodename", "localhost", "fqdn"} {
		if text, ok := grains.At(name).(string); ok {
			_, domain, hasDomain := strings.Cut(text, ".")
			if grains.Set(name, host); hasDomain {
				grains.Set(name, host+"."+domain)
			}
		}
	}
	return Member{id, grains}
}

// spread shuffles minions the same way each time, so that the first few of a fleet have the site's proportions too.
func spread(members []Member) []Member {
	golden := (math.Sqrt(5) - 1) / 2
	turn := map[string]float64{}
	for i, m := range members {
		_, turn[m.ID] = math.Modf(float64(i) * golden)
	}
	return slices.SortedFunc(slices.Values(members), func(a, b Member) int { return cmp.Compare(turn[a.ID], turn[b.ID]) })
}
