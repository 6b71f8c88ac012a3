package saltapi

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/coder/websocket"
)

// Events passes on those of a stream, which is a WebSocket if its URL says so, until that ends. It says why it did.
func (r Request) Events(ctx context.Context, each func(tag string, data []byte)) error {
	// rest_tornado's WebSocket sends bare JSON, and everything else puts a word before it.
	note := func(message []byte) {
		var event struct {
			Tag  string
			Data json.RawMessage
		}
		if json.Unmarshal(bytes.TrimPrefix(message, []byte("data:")), &event) == nil && event.Tag != "" {
			each(event.Tag, event.Data)
		}
	}
	if strings.HasPrefix(r.URL, "ws") {
		return r.readSocket(ctx, note)
	}
	r.Method, r.Stream = http.MethodGet, true
	response, err := r.Send(ctx, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New("HTTP status " + response.Status)
	}
	for lines := bufio.NewReader(response.Body); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return fmt.Errorf("the stream ended: %w", err)
		}
		note(line)
	}
}

func (r Request) readSocket(ctx context.Context, note func([]byte)) error {
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: &http.Transport{}}}
	socket, _, err := websocket.Dial(ctx, r.URL, options) //nolint:bodyclose // The library closes it.
	if err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), r.Token, "..."))
	}
	defer socket.CloseNow() //nolint:errcheck // It has failed by then.
	socket.SetReadLimit(-1)
	for err = socket.Write(ctx, websocket.MessageText, []byte("websocket client ready")); err == nil; {
		var message []byte
		_, message, err = socket.Read(ctx)
		note(message)
	}
	return err
}
