// Package abuse holds the specs of docs/saltgo/limits.md. Each starts a master of its own on loopback, mistreats it, and
// demands that healthy minions are served throughout and that no acknowledged return is lost.
package abuse
