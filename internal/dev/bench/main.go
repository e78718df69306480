// Bench times ledger-mcp as real processes, beside its peers, and prints a Markdown table.
//
//	go run ./internal/dev/bench [-run PATTERN] [-quick] [-cw COMMAND] ...
//
// It builds the program as a release is built. The two sides of a row take
// turns, so both meet the same noise: trust the ratios of one run, not its
// times. A figure is a median after a warm-up, unless its row says otherwise.
// Every timed result is checked, and a row whose check fails has no figure.
//
// A peer is named by a command that already runs: words with spaces between
// them, and absolute paths. It is used as a black box, in a scratch home.
// Without it, a row that is judged against that peer has no verdict.
//
// The exit code is 1 if a row failed to run. A missed goal is only reported.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"ledger-mcp/internal/dev/rig"
)

// A family declares rows. It makes what they share only when one of them is run.
type family struct {
	name string
	rows func(*scene)
}

var families = []family{
	{"start", startRows},
	{"ledger", ledgerRows},
	{"review", reviewRows},
	{"index", indexRows},
	{"check", checkRows},
	{"commit", commitRows},
	{"large", largeRows},
	{"ask", askRows},
	{"handoff", handoffRows},
	{"team", teamRows},
	{"packet", packetRows},
	{"skill", skillRows},
	{"hub", hubRows},
	{"flat", flatRows},
	{"mcp", mcpRows},
	{"cli", cliRows},
	{"web", webRows},
	{"audit", auditRows},
}

type options struct {
	pattern                *regexp.Regexp
	seed                   uint64
	quick, list, postgres  bool
	binary, keep           string
	cw, cwMCP, talk, relay []string
	gittuf, appraise       []string
}

func main() {
	o := options{pattern: regexp.MustCompile("")}
	flag.TextVar(o.pattern, "run", o.pattern, "run only the rows whose name matches this `PATTERN`")
	flag.BoolVar(&o.list, "list", false, "print the names of the rows")
	flag.BoolVar(&o.quick, "quick", false, "use tiny sizes, which show only that the rows work")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of all inputs")
	flag.StringVar(&o.binary, "binary", "", "time this `FILE`, an absolute path, and build nothing")
	flag.StringVar(&o.keep, "keep", "", "keep filled journals in this `DIR`, and reuse those of the same day and seed")
	flag.BoolVar(&o.postgres, "postgres", false, "also run the hub on a scratch server of the installed PostgreSQL")
	peer := func(command *[]string, name, what string) {
		flag.Func(name, "the `COMMAND` of "+what, func(text string) error { *command = strings.Fields(text); return nil })
	}
	peer(&o.cw, "cw", "Cool Workflow's command line")
	peer(&o.cwMCP, "cw-mcp", "Cool Workflow's MCP server")
	peer(&o.talk, "talk", "let-them-talk's MCP server")
	peer(&o.relay, "relay", "handoff-relay's command line")
	peer(&o.gittuf, "gittuf", "gittuf's command line")
	peer(&o.appraise, "appraise", "git-appraise's command line")
	flag.Parse()
	if o.postgres {
		_ = os.Setenv("CI", "true") // The rig starts PostgreSQL only in a long run.
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) error {
	began := time.Now()
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if o.keep == "" {
		o.keep = scratch
	}
	if o.keep, err = filepath.Abs(o.keep); err != nil {
		return err
	}
	if o.binary == "" && !o.list {
		if o.binary, err = build(ctx, scratch); err != nil {
			return err
		}
	}
	if !o.list {
		fmt.Fprint(out, "| Work | Ours | Peer | Ratio | Goal | Verdict |\n|---|---|---|---|---|---|\n")
	}
	var failures []error
	for _, f := range families {
		s := &scene{options: o, ctx: ctx, family: f.name, out: out, scratch: scratch}
		f.rows(s)
		s.unwind(0)
		failures = append(failures, s.failures...)
	}
	if !o.list {
		fmt.Fprintf(out, "\n%s. Seed %d, %s, in %s.\n", hardware(), o.seed, began.Format(time.DateOnly), time.Since(began).Round(time.Second))
	}
	return errors.Join(append(failures, ctx.Err())...)
}

// build makes the program in dir, with the settings of a release.
func build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "ledger-mcp")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, "./cmd/ledger-mcp")
	cmd.Dir, cmd.Env, cmd.Stderr = rig.Module(), append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return binary, cmd.Run()
}

func hardware() string {
	text := fmt.Sprintf("%s/%s, %s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.Version(), runtime.NumCPU())
	if model, found := procField("cpuinfo", "model name"); found {
		text += " of " + model
	}
	if size, found := procSize("meminfo", "MemTotal"); found {
		text += fmt.Sprintf(", %.0f GiB", size/(1<<30))
	}
	return text
}
