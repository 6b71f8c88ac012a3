package salttest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// The ports lie below the ephemeral range, so no connection can take one while its daemon starts or restarts,
// and below those that saltsim's sites use.
const (
	firstPort = 10000
	portCount = 10000
)

// claims holds an abstract socket for each port that was handed out, which keeps the suites that run at once apart.
var claims sync.Map

// FreePorts returns loopback ports that were free a moment ago, and that no running suite has been given.
func FreePorts(count int) []int {
	var ports []int
	for tries := 0; len(ports) < count; tries++ {
		if tries > portCount {
			panic("no free port on loopback")
		}
		port := firstPort + rand.IntN(portCount)
		claim, err := net.ListenPacket("unixgram", fmt.Sprint("@salttest-port-", port))
		if err != nil {
			continue
		}
		claims.Store(port, claim)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			ports = append(ports, port)
		}
	}
	return ports
}
