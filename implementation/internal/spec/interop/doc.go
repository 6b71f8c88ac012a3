// Package interop holds the specs that cross between programs: our protocol
// client, minion, API and syndic against our master and Salt's, and Salt's
// against ours. Those labelled real-salt run when SALTSIM_SALT names a directory
// of Salt's executables.
package interop
