"""The child process in which saltgo runs Python extensions. It needs only the standard library."""
