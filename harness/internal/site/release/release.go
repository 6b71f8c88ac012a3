// Package release holds all that differs between Salt's releases, and makes each look the same to the rest of the
// harness. It changes what goes into a tool and what is read from it, never the Salt itself, so that scenarios and
// checks need not know what they run on.
package release

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// Release is a version of Salt. The zero Release is one that is not known, for which nothing is adapted.
type Release struct{ Major, Minor, Patch int }

// The first release with each thing that the harness relies on.
var (
	// Tags such as salt/job/JID/ret/ID. Before, a tag has 20 bytes at most.
	namespacedTags = Release{0, 17, 0}
	// salt-call prints a mapping below "local", as it does any other answer.
	wrappedAnswers = Release{0, 17, 0}
	// A minion signs in without a ZeroMQ identity.
	anonymousSignIn = Release{0, 17, 0}
	// keysize is honoured. Before, keys have 4,096 bits and, until 0.15.1, an exponent of 1 that OpenSSL now refuses.
	keySizeOption = Release{2014, 1, 0}
	// A blank line ends every tag. Before, a short one is padded to 20 bytes.
	unpaddedTags = Release{2015, 5, 0}
	// salt-run takes --out, and prints a runner's answer once.
	runnerOutput = Release{2015, 5, 0}
	tcpTransport = Release{2015, 8, 0}
	// TCP carries a bare stream of msgpack. Before, each message has its length in front.
	tcpStream = Release{2016, 3, 0}
	// The event bus is a plain Unix socket. Before, it is ZeroMQ's.
	plainEventSocket = Release{2016, 3, 0}
	// The API's expr_form becomes tgt_type.
	targetTypeField = Release{2017, 7, 0}
	// The sharedsecret eauth backend is there, and takes its secret as the password.
	sharedSecretLogin = Release{2019, 2, 0}
)

// wsTransport is the first release with transport: ws.
var wsTransport = Release{3007, 0, 0}

// rawPeerAnswers is the one release whose publish.publish gives each answer as {ret: ...}.
var rawPeerAnswers = Release{0, 16, 0}

// workerPools is the first release with worker pools, which fail on every sign-in over TCP or WebSocket.
var workerPools = Release{3008, 0, 0}

// printedVersion leaves out whatever does not call itself one of Salt's tools.
var printedVersion = regexp.MustCompile(`(?m)^(?:salt(?:-[a-z]+)? )?v?(0|201\d|3\d{3})\.(\d{1,2})(?:\.(\d{1,2}))?`)

// Parse reads what a tool prints for --version, with or without the tool's name.
func Parse(version string) Release {
	match := printedVersion.FindStringSubmatch(version)
	if match == nil {
		return Release{}
	}
	major, _ := strconv.Atoi(match[1])
	minor, _ := strconv.Atoi(match[2])
	patch, _ := strconv.Atoi(match[3])
	return Release{major, minor, patch}
}

func (r Release) String() string { return fmt.Sprintf("%d.%d.%d", r.Major, r.Minor, r.Patch) }

func (r Release) has(since Release) bool { return r != Release{} && !r.lacks(since) }

func (r Release) lacks(since Release) bool {
	return r != Release{} && cmp.Or(cmp.Compare(r.Major, since.Major), cmp.Compare(r.Minor, since.Minor), cmp.Compare(r.Patch, since.Patch)) < 0
}

// CheckTransport refuses a transport that the release lacks. The oldest would silently use ZeroMQ.
func (r Release) CheckTransport(transport string) error {
	if transport == "tcp" && r.lacks(tcpTransport) || transport == "ws" && r.lacks(wsTransport) {
		return fmt.Errorf("Salt %s has no %s transport; pass --transport zeromq", r, transport)
	}
	return nil
}

// MaxStandIns is the most real minions that take the place of one fleet. Each costs a Python process, and six are
// two for each worker of a small master.
const MaxStandIns = 6

// NeedsStandIns reports whether a master cannot serve virtual minions. With short tags, that of their start event
// would run into its data and break each of the master's own listeners.
func (r Release) NeedsStandIns(transport string) bool {
	return r.lacks(namespacedTags) || transport == "tcp" && r.lacks(tcpStream)
}

// SignInDelay is how much longer than a current one a minion may take to start. An old one signs in twice in a row
// under one ZeroMQ identity, and if the master still holds the first connection, it waits a minute to try again.
func (r Release) SignInDelay() time.Duration {
	if r.lacks(anonymousSignIn) {
		return time.Minute
	}
	return 0
}
