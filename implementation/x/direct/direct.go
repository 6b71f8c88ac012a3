// Package direct makes a pipe cheap to use for many short messages.
//
// Like everything under x, it may change in any release.
package direct

import (
	"io"
	"os"

	"github.com/saltsim/saltsim/implementation/internal/base/direct"
)

// Over reads and writes a file that does not block past Go's scheduler. Any other file is returned as it is.
func Over(file *os.File) io.ReadWriteCloser { return direct.Over(file) }
