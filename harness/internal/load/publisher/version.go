package publisher

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"

	"github.com/saltsim/saltsim/harness/internal/site/saltapi"
)

// Version has the master say which Salt it is. Through salt-api that takes the runner client.
func (p *Publisher) Version(ctx context.Context) (string, error) {
	var answer any
	var err error
	if p.folder != nil {
		answer, err = p.folder.Runner(ctx, "salt.cmd", "test.version")
	} else {
		err = p.api.Run(ctx, saltapi.Lowstate{Client: "runner", Function: "salt.cmd", Args: []json.RawMessage{[]byte(`"test.version"`)}}, &answer)
	}
	version, _ := answer.(string)
	if err == nil && !regexp.MustCompile(`^\d[\w.+-]{0,60}$`).MatchString(version) {
		return "", errors.New("the answer is no version")
	}
	return version, err
}
