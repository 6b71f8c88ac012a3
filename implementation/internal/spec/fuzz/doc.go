// Package fuzz holds the fuzz targets and the property tests of what reads a peer's bytes or the job cache.
// They use only memory and temporary folders. Inputs that once failed are kept under testdata.
package fuzz
