package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ledger-mcp/internal/progress"
	"ledger-mcp/kernel/chain"
	"ledger-mcp/kernel/frame"
)

// A stream is the standard output or error. Writing to it takes the progress line away first.
type stream struct {
	file     *os.File
	progress *progress.Line
}

func (s stream) Write(text []byte) (int, error) {
	defer s.progress.Pause()()
	return s.file.Write(text)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// takesEscapes reports whether a file is a terminal that has colours and can erase a line.
func takesEscapes(file *os.File) bool { return isTerminal(file) && os.Getenv("TERM") != "dumb" }

// startProgress has a person's terminal say what a command is doing, whenever that works for a while without output.
func (a *app) startProgress(cmd *cobra.Command) {
	if !takesEscapes(a.log.file) || !inForeground(a.log.file) || len(a.config.Shells) > 0 {
		return
	}
	ctx, line := progress.Start(cmd.Context(), a.log.file, "Running "+cmd.CommandPath())
	cmd.SetContext(ctx)
	a.progress, a.out.progress, a.log.progress = line, line, line
}

// note writes a line on the standard error, with its control characters made visible.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.log, frame.Line(fmt.Sprintf(format, args...)))
}

// style is an ANSI text attribute.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// printer writes text for a person. Whatever it is given stays text: control
// characters are made visible, and only its own styles reach the terminal.
type printer struct {
	app    *app
	out    *bufio.Writer
	colour bool
	screen *os.File // the terminal on which a pager may run, or nil
}

func (a *app) printer() *printer { return a.printerTo(a.out) }

func (a *app) printerTo(to stream) *printer {
	capable := takesEscapes(to.file)
	p := &printer{app: a, out: bufio.NewWriterSize(to, 64<<10), colour: capable && os.Getenv("NO_COLOR") == ""}
	if capable && a.personReads(to) {
		p.screen = to.file
	}
	return p
}

// personReads reports whether a stream goes to a person's terminal. Some clients give their agent's shell one too.
func (a *app) personReads(s stream) bool {
	return isTerminal(s.file) && isTerminal(a.in) && len(a.config.Shells) == 0
}

// write adds to the current line. Line ends in the text are made visible too.
func (p *printer) write(s style, format string, args ...any) {
	p.styled(s, frame.Line(fmt.Sprintf(format, args...)))
}

// line writes and ends a line.
func (p *printer) line(s style, format string, args ...any) {
	p.write(s, format, args...)
	_ = p.out.WriteByte('\n')
}

// block writes text of many lines behind a bar, so that none of it can pass
// for our own output. Lines that look like a diff's are coloured.
func (p *printer) block(text string) {
	isDiff := strings.Contains(text, "\n@@ ")
	for line := range strings.Lines(frame.Visible(text)) {
		s := plain
		if isDiff {
			s = map[byte]style{'+': green, '-': red, '@': cyan}[line[0]]
		}
		p.styled(dim, "  │ ")
		p.styled(s, strings.TrimRight(line, "\r\n"))
		_ = p.out.WriteByte('\n')
	}
}

func (p *printer) styled(s style, text string) {
	if p.colour && s != plain {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[0m"
	}
	_, _ = p.out.WriteString(text)
}

// jsonEncoder returns an encoder that indents by two, and escapes what a terminal would act on.
func (p *printer) jsonEncoder() *jsontext.Encoder {
	return jsontext.NewEncoder(jsonEscaper{p.out}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
}

// jsonEscaper relies on an encoder writing whole tokens.
type jsonEscaper struct{ io.Writer }

func (e jsonEscaper) Write(tokens []byte) (int, error) {
	_, err := e.Writer.Write(frame.JSON(tokens))
	return len(tokens), err
}

func (p *printer) flush() error { return p.out.Flush() }

// relative says how long ago a time was, or how far ahead it is.
func relative(t chain.Time) string {
	d, format := time.Since(t.Std()), "%d%s ago"
	if d < 0 {
		d, format = -d, "in %d%s"
	}
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d.Round(unit.size) >= 2*unit.size {
			return fmt.Sprintf(format, d.Round(unit.size)/unit.size, unit.name)
		}
	}
	return fmt.Sprintf(format, d/time.Second, "s")
}

// heading starts a section, if it has rows.
func (p *printer) heading(rows int, title string) {
	if rows > 0 {
		p.line(plain, "")
		p.line(bold, "%s", title)
	}
}

// more ends a section that has rows beyond those shown.
func (p *printer) more(rows int) {
	if rows > 0 {
		p.line(dim, "  and %d more", rows)
	}
}

// endOfPage says how to go on, or that there was nothing.
func (p *printer) endOfPage(rows int, next, nothing string) {
	if next != "" {
		p.line(dim, "More with --cursor %s", next)
	} else if rows == 0 {
		p.line(plain, "%s", nothing)
	}
}
