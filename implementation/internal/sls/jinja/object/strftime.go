package object

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Strftime formats a time without a zone as Python does on Linux in the C locale.
func Strftime(t time.Time, format string) string {
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(format, "%")
		out.WriteString(plain)
		if !found {
			return out.String()
		}
		code, unpadded := strings.CutPrefix(rest, "-")
		text, known := "", false
		if code != "" {
			text, known = timeField(t, code[0])
		}
		if !known {
			out.WriteByte('%')
			format = rest
			continue
		}
		for unpadded && len(text) > 1 && (text[0] == '0' || text[0] == ' ') {
			text = text[1:]
		}
		out.WriteString(text)
		format = code[1:]
	}
}

func timeField(t time.Time, code byte) (string, bool) {
	const codes = "aAbhBcdDeFHIjmMpPrRSTxXyY"
	layouts := [len(codes)]string{
		"Mon", "Monday", "Jan", "Jan", "January", time.ANSIC, "02", "01/02/06", "_2", time.DateOnly, "15", "03", "002",
		"01", "04", "PM", "pm", "03:04:05 PM", "15:04", "05", time.TimeOnly, "01/02/06", time.TimeOnly, "06", "2006",
	}
	if i := strings.IndexByte(codes, code); i >= 0 {
		return t.Format(layouts[i]), true
	}
	isoYear, isoWeek := t.ISOWeek()
	sinceMonday := (int(t.Weekday()) + 6) % 7
	text, ok := map[byte]string{
		'f': fmt.Sprintf("%06d", t.Nanosecond()/1000),
		's': strconv.FormatInt(t.Unix(), 10),
		'k': fmt.Sprintf("%2d", t.Hour()),
		'l': fmt.Sprintf("%2s", t.Format("3")),
		'C': fmt.Sprintf("%02d", t.Year()/100),
		'w': strconv.Itoa(int(t.Weekday())),
		'u': strconv.Itoa(sinceMonday + 1),
		'U': fmt.Sprintf("%02d", (t.YearDay()+6-int(t.Weekday()))/7),
		'W': fmt.Sprintf("%02d", (t.YearDay()+6-sinceMonday)/7),
		'V': fmt.Sprintf("%02d", isoWeek),
		'G': strconv.Itoa(isoYear),
		'z': "", 'Z': "", 'n': "\n", 't': "\t", '%': "%",
	}[code]
	return text, ok
}
