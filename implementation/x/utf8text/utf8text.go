// Package utf8text reads text as saltgo does.
//
// Like everything under x, it may change in any release.
package utf8text

import "github.com/saltsim/saltsim/implementation/internal/base/utf8text"

// Decode reads UTF-8 and drops a byte order mark. Any other encoding is an error.
func Decode(data []byte) (string, error) { return utf8text.Decode(data) }
