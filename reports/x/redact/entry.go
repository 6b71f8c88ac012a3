package redact

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/saltsim/saltsim/reports/x/record"
)

// structural lists the fields that saltsim fills with names of its own, in any type or in one. Every other string of
// an entry may hold a secret, so a new field is safe without a change here.
var structural = map[string]bool{
	"Node": true, "Nodes": true, "Step": true, "Check": true, "Minion": true, "JID": true,
	"Start.Version": true, "Start.Role": true, "Start.Above": true, "Start.StandsInFor": true, "Exit.Signal": true,
	"Event.Tag": true, "Event.Function": true, "Event.Expected": true, "Event.Matches": true, "Step.Name": true, "Operation.Repeated": true,
	"Fault.Kind": true, "Sample.Purpose": true, "Sample.Kinds": true, "Process.State": true, "Verdict.Verdict": true,
	"LoadSetup.Deployment": true, "LoadSetup.Thresholds": true, "LoadSetup.Search": true, "LoadCounts.Name": true,
	"LoadOperation.Histogram": true, "Excuse.Effect": true, "Excuse.Minions": true, "Excuse.Masters": true, "Excuse.Jobs": true,
	"LoadSetup.Version": true, "LoadStage.Resent": true, "Expense.Requests": true, "Expense.Outcome": true, "Watch.Patterns": true, "Notice.Trace": true, "LogMatches.Pattern": true,
}

// Note takes the names of minions and functions from an entry. It comes before the entries that mention them are cleaned.
func (r *Redactor) Note(entry record.Entry) {
	if r.index == nil && !r.incomplete {
		return
	}
	var names []string
	switch {
	case entry.Ready != nil:
		names = []string{entry.Ready.Minion, entry.Ready.Node}
	case entry.Event != nil:
		names = append([]string{entry.Event.Function, entry.Event.Minion}, entry.Event.Expected...)
	}
	for _, name := range names {
		if !r.names[name] {
			r.names[name] = true
			clear(r.recent)
		}
	}
}

// Entry returns a clean copy of an entry.
func (r *Redactor) Entry(entry record.Entry) record.Entry {
	// Without values there are only private keys to hide, which are not in the entries that come by the million.
	if r.index == nil && !r.incomplete && (entry.Event != nil || entry.Sample != nil || entry.Ack != nil) {
		return entry
	}
	clean := entry
	r.clean(reflect.ValueOf(&clean).Elem())
	// The walk leaves tags to this.
	if e := entry.Event; e != nil && !e.IsPublish() && !e.IsReturn() && !e.IsRunnerEnd() && !e.IsMarker() {
		clean.Event.Tag = r.name(e.Tag)
	}
	return clean
}

// clean changes v, and copies whatever v refers to before it changes that.
func (r *Redactor) clean(v reflect.Value) {
	if v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(r.Text(v.String()))
	case reflect.Pointer:
		v.Set(r.cleanCopy(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(r.cleanCopy(v.Elem()))
	case reflect.Struct:
		r.cleanFields(v)
	case reflect.Slice, reflect.Array:
		r.cleanItems(v)
	case reflect.Map:
		clean := reflect.MakeMap(v.Type())
		for key, item := range v.Seq2() {
			clean.SetMapIndex(r.cleanCopy(key), r.cleanCopy(item))
		}
		v.Set(clean)
	}
}

func (r *Redactor) cleanCopy(v reflect.Value) reflect.Value {
	clone := reflect.New(v.Type()).Elem()
	clone.Set(v)
	r.clean(clone)
	return clone
}

func (r *Redactor) cleanFields(v reflect.Value) {
	for i := range v.NumField() {
		field := v.Field(i)
		if field.IsZero() || field.CanInt() || !field.CanSet() {
			continue
		}
		name := v.Type().Field(i).Name
		isName := structural[name] && (field.Kind() == reflect.String || field.Type() == reflect.TypeFor[[]string]())
		if !isName && !structural[v.Type().Name()+"."+name] {
			r.clean(field)
		}
	}
}

func (r *Redactor) cleanItems(v reflect.Value) {
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		v.SetBytes(r.JSON(v.Bytes()))
		return
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
	}
	for i := range v.Len() {
		r.clean(v.Index(i))
	}
}

// JSON cleans the strings, keys and numbers of a document, and leaves its shape as it is. A hidden number becomes text.
func (r *Redactor) JSON(document []byte) []byte {
	if !json.Valid(document) {
		return []byte(r.Text(string(document)))
	}
	if r.index == nil && !r.incomplete && !bytes.Contains(document, []byte(" PRIVATE KEY")) {
		return document
	}
	var clean []byte
	for len(document) > 0 {
		size := scalarSize(document)
		if size == 0 {
			clean, document = append(clean, document[0]), document[1:]
			continue
		}
		isKey := bytes.HasPrefix(bytes.TrimLeft(document[size:], " \t\r\n"), []byte(":"))
		clean, document = append(clean, r.scalar(document[:size], isKey)...), document[size:]
	}
	return clean
}

// scalarSize measures the string or the number with which the rest of a valid document starts, if it does.
func scalarSize(rest []byte) int {
	if rest[0] == '-' || isDigit(rest[0]) {
		return len(rest) - len(bytes.TrimLeft(rest, "0123456789+-.eE"))
	} else if rest[0] != '"' {
		return 0
	}
	size := 1
	for ; rest[size] != '"'; size++ {
		if rest[size] == '\\' {
			size++
		}
	}
	return size + 1
}

func (r *Redactor) scalar(token []byte, isKey bool) []byte {
	text := string(token)
	isString := token[0] == '"'
	if isString {
		_ = json.Unmarshal(token, &text) // The document is valid.
	}
	replace := r.Text
	if isKey {
		replace = r.name
	}
	clean := replace(text)
	// A value among the digits of a longer number, such as a duration, is there by chance.
	if clean == text || !isString && strings.Contains(clean, ".") && len(text) < distinctive {
		return token
	}
	quoted, _ := json.Marshal(clean)
	return quoted
}
