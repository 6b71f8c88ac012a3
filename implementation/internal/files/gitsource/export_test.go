package gitsource

// FirstFetchWait lets a spec shorten the wait.
var FirstFetchWait = &firstFetchWait
