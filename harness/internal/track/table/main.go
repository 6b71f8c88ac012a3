// Command table brings docs/track-record.md up to date with fixtures/records. Run it from the project's root:
//
//	go run ./harness/internal/track/table
package main

import (
	"fmt"
	"os"

	"github.com/saltsim/saltsim/harness/internal/track"
)

const page = "docs/track-record.md"

func main() {
	if err := rewrite(); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", page, err)
		os.Exit(1)
	}
}

func rewrite() error {
	current, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	text, err := track.Page(string(current))
	if err != nil {
		return err
	}
	return os.WriteFile(page, []byte(text), 0o644)
}
