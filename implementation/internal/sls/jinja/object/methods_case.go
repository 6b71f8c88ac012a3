package object

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

// Upper is str.upper.
func Upper(s string) string { return strings.ToUpper(strings.ReplaceAll(s, "ß", "SS")) }

// Capitalize is str.capitalize.
func Capitalize(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return title(s[:size]) + strings.ToLower(s[size:])
}

func caseConversion(name string) func(string) string {
	switch name {
	case "lower":
		return strings.ToLower
	case "upper":
		return Upper
	case "casefold":
		return func(s string) string { return strings.ToLower(Upper(s)) }
	case "capitalize":
		return Capitalize
	case "title":
		return title
	case "swapcase":
		return swapCase
	}
	return nil
}

func isCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

func title(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		convert := unicode.ToTitle
		if inWord {
			convert = unicode.ToLower
		}
		inWord = isCased(r)
		return convert(r)
	}, s)
}

func swapCase(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

// IsLower is str.islower.
func IsLower(s string) bool {
	return strings.ContainsFunc(s, unicode.IsLower) && !strings.ContainsFunc(s, unicode.IsUpper)
}

// IsUpper is str.isupper.
func IsUpper(s string) bool {
	return strings.ContainsFunc(s, unicode.IsUpper) && !strings.ContainsFunc(s, unicode.IsLower)
}

// IsWordCharacter is what \w matches in Python.
func IsWordCharacter(r rune) bool { return r == '_' || isAlphanumeric(r) }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func only(class func(rune) bool) func(string) bool {
	return func(s string) bool { return s != "" && strings.TrimLeftFunc(s, class) == "" }
}

func textProperty(name string) func(string) bool {
	switch name {
	case "islower":
		return IsLower
	case "isupper":
		return IsUpper
	case "istitle":
		return func(s string) bool { return strings.ContainsFunc(s, isCased) && title(s) == s }
	case "isalpha":
		return only(unicode.IsLetter)
	case "isalnum":
		return only(isAlphanumeric)
	case "isdigit", "isdecimal":
		return only(unicode.IsDigit)
	case "isnumeric":
		return only(unicode.IsNumber)
	case "isspace":
		return only(pyval.IsSpace)
	case "isascii":
		return isASCII
	case "isprintable":
		return func(s string) bool { return s == "" || only(unicode.IsPrint)(s) }
	case "isidentifier":
		return func(s string) bool { return only(IsWordCharacter)(s) && strings.IndexFunc(s, unicode.IsNumber) != 0 }
	}
	return nil
}
