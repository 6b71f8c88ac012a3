package release

import "fmt"

// masterClusters is the first release with cluster_id.
var masterClusters = Release{3007, 0, 0}

// CheckCluster refuses a release that would take a cluster's options and run as a lone master.
func (r Release) CheckCluster() error {
	if r.lacks(masterClusters) {
		return fmt.Errorf("Salt %s has no master clusters", r)
	}
	return nil
}
