package profile

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/sim/x/document"
)

const maxDuration = 24 * time.Hour

// amount is a duration in nanoseconds or a size in bytes. It is negative if it could not be read.
type amount struct {
	value int64
	line  int
}

type duration amount

// ReadYAML implements document.Reader.
func (a *duration) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	read, err := time.ParseDuration(strings.ReplaceAll(node.Value, " ", ""))
	if err != nil || read < 0 || read > maxDuration {
		d.Mismatch(node, key, "a duration with a unit, such as 500ms or 2m, of at most 24h")
		read = -1
	}
	*a = duration{int64(read), node.Line}
}

type size amount

// ReadYAML implements document.Reader.
func (a *size) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	var read document.Size
	err := read.UnmarshalText([]byte(node.Value))
	_, notBare := strconv.ParseFloat(node.Value, 64)
	if err != nil || notBare == nil && read != 0 || read > MaxResultSize {
		d.Mismatch(node, key, "a size with a unit (B, KB, MB, KiB or MiB), such as 40KB, of at most 16MiB")
		read = -1
	}
	*a = size{int64(read), node.Line}
}

// share is written as a percentage, and is from 0 to 1.
type share float64

var percentage = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(%?)$`)

// ReadYAML implements document.Reader.
func (s *share) ReadYAML(d document.Decoder, node *yaml.Node, key string) {
	if parts := percentage.FindStringSubmatch(node.Value); parts != nil {
		percent, err := strconv.ParseFloat(parts[1], 64)
		if err == nil && percent <= 100 && (parts[2] != "" || percent == 0) {
			*s = share(percent / 100)
			return
		}
	}
	d.Mismatch(node, key, "a percentage with its sign, from 0% to 100%")
}
