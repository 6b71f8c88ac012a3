package main_test

import "github.com/saltsim/saltsim/implementation/internal/spec/conformance"

var _ = conformance.Cases("testdata/*/*.txtar")
