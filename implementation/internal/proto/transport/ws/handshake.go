package ws

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
)

// maxHeadBytes bounds the HTTP head that opens a connection.
const maxHeadBytes = 8 << 10

// Accept answers a client's handshake, for any path, as Salt does. The connection's deadline and closing stay with the
// caller. Everything is written through send, and limit bounds the bytes of a message received.
func Accept(conn io.Reader, send func([]byte) error, limit int) (*Conn, error) {
	c := &Conn{reader: rawpack.StreamOf(conn), send: send, limit: limit}
	head, err := c.readHead("GET ")
	if err != nil {
		return nil, err
	}
	request, err := http.ReadRequest(head)
	if err != nil {
		return nil, fmt.Errorf("malformed WebSocket handshake: %w", err)
	}
	key := request.Header.Get("Sec-WebSocket-Key")
	if !strings.EqualFold(request.Header.Get("Upgrade"), "websocket") || request.Header.Get("Sec-WebSocket-Version") != "13" || key == "" {
		// The connection ends whether or not this arrives.
		_ = send([]byte("HTTP/1.1 400 Bad Request\r\nSec-WebSocket-Version: 13\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"))
		return nil, errors.New("an HTTP request does not ask for a WebSocket")
	}
	return c, send([]byte("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: upgrade\r\n" +
		"Sec-WebSocket-Accept: " + acceptance(key) + "\r\n\r\n"))
}

// Open is the client's side of Accept. address is the server's host:port.
func Open(conn io.Reader, send func([]byte) error, address string, limit int) (*Conn, error) {
	c := &Conn{reader: rawpack.StreamOf(conn), send: send, limit: limit, client: true}
	var nonce [16]byte
	_, _ = rand.Read(nonce[:]) // never fails
	key := base64.StdEncoding.EncodeToString(nonce[:])
	if err := send([]byte("GET /ws HTTP/1.1\r\nHost: " + address + "\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" +
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " + key + "\r\n\r\n")); err != nil {
		return nil, err
	}
	head, err := c.readHead("HTTP")
	if err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(head, nil)
	if err != nil {
		return nil, fmt.Errorf("malformed WebSocket handshake: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols || response.Header.Get("Sec-WebSocket-Accept") != acceptance(key) {
		return nil, fmt.Errorf("the server did not open a WebSocket: it answered %.80q", response.Status)
	}
	return c, nil
}

// readHead reads up to the blank line and no further, since a frame may follow at once.
func (c *Conn) readHead(start string) (*bufio.Reader, error) {
	head := make([]byte, 0, 512)
	for !bytes.HasSuffix(head, []byte("\r\n\r\n")) {
		if len(head) == maxHeadBytes {
			return nil, fmt.Errorf("%w: an HTTP head passes the limit of %d bytes", rawpack.ErrTooLarge, maxHeadBytes)
		}
		head = append(head, 0)
		last := len(head) - 1
		if _, err := io.ReadFull(c.reader, head[last:]); err != nil {
			return nil, err
		}
		if last < len(start) && head[last] != start[last] {
			return nil, errors.New("the peer does not speak WebSocket")
		}
	}
	return bufio.NewReaderSize(bytes.NewReader(head), len(head)), nil
}

func acceptance(key string) string {
	sum := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	return base64.StdEncoding.EncodeToString(sum[:])
}
