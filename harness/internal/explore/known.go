package explore

import (
	"github.com/saltsim/saltsim/implementation/x/glob"
	"github.com/saltsim/saltsim/sim/x/document"
)

// knownFormat is the version of the file of known signatures.
const knownFormat = 1

// Known is a signature that fails nothing.
type Known struct {
	document.Place
	Signature string `yaml:"signature,required"`
	Reason    string `yaml:"reason"`
}

func (k Known) matches(signature string) bool {
	return k.Signature == signature || glob.Match(k.Signature, signature)
}

// ReadKnown reads a file of them.
func ReadKnown(name string) ([]Known, error) {
	var file struct {
		Format int     `yaml:"format,required"`
		Known  []Known `yaml:"known,required"`
	}
	err := document.ReadFile(name, knownFormat, "a mapping with format and known", &file)
	return file.Known, err
}
