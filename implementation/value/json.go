package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"
)

// ParseJSON reads exactly one JSON value, keeping the order of keys and telling integers from decimals.
func ParseJSON(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	v, err := parseJSON(decoder, 0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err == nil {
		if _, next := decoder.Token(); !errors.Is(next, io.EOF) {
			err = errors.New("more text follows the value")
		}
	}
	if err != nil {
		line := 1 + bytes.Count(data[:decoder.InputOffset()], []byte("\n"))
		return nil, fmt.Errorf("malformed JSON at line %d: %w", line, err)
	}
	return v, nil
}

func parseJSON(decoder *json.Decoder, depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	if number, ok := token.(json.Number); ok {
		return parseNumber(string(number))
	}
	if token != json.Delim('[') && token != json.Delim('{') {
		return token, nil
	}
	items := []any{}
	for decoder.More() {
		item, err := parseJSON(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	if token == json.Delim('{') {
		return NewMap(items...), nil
	}
	return items, nil
}

func parseNumber(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n, nil
	}
	return strconv.ParseFloat(text, 64)
}

// UnmarshalJSON replaces the Map's contents with those of a JSON object.
func (m *Map) UnmarshalJSON(data []byte) error {
	v, err := ParseJSON(data)
	if err != nil {
		return err
	}
	parsed, ok := v.(*Map)
	if !ok {
		return mismatch("a mapping", v)
	}
	*m = *parsed
	return nil
}

// MarshalJSON writes the Map in order. Keys, bytes, dates and numbers that JSON lacks become text.
func (m *Map) MarshalJSON() ([]byte, error) { return appendJSON(nil, m, 0) }

func appendJSON(out []byte, v any, depth int) ([]byte, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	var err error
	switch v := From(v).(type) {
	case []any:
		out = append(out, '[')
		for _, item := range v {
			if out, err = appendJSON(out, item, depth+1); err != nil {
				return nil, err
			}
			out = append(out, ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']'), nil
	case *Map:
		out = append(out, '{')
		for key, item := range v.All() {
			if out, err = appendJSONKey(out, key, depth+1); err != nil {
				return nil, err
			}
			if out, err = appendJSON(append(out, ':'), item, depth+1); err != nil {
				return nil, err
			}
			out = append(out, ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}'), nil
	default:
		return appendJSONScalar(out, v)
	}
}

func appendJSONKey(out []byte, key any, depth int) ([]byte, error) {
	text, err := appendJSON(nil, key, depth)
	if err != nil || text[0] == '"' {
		return append(out, text...), err
	}
	return appendJSONScalar(out, string(text))
}

func appendJSONScalar(out []byte, v any) ([]byte, error) {
	switch x := v.(type) {
	case []byte:
		v = string(x)
	case time.Time:
		v = x.Format("2006-01-02T15:04:05.999999")
	case Constant:
		v = x.Name
	case float64:
		if math.IsNaN(x) || math.IsInf(x, 0) {
			v = strconv.FormatFloat(x, 'g', -1, 64)
		} else if x == math.Trunc(x) && math.Abs(x) < 1e21 {
			return strconv.AppendFloat(out, x, 'f', 1, 64), nil // 1.0 must not read back as an integer
		}
	}
	text, err := json.Marshal(v)
	return append(out, text...), err
}
