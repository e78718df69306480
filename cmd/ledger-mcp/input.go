package main

import (
	"context"
	"io"
	"os"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"ledger-mcp/kernel"
	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/paste"
)

// readInput returns the bytes of a file, or for "-" of standard input.
func (a *app) readInput(ctx context.Context, name string) ([]byte, error) {
	in := a.in
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, fault.New(fault.NotFound, "%v", err).WithHint("Name a file that can be read, or - for standard input.")
		}
		defer file.Close()
		in = file
	}
	defer a.progress.Pause()() // The person may be typing, here or into a program that feeds us.
	data, err := interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(in, paste.MaxBytes+1)) })
	if len(data) > paste.MaxBytes {
		return nil, fault.New(fault.TooLarge, "the input is over %d MiB", paste.MaxBytes>>20).WithHint("Send less at a time.")
	}
	return data, err
}

// interruptible lets Ctrl-C end a command that is blocked in a read.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := read()
		done <- outcome{value, err}
	}()
	select {
	case o := <-done:
		return o.value, o.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// readJSONFile takes the positional file out of args, and returns the JSON in
// it. Unlike a tool's, a command's file may lie anywhere.
func (a *app) readJSONFile(cmd *cobra.Command, args arguments) (jsontext.Value, error) {
	delete(args, "file")
	data, err := a.readInput(cmd.Context(), cmd.Flags().Arg(0))
	if err != nil {
		return nil, err
	}
	return paste.JSON(data)
}

// namesID reports whether a command's ID|FILE word is an id. The start of one is, unless a file has that name.
func namesID(word string) bool {
	if _, ok := kernel.IDPrefix(word); !ok {
		return false
	}
	_, err := os.Lstat(word)
	return err != nil || kernel.IsID(word)
}
