// Package defects rebuilds the mechanisms of known Salt bugs, each by replacing one part of saltgo.
// saltsim links them to show that its scenarios catch those bugs; saltgo itself contains none.
//
// It is exported for this module's harness only, and may change in any release.
package defects

import "github.com/saltsim/saltsim/implementation/x/saltgo"

// A Defect is one bug that can be put into saltgo.
type Defect struct {
	// Name is what --defect takes.
	Name string
	// Summary says in one line what goes wrong.
	Summary string
	// Analogue is set when Go can only imitate the mechanism that Salt had.
	Analogue bool
	// Parts returns the replacement to hand to saltgo.Main.
	Parts func() saltgo.Parts
}

// All returns every defect.
func All() []Defect {
	return []Defect{
		runnerCallsClient(),
		peerPublish(),
		peerPublishCacheRecheck(),
		nestedPublishDeadlock(),
		nestedPublishStalledListener(),
		nestedPublishFDLeak(),
		nestedPublishConnectStorm(),
		apiFDLeak(),
		beaconScheduleHang(),
		stalledEventListener(),
	}
}

// Lookup returns the defect with this name.
func Lookup(name string) (Defect, bool) {
	for _, defect := range All() {
		if defect.Name == name {
			return defect, true
		}
	}
	return Defect{}, false
}
