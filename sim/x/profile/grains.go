package profile

import (
	"hash/fnv"
	"math"
	"math/rand/v2"

	"github.com/saltsim/saltsim/implementation/value"
)

// strides have no rational relation to each other, so stepping through each mix by its own stride deals the choices
// evenly and independently. Any run of minions, and so any shard, then holds the shares almost exactly.
var strides = func() (roots [maxMixes]float64) {
	for i, prime := range [maxMixes]float64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 41, 43, 47, 53, 59} {
		roots[i] = math.Sqrt(prime)
	}
	return roots
}()

const maxMixes = 16

// GrainsOf returns the grains of one minion, over those in base. They follow from the seed and the minion's number, so
// a fleet need not keep them in memory. Nested values are shared, and must not be changed.
func (p *Profile) GrainsOf(seed uint64, number int, base *value.Map) *value.Map {
	grains := overlay(base, p.Grains)
	for i, mix := range p.Mixes {
		name := fnv.New64a()
		name.Write([]byte(mix.Name))
		_, position := math.Modf(rand.New(rand.NewPCG(seed, name.Sum64())).Float64() + float64(number)*strides[i])
		for key, grain := range mix.at(position).All() {
			grains.Set(key, grain)
		}
	}
	return grains
}

// Total is the sum of the weights.
func (m Mix) Total() (total float64) {
	for _, choice := range m.Choices {
		total += choice.Weight
	}
	return total
}

func (m Mix) at(position float64) *value.Map {
	rest := position * m.Total()
	for _, choice := range m.Choices {
		if rest -= choice.Weight; rest < 0 {
			return choice.Grains
		}
	}
	return nil
}

func overlay(layers ...*value.Map) *value.Map {
	merged := value.NewMap()
	for _, layer := range layers {
		for key, item := range layer.All() {
			merged.Set(key, item)
		}
	}
	return merged
}
