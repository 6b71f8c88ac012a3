// Package utf8text turns the bytes of a file or a request into text. As in Salt, the only encoding is UTF-8.
package utf8text

import (
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// ErrInvalid says that some bytes are not UTF-8.
var ErrInvalid = errors.New("the text is not UTF-8")

// Decode drops a byte order mark. With ErrInvalid it still returns the text, with U+FFFD for the bytes at fault.
func Decode(data []byte) (string, error) {
	text, err := unicode.UTF8BOM.NewDecoder().Bytes(data)
	if err == nil && !utf8.Valid(data) {
		err = ErrInvalid
	}
	return string(text), err
}
