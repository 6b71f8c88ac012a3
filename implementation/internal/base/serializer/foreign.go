package serializer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/value"
)

// DeserializeForeign reads another program's file so that Serialize writes back the same values.
// The result may hold pyval.Verbatim, which Displayable removes.
func DeserializeForeign(format string, data []byte, filename string) (any, error) {
	switch format {
	case "yaml":
		return yamldoc.LoadForeign(data, filename)
	case "toml":
		return readTOML(data)
	case "configparser":
		return readConfig(data)
	}
	if _, err := Deserialize(format, data, filename); err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("%s is not in UTF-8", filename)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return foreignJSON(decoder, data)
}

// foreignJSON reads the next value of data, which is well formed.
func foreignJSON(decoder *json.Decoder, data []byte) (any, error) {
	start := decoder.InputOffset()
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	if bracket, isCollection := token.(json.Delim); isCollection {
		return foreignMembers(decoder, data, bracket)
	}
	written := strings.TrimLeft(string(data[start:decoder.InputOffset()]), ",: \t\r\n")
	v, err := value.ParseJSON([]byte(written))
	switch v := v.(type) {
	case float64:
		return pyval.KeepDigits(v, written), nil
	case string:
		// Go reads half of a surrogate pair as the replacement character.
		if strings.Count(v, "\ufffd") > strings.Count(written, "\ufffd")+strings.Count(strings.ToLower(written), `\ufffd`) {
			return pyval.Verbatim{Tag: "str", Text: written}, nil
		}
	}
	return v, err
}

func foreignMembers(decoder *json.Decoder, data []byte, bracket json.Delim) (any, error) {
	items := []any{}
	for decoder.More() {
		item, err := foreignJSON(decoder, data)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := decoder.Token(); err != nil || bracket == '[' {
		return items, err
	}
	object := value.NewMap()
	for i := 0; i < len(items); i += 2 {
		if _, isText := items[i].(string); !isText {
			return nil, errors.New("a key is not valid Unicode")
		}
		object.Set(items[i], items[i+1])
	}
	return object, nil
}

// Displayable returns a copy of what DeserializeForeign read, in Salt's own values.
func Displayable(v any) any {
	switch v := v.(type) {
	case pyval.Verbatim:
		if v.Members == nil {
			return v.Text
		}
		return Displayable(v.Members)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = Displayable(item)
		}
		return list
	case *value.Map:
		entries := value.NewMap()
		for key, item := range v.All() {
			entries.Set(Displayable(key), Displayable(item))
		}
		return entries
	}
	return v
}
