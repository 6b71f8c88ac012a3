package pyval

// Verbatim is a part of another program's file that a Salt value cannot hold exactly, such as a date or a
// number of 30 digits. It exists only between reading such a file and writing it back in the same format.
type Verbatim struct {
	// Tag is its type in YAML, such as "timestamp".
	Tag string
	// Text is a scalar as it was written. A collection has Members instead.
	Text    string
	Members any
}

// exactDigits is the length of text up to which a float64 keeps every digit.
const exactDigits = 15

// KeepDigits returns f, which was read from text, or a Verbatim if writing f could lose some of its digits.
func KeepDigits(f float64, text string) any {
	if len(text) <= exactDigits || FormatFloat(f) == text {
		return f
	}
	return Verbatim{Tag: "float", Text: text}
}
