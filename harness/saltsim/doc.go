// Package saltsim starts a Salt site inside a Go test, runs steps on it, and judges them with Gomega matchers.
//
// Sites, steps and checks are written in the language of scenario files, which docs/scenarios.md describes. The
// matchers use the checks of the saltsim command, so they give its verdicts and its messages. A check that is
// inconclusive fails an assertion whichever way it is put.
package saltsim
