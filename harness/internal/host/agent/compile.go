package agent

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// maxCollectedText is the size up to which a collected file is handed over whole.
const maxCollectedText = 1 << 20

// Collected is a file that has been read on a host.
type Collected struct {
	// Text is what it holds, or for a file that is large or not text, its size and its digest.
	Text   string
	IsText bool
}

// Collect reads the files below a folder of the host's, by their paths in it, and removes the folder.
func (a *Agent) Collect(folder string, files *map[string]Collected) error {
	*files, folder = map[string]Collected{}, filepath.Join(a.root, folder)
	err := filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		(*files)[strings.TrimPrefix(name, folder+"/")], err = collect(name)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(folder)
}

func collect(name string) (Collected, error) {
	file, err := os.Open(name)
	if err != nil {
		return Collected{}, err
	}
	defer file.Close()
	digest := sha256.New()
	start, err := io.ReadAll(io.TeeReader(io.LimitReader(file, maxCollectedText+1), digest))
	if err != nil || len(start) <= maxCollectedText && utf8.Valid(start) && !bytes.Contains(start, []byte{0}) {
		return Collected{string(start), true}, err
	}
	rest, err := io.Copy(digest, file)
	return Collected{Text: fmt.Sprintf("%d %x", int64(len(start))+rest, digest.Sum(nil))}, err
}

// PillarOrder asks a master for one minion's pillar, as that minion would.
type PillarOrder struct {
	ID, Master, Transport string
	Key                   []byte
	// Request is a packed protocol.PillarRequest.
	Request                               []byte
	EncryptionAlgorithm, SigningAlgorithm string
	Deadline                              time.Duration
}

// parsedKeys spares checking one key for each of thousands of minions.
var parsedKeys sync.Map

// FetchPillar signs in as a minion, and gives its pillar, packed.
func (a *Agent) FetchPillar(order PillarOrder, packed *[]byte) error {
	parse, _ := parsedKeys.LoadOrStore(string(order.Key), sync.OnceValues(func() (*protocol.Key, error) { return protocol.ParseKey(order.Key) }))
	key, keyErr := parse.(func() (*protocol.Key, error))()
	var request protocol.PillarRequest
	fields, err := value.Unpack(order.Request)
	if err := errors.Join(keyErr, err, value.Decode(fields, &request)); err != nil {
		return err
	}
	client, err := protocol.New(protocol.Config{
		ID: order.ID, Key: key, Master: order.Master, Transport: order.Transport, MinimumVersion: 1,
		EncryptionAlgorithm: order.EncryptionAlgorithm, SigningAlgorithm: order.SigningAlgorithm, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(a.ctx, order.Deadline)
	defer cancel()
	if err := client.SignIn(ctx); err != nil {
		return err
	}
	pillar, err := client.Pillar(ctx, request)
	if err == nil {
		*packed, err = value.Pack(pillar, value.Modern)
	}
	return err
}

// Collect takes the files below a folder.
func (c *Client) Collect(ctx context.Context, folder string) (map[string]Collected, error) {
	return call[map[string]Collected](ctx, c, "Collect", folder)
}

// FetchPillar has a master compile a pillar.
func (c *Client) FetchPillar(ctx context.Context, order PillarOrder) ([]byte, error) {
	return call[[]byte](ctx, c, "FetchPillar", order)
}
