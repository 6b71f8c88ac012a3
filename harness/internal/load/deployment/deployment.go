// Package deployment deals with a master that saltsim did not start: it finds out quickly whether a load test can
// work there, gets the fleet's keys accepted, and leaves the master as it found it or says how to.
package deployment

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/load/publisher"
	"github.com/saltsim/saltsim/implementation/x/protocol"
	"github.com/saltsim/saltsim/sim/x/fleet"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// How long each look at the master may take.
const (
	dialLimit     = 4 * time.Second
	greetingLimit = 3 * time.Second
	answerLimit   = 8 * time.Second
	versionLimit  = 20 * time.Second
)

// zmtpSignature is the first byte that a ZeroMQ socket sends, unasked. Over TCP and WebSocket, Salt waits for the minion.
const zmtpSignature = 0xff

// Deployment is a running master, and the fleet that is to join it.
type Deployment struct {
	// Address is host:port of the master's ret_port.
	Address, Transport string
	Filtering          bool
	publisher.Access
	// PID is the master's main process, if it is on this machine.
	PID int

	Prefix  string
	Minions int
	Key     *protocol.Key
	// Options are the minions', of which the first sign-ins take the algorithms and ssl.
	Options *profile.Options
	// Version is what the master told Check, or "".
	Version string
	// AnswerAll and WriteMine lift the two restraints of minions beside a real fleet.
	AnswerAll, WriteMine bool
}

// Prefix starts the ids of a run's minions. Without an id of the user's, no two runs have the same.
func Prefix(runID string) string {
	if runID == "" {
		runID = strings.ToLower(rand.Text()[:8])
	}
	return "saltsim-" + runID + "-"
}

// Warnings say what the run may set off.
func (d *Deployment) Warnings() []string {
	warnings := []string{
		fmt.Sprintf("%d virtual minions, %s*, will sign in to %s and put it under load", d.Minions, d.Prefix, d.Address),
		"their start events may set off reactors",
		"they will be served any pillar assigned to '*'; saltsim holds it in memory and writes it nowhere",
		"they will follow that pillar's schedule and beacons, with invented results",
	}
	if d.AnswerAll {
		warnings = append(warnings, "they will answer other people's jobs with invented results")
	} else {
		warnings = append(warnings, "they ignore other people's jobs, so `salt '*'` will wait for them and list them as not returning")
	}
	if d.WriteMine {
		warnings = append(warnings, "they will write mine data, which real minions may read")
	}
	return warnings
}

// Check names an unreachable master, a wrong transport or a refused login. It leaves nothing on the master but a
// session. clients are those that the plan's jobs name.
func (d *Deployment) Check(ctx context.Context, clients []string) error {
	if err := d.checkTransport(ctx); err != nil || !d.CanPublish() {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit, fmt.Errorf("no answer within %s", answerLimit))
	defer cancel()
	c, err := publisher.Open(ctx, publisher.Config{Access: d.Access, Prefix: d.Prefix, Clients: clients, LongestTimeout: answerLimit})
	if err != nil {
		return err
	}
	defer c.Close()
	if err := c.Try(ctx); err != nil {
		return fmt.Errorf("cannot publish jobs: %w", err)
	}
	asking, stop := context.WithTimeout(context.WithoutCancel(ctx), versionLimit)
	defer stop()
	d.Version, _ = c.Version(asking) // The report says that it is missing.
	return nil
}

func (d *Deployment) checkTransport(ctx context.Context) error {
	conn, err := (&net.Dialer{Timeout: dialLimit}).DialContext(ctx, "tcp", d.Address)
	if err != nil {
		return fmt.Errorf("the master at %s is unreachable: %w", d.Address, err)
	}
	defer conn.Close()
	wait, expectSilence := greetingLimit, d.Transport == "tcp" || d.Transport == "ws"
	if expectSilence {
		wait = time.Second // Silence is what is hoped for, and the sign-in will tell if it misled.
	}
	var first [1]byte
	_ = conn.SetReadDeadline(time.Now().Add(wait)) // It fails only on a closed connection, as the read then does.
	_, err = io.ReadFull(conn, first[:])
	switch silent := errors.Is(err, os.ErrDeadlineExceeded); {
	case silent && !expectSilence:
		return fmt.Errorf("wrong transport: %s does not speak ZeroMQ; if the master has `transport: tcp`, pass --transport tcp, and likewise for ws", d.Address)
	case silent:
		return nil
	case err != nil:
		return fmt.Errorf("the master at %s is unreachable: the port takes connections and closes them", d.Address)
	case first[0] != zmtpSignature:
		return fmt.Errorf("%s is not a Salt master's ret_port: it speaks another protocol", d.Address)
	case expectSilence:
		return fmt.Errorf("wrong transport: the master at %s speaks ZeroMQ; pass --transport zeromq", d.Address)
	}
	return nil
}

func (d *Deployment) client(minion int) (*protocol.Client, error) {
	secure, err := protocol.ClientTLS(d.Options.SSL)
	if err != nil {
		return nil, err
	}
	return protocol.New(protocol.Config{
		ID: fleet.ID(d.Prefix, minion), Key: d.Key, Master: d.Address, Transport: d.Transport, Filtering: d.Filtering,
		TLS: secure, EncryptionAlgorithm: d.Options.EncryptionAlgorithm, SigningAlgorithm: d.Options.SigningAlgorithm,
		MinimumVersion: 1, Logger: slog.New(slog.DiscardHandler),
	})
}

// signIn presents one minion's key, and reports whether the master has accepted it.
func (d *Deployment) signIn(ctx context.Context, minion int, limit time.Duration) (accepted bool, err error) {
	client, err := d.client(minion)
	if err != nil {
		return false, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("waited %s", limit))
	defer cancel()
	switch err := client.TrySignIn(ctx); {
	case err == nil, errors.Is(err, protocol.ErrPending):
		return err == nil, nil
	case errors.Is(err, protocol.ErrRejected), errors.Is(err, protocol.ErrFull), errors.Is(err, protocol.ErrAlgorithm):
		return false, fmt.Errorf("%s cannot sign in: %w", client.ID(), err)
	default:
		return false, fmt.Errorf("%s took no sign-in over %s; is that the master's ret_port, and do its transport and ssl match? (%w)", d.Address, d.Transport, err)
	}
}

// checkPublishPort finds a firewall that lets minions sign in and keeps jobs from them.
func (d *Deployment) checkPublishPort(ctx context.Context) error {
	client, err := d.client(1)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.TrySignIn(ctx); err != nil {
		return err
	}
	waiting, stop := context.WithTimeout(ctx, answerLimit)
	defer stop()
	connected := false
	_ = client.Subscribe(waiting, protocol.Subscriber{Job: func(*protocol.Job) {}, Connected: func() { // It always ends in an error.
		connected = true
		stop()
	}})
	if !connected && ctx.Err() == nil {
		return fmt.Errorf("the master at %s takes sign-ins, but the publish_port that it names is unreachable", d.Address)
	}
	return ctx.Err()
}
