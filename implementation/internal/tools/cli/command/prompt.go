package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Ask prints a question and reads a line. Input that ends first is an error, never a default answer.
func (inv *Invocation) Ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(inv.Stdout, question)
	return interruptibly(ctx, inv.readLine)
}

// AskSecret is Ask without echo, on standard error.
func (inv *Invocation) AskSecret(ctx context.Context, question string) (string, error) {
	fmt.Fprint(inv.Stderr, question)
	defer fmt.Fprintln(inv.Stderr)
	if !IsTerminal(inv.Stdin) {
		return interruptibly(ctx, inv.readLine)
	}
	terminal := int(inv.Stdin.(*os.File).Fd())
	if echoing, err := term.GetState(terminal); err == nil {
		defer func() { _ = term.Restore(terminal, echoing) }() // an interrupted read leaves echo off
	}
	return interruptibly(ctx, func() (string, error) {
		secret, err := term.ReadPassword(terminal)
		return string(secret), err
	})
}

// ReadArguments handles --args-stdin: each line of standard input is one more word of the command line.
func (inv *Invocation) ReadArguments(ctx context.Context) error {
	var words []string
	for {
		word, err := interruptibly(ctx, inv.readLine)
		if errors.Is(err, errNoInput) {
			return inv.ParseMore(words)
		} else if err != nil {
			return err
		}
		words = append(words, word)
	}
}

var errNoInput = errors.New("standard input ended before an answer")

func (inv *Invocation) readLine() (string, error) {
	if inv.input == nil {
		inv.input = bufio.NewReader(inv.Stdin)
	}
	line, err := inv.input.ReadString('\n')
	if errors.Is(err, io.EOF) {
		err = nil
		if line == "" {
			err = errNoInput
		}
	}
	return strings.TrimRight(line, "\r\n"), err
}

// interruptibly abandons a read, which cannot be cancelled, when ctx ends; the tool is about to exit then.
func interruptibly(ctx context.Context, read func() (string, error)) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", Failf(StatusFailed, "\nExiting on CTRL-c")
	}
}
