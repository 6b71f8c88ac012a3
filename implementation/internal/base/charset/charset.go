// Package charset converts text to and from the encodings that Python knows, under Python's names.
package charset

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// find returns nil for UTF-8.
func find(name string) (encoding.Encoding, error) {
	dashed := strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(name))
	switch bare := strings.ReplaceAll(dashed, "-", ""); {
	case bare == "" || bare == "utf8" || bare == "u8":
		return nil, nil
	case bare == "utf8sig":
		return unicode.UTF8BOM, nil
	case bare == "utf16": // Python takes the machine's order, where IANA says big-endian
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	case bare == "utf32":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), nil
	case bare == "utf32le":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), nil
	case bare == "utf32be":
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), nil
	case bare == "utf16le" || bare == "utf16be":
		dashed = "utf-" + bare[3:]
	case bare == "ascii":
		dashed = "us-ascii"
	case bare == "shiftjis" || bare == "sjis":
		dashed = "shift_jis"
	case strings.HasPrefix(bare, "latin"):
		dashed = strings.Replace(bare, "latin9", "iso-8859-15", 1)
	case strings.HasPrefix(bare, "iso8859"):
		dashed = "iso-8859-" + bare[len("iso8859"):]
	case strings.HasPrefix(bare, "cp125"):
		dashed = "windows-" + bare[len("cp"):]
	}
	found, err := ianaindex.IANA.Encoding(dashed)
	if err != nil || found == nil {
		return nil, fmt.Errorf("The encoding '%s' is not available", name)
	}
	return found, nil
}

// Encode returns the bytes of text. onError is Python's errors: strict (or empty), ignore, replace,
// xmlcharrefreplace or backslashreplace.
func Encode(text, name, onError string) (string, error) {
	found, err := find(name)
	if found == nil {
		return text, err
	}
	encoded, err := found.NewEncoder().String(text)
	if err == nil {
		return encoded, nil
	}
	var fitting strings.Builder
	for _, r := range text {
		switch _, misfit := found.NewEncoder().String(string(r)); {
		case misfit == nil:
			fitting.WriteRune(r)
		case onError == "ignore":
		case onError == "replace":
			fitting.WriteByte('?')
		case onError == "xmlcharrefreplace":
			fmt.Fprintf(&fitting, "&#%d;", r)
		case onError == "backslashreplace":
			fitting.WriteString(strings.Replace(strings.Trim(strconv.QuoteRuneToASCII(r), "'"), `\u00`, `\x`, 1))
		default:
			return "", fmt.Errorf("The contents cannot be written as %s: %w", name, misfit)
		}
	}
	return found.NewEncoder().String(fitting.String())
}

// Decode returns the text of raw bytes. What is not valid becomes U+FFFD.
func Decode(raw []byte, name string) (string, error) {
	found, err := find(name)
	if found == nil || name == "ascii" {
		if utf8.Valid(raw) {
			return string(raw), err
		}
		return string([]rune(string(raw))), err
	}
	return found.NewDecoder().String(string(raw))
}
