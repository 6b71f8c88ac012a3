// Package pyrandom draws what Python's random module draws for a seed. Trees use that to spread cron jobs and pick
// servers, and expect a minion to keep its pick. It is not for secrets.
package pyrandom

import (
	"crypto/rand"
	"crypto/sha512"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

const (
	stateWords = 624
	shiftWords = 397
)

// Source is a Mersenne Twister, MT19937.
type Source struct {
	state [stateWords]uint32
	next  int
}

// New is random.Random(seed), for an integer, text or bytes. nil gives an unpredictable source.
func New(seed any) (*Source, error) {
	number := new(big.Int)
	switch seed := seed.(type) {
	case nil:
		number.SetBytes([]byte(rand.Text()))
	case bool:
		number.SetInt64(map[bool]int64{true: 1}[seed])
	case int64:
		number.Abs(big.NewInt(seed))
	case uint64:
		number.SetUint64(seed)
	case string:
		return New([]byte(seed))
	case []byte:
		sum := sha512.Sum512(seed)
		number.SetBytes(slices.Concat(seed, sum[:]))
	default:
		return nil, fmt.Errorf("a seed must be an integer or text, not a %s", pyval.TypeName(seed))
	}
	raw := number.FillBytes(make([]byte, 4*max((number.BitLen()+31)/32, 1)))
	var key []uint32
	for word := range slices.Chunk(raw, 4) {
		key = append(key, binary.BigEndian.Uint32(word))
	}
	slices.Reverse(key)
	return fromKey(key), nil
}

// Hashed is the source of Salt's random_sample and random_shuffle, which seed with the SHA-512 of the text.
func Hashed(seed any) (*Source, error) {
	switch text := seed.(type) {
	case nil:
		return New(nil)
	case string:
		return New(fmt.Sprintf("%x", sha512.Sum512([]byte(text))))
	}
	return nil, fmt.Errorf("the seed must be text, not a %s", pyval.TypeName(seed))
}

func fromKey(key []uint32) *Source {
	s := &Source{next: stateWords}
	mt := &s.state
	spread := func(i int) uint32 { return mt[i-1] ^ mt[i-1]>>30 }
	mt[0] = 19650218
	for i := 1; i < stateWords; i++ {
		mt[i] = 1812433253*spread(i) + uint32(i)
	}
	i := 1
	advance := func() {
		if i++; i == stateWords {
			mt[0], i = mt[stateWords-1], 1
		}
	}
	for n := range max(stateWords, len(key)) {
		j := n % len(key)
		mt[i] = (mt[i] ^ spread(i)*1664525) + key[j] + uint32(j)
		advance()
	}
	for range stateWords - 1 {
		mt[i] = (mt[i] ^ spread(i)*1566083941) - uint32(i)
		advance()
	}
	mt[0] = 1 << 31
	return s
}

func (s *Source) word() uint32 {
	if s.next == stateWords {
		for i := range s.state {
			y := s.state[i]&(1<<31) | s.state[(i+1)%stateWords]&(1<<31-1)
			s.state[i] = s.state[(i+shiftWords)%stateWords] ^ y>>1 ^ (y&1)*0x9908b0df
		}
		s.next = 0
	}
	y := s.state[s.next]
	s.next++
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Below is randrange(n), for n above zero.
func (s *Source) Below(n int) int {
	width := bits.Len(uint(n))
	for {
		var drawn uint64
		for have := 0; have < width; have += 32 {
			drawn |= uint64(s.word()>>max(32-(width-have), 0)) << have
		}
		if drawn < uint64(n) {
			return int(drawn)
		}
	}
}

// Sample is random.sample.
func (s *Source) Sample(population []any, size int) ([]any, error) {
	n := len(population)
	if size < 0 || size > n {
		return nil, errors.New("Sample larger than population or is negative")
	}
	// Python takes from a shrinking copy when that is smaller than a set of the picks would be, and else redraws repeats.
	threshold := 21
	if size > 5 {
		threshold += int(math.Pow(4, math.Ceil(math.Log(float64(3*size))/math.Log(4))))
	}
	picks, pool, taken := make([]any, 0, size), slices.Clone(population), map[int]bool{}
	for len(picks) < size {
		if left := n - len(picks); n <= threshold {
			at := s.Below(left)
			picks, pool[at] = append(picks, pool[at]), pool[left-1]
		} else if at := s.Below(n); !taken[at] {
			picks, taken[at] = append(picks, pool[at]), true
		}
	}
	return picks, nil
}
