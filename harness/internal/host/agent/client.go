package agent

import (
	"context"
	"io"
	"net/rpc"
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Client is the harness's end of an agent. Each method is the [Agent] method of the same name.
type Client struct{ rpc *rpc.Client }

// NewClient takes over the agent's standard input and output.
func NewClient(conn io.ReadWriteCloser) *Client { return &Client{rpc.NewClient(conn)} }

// Close ends the agent.
func (c *Client) Close() error { return c.rpc.Close() }

func call[Result any](ctx context.Context, c *Client, method string, argument any) (Result, error) {
	result := new(Result)
	select {
	case done := <-c.rpc.Go("Agent."+method, argument, result, make(chan *rpc.Call, 1)).Done:
		return *result, done.Error
	case <-ctx.Done():
		return *new(Result), context.Cause(ctx)
	}
}

func do(ctx context.Context, c *Client, method string, argument any) error {
	_, err := call[None](ctx, c, method, argument)
	return err
}

// Describe returns the host's particulars.
func (c *Client) Describe(ctx context.Context, address string) (Host, error) {
	return call[Host](ctx, c, "Describe", address)
}

// Write creates files.
func (c *Client) Write(ctx context.Context, files ...File) error { return do(ctx, c, "Write", files) }

// Listening reports whether a port takes connections.
func (c *Client) Listening(ctx context.Context, address string) (bool, error) {
	return call[bool](ctx, c, "Listening", address)
}

// Poll returns the news.
func (c *Client) Poll(ctx context.Context, patience time.Duration) ([]record.Entry, error) {
	return call[[]record.Entry](ctx, c, "Poll", patience)
}

// Start launches a daemon.
func (c *Client) Start(ctx context.Context, daemon Daemon) error { return do(ctx, c, "Start", daemon) }

// Stop ends a daemon.
func (c *Client) Stop(ctx context.Context, request Stopping) (record.Stop, error) {
	return call[record.Stop](ctx, c, "Stop", request)
}

// Log returns a node's log.
func (c *Client) Log(ctx context.Context, node string) (string, error) {
	return call[string](ctx, c, "Log", node)
}

// Stacks says where a daemon waits.
func (c *Client) Stacks(ctx context.Context, node string) (string, error) {
	return call[string](ctx, c, "Stacks", node)
}

// Run runs a tool.
func (c *Client) Run(ctx context.Context, command Command) (Output, error) {
	return call[Output](ctx, c, "Run", command)
}

// Post makes an HTTP request.
func (c *Client) Post(ctx context.Context, request Request) (Output, error) {
	return call[Output](ctx, c, "Post", request)
}

// Ask sends a message to a master.
func (c *Client) Ask(ctx context.Context, question Question) (Output, error) {
	return call[Output](ctx, c, "Ask", question)
}

// Confirm says that a daemon has come up.
func (c *Client) Confirm(ctx context.Context, node string) error { return do(ctx, c, "Confirm", node) }

// Read returns a file.
func (c *Client) Read(ctx context.Context, path string) (Output, error) {
	return call[Output](ctx, c, "Read", path)
}

// Count counts the paths that match a glob.
func (c *Client) Count(ctx context.Context, glob string) (int, error) {
	return call[int](ctx, c, "Count", glob)
}

// SamplePart samples some of a daemon's processes.
func (c *Client) SamplePart(ctx context.Context, part Part) (record.Sample, error) {
	return call[record.Sample](ctx, c, "SamplePart", part)
}

// SampleActivity samples activity.
func (c *Client) SampleActivity(ctx context.Context) ([]record.Sample, error) {
	return call[[]record.Sample](ctx, c, "SampleActivity", false)
}

// Settle samples settled descriptors.
func (c *Client) Settle(ctx context.Context) ([]record.Sample, error) {
	return call[[]record.Sample](ctx, c, "Settle", false)
}

// Watch tries to connect to the event bus.
func (c *Client) Watch(ctx context.Context, bus Bus) (bool, error) {
	return call[bool](ctx, c, "Watch", bus)
}

// Stall connects listeners that never read.
func (c *Client) Stall(ctx context.Context, request Interference) error {
	return do(ctx, c, "Stall", request)
}

// Tap starts counting connections to the pull socket.
func (c *Client) Tap(ctx context.Context, request Interference) error {
	return do(ctx, c, "Tap", request)
}

// Undo ends an interference.
func (c *Client) Undo(ctx context.Context, id string) (int, error) {
	return call[int](ctx, c, "Undo", id)
}

// StartFleet starts virtual minions.
func (c *Client) StartFleet(ctx context.Context, shard Shard) error {
	return do(ctx, c, "StartFleet", shard)
}

// Flood sends returns.
func (c *Client) Flood(ctx context.Context, flood fleet.Flood) error {
	return do(ctx, c, "Flood", flood)
}

// StopFlood ends a flood.
func (c *Client) StopFlood(ctx context.Context) error { return do(ctx, c, "StopFlood", false) }

// WindDown prepares a fleet for its master's end.
func (c *Client) WindDown(ctx context.Context) error { return do(ctx, c, "WindDown", false) }

// Expect announces a daemon's end.
func (c *Client) Expect(ctx context.Context, node string) error { return do(ctx, c, "Expect", node) }

// Kill kills a daemon.
func (c *Client) Kill(ctx context.Context, node string) error { return do(ctx, c, "Kill", node) }

// Signal signals some of a daemon's processes.
func (c *Client) Signal(ctx context.Context, request Signalling) (int, error) {
	return call[int](ctx, c, "Signal", request)
}

// Pause stops a daemon's processes.
func (c *Client) Pause(ctx context.Context, request Restraint) error {
	return do(ctx, c, "Pause", request)
}

// Limit lowers a daemon's limits.
func (c *Client) Limit(ctx context.Context, request Restraint) error {
	return do(ctx, c, "Limit", request)
}

// Search counts lines of a log.
func (c *Client) Search(ctx context.Context, search Search) (record.LogMatches, error) {
	return call[record.LogMatches](ctx, c, "Search", search)
}

// Weigh measures a folder.
func (c *Client) Weigh(ctx context.Context, dir string) (record.Cache, error) {
	return call[record.Cache](ctx, c, "Weigh", dir)
}

// Attend says which events matter.
func (c *Client) Attend(ctx context.Context, interest Interest) error {
	return do(ctx, c, "Attend", interest)
}

// Mark fires an event.
func (c *Client) Mark(ctx context.Context, marker Marker) error { return do(ctx, c, "Mark", marker) }

// OpenLink starts a proxy.
func (c *Client) OpenLink(ctx context.Context, link Link) (string, error) {
	return call[string](ctx, c, "OpenLink", link)
}

// BreakLink puts a fault on a proxy.
func (c *Client) BreakLink(ctx context.Context, fault LinkFault) error {
	return do(ctx, c, "BreakLink", fault)
}

// NameHosts sets the host's names for others.
func (c *Client) NameHosts(ctx context.Context, names HostNames) error {
	return do(ctx, c, "NameHosts", names)
}

// OpenDoor lets the user run commands on the host.
func (c *Client) OpenDoor(ctx context.Context, env []string) error {
	return do(ctx, c, "OpenDoor", env)
}

// Goroutines counts a daemon's goroutines.
func (c *Client) Goroutines(ctx context.Context, node string) (int, error) {
	return call[int](ctx, c, "Goroutines", node)
}
