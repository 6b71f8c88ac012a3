package textedit

import (
	"fmt"
	"strings"
	"unicode"
)

// OneLine refuses values that would add lines of their own to a file. what names them in the error, which does not
// quote them, since they may be secret.
func OneLine(what string, values ...string) error {
	if strings.ContainsAny(strings.Join(values, ""), "\n\r\x00") {
		return fmt.Errorf("%s cannot hold a line break", what)
	}
	return nil
}

// OneWord refuses values that are empty or would add fields of their own to a line.
func OneWord(what string, values ...string) error {
	for _, v := range values {
		if v == "" || strings.ContainsFunc(v, unicode.IsSpace) || strings.ContainsAny(v, "#\x00") {
			return fmt.Errorf("%s must be one word, not %q", what, v)
		}
	}
	return nil
}
