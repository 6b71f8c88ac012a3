package pyval

// TextOrNone gives None for the empty text, which is how Salt spells an environment that is not set.
func TextOrNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}
