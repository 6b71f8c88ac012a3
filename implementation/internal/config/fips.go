package config

import (
	"errors"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// fipsAlgorithms are the defaults under fips_mode, and all that it allows.
var fipsAlgorithms = map[string]string{
	"encryption_algorithm": "OAEP-SHA224", "signing_algorithm": "PKCS1v15-SHA224", "publish_signing_algorithm": "PKCS1v15-SHA224",
}

func settleFIPS(options, given *value.Map) {
	for name, algorithm := range fipsAlgorithms {
		if pyval.Truthy(options.At("fips_mode")) && options.Has(name) && !given.Has(name) {
			options.Set(name, algorithm)
		}
	}
}

// checkFIPS reports the options among these, and a hash_type, that fips_mode does not allow.
func (d *Daemon) checkFIPS(names ...string) error {
	if !d.FIPSMode {
		return nil
	}
	var problems []error
	for _, name := range names {
		if d.Opts.At(name) != fipsAlgorithms[name] {
			problems = append(problems, fmt.Errorf("option %s must be %s under fips_mode", name, fipsAlgorithms[name]))
		}
	}
	if d.HashType == "md5" || d.HashType == "sha1" {
		problems = append(problems, fmt.Errorf("option hash_type cannot be %s under fips_mode", d.HashType))
	}
	return errors.Join(problems...)
}
