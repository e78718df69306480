package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"os/signal"

	"golang.org/x/term"
)

// paged prints what write does, through the person's pager if that is taller than their terminal.
func (p *printer) paged(write func()) {
	if p.screen == nil {
		write()
		return
	}
	var text bytes.Buffer
	direct := p.out
	p.out = bufio.NewWriter(&text)
	write()
	_ = p.flush() // a buffer takes it all
	p.out = direct
	defer p.app.progress.Pause()()
	_, height := p.size()
	fits := height == 0 || bytes.Count(text.Bytes(), []byte("\n")) < height
	if fits || p.flush() != nil || !runPager(p.screen, text.Bytes()) {
		_, _ = p.out.Write(text.Bytes()) // the next flush reports a failure
	}
}

// size returns that of the person's terminal, or zeros if there is none or it does not say.
func (p *printer) size() (columns, rows int) {
	if p.screen != nil {
		columns, rows, _ = term.GetSize(int(p.screen.Fd()))
	}
	return columns, rows
}

// paging returns show, made to go through the pager.
func paging[R any](show func(*printer, *R)) func(*printer, *R) {
	return func(p *printer, result *R) { p.paged(func() { show(p, result) }) }
}

// runPager runs PAGER or less as git does, and reports whether there was one to run.
func runPager(screen *os.File, text []byte) bool {
	const cannotRun, notFound = 126, 127 // the shell's exit codes
	command, isSet := os.LookupEnv("PAGER")
	if isSet && command == "" {
		return false
	}
	pager := exec.Command("sh", "-c", cmp.Or(command, "less"))
	pager.Stdin, pager.Stdout = bytes.NewReader(text), screen
	pager.Env = append([]string{"LESS=FRX", "LESSCHARSET=utf-8"}, os.Environ()...) // the person's own settings win
	// Ctrl-C is the pager's. If it ended us, the shell and the pager would both read the keyboard.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	err := pager.Run()
	exit, ran := errors.AsType[*exec.ExitError](err)
	return err == nil || ran && exit.ExitCode() != cannotRun && exit.ExitCode() != notFound
}
