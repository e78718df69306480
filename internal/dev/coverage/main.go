// Coverage prints the statement coverage of each package that ships.
//
//	go run ./internal/dev/coverage OWN PROGRAM
//
// OWN is the profile of `go test -coverprofile ./...`, in which each package
// is counted only while its own tests run. PROGRAM is the profile of the binary
// that the black-box tests ran, from `go tool covdata textfmt`.
//
// The exit code is 1 if a kernel package's own tests cover less than 80% of it.
package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"text/tabwriter"
)

const kernelMinimum = 80 // percent

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: coverage OWN PROGRAM")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ownFile, programFile string, out io.Writer) error {
	own, err := readProfile(ownFile)
	if err != nil {
		return err
	}
	program, err := readProfile(programFile)
	if err != nil {
		return err
	}
	packages := countByPackage(own, program)
	var total count
	var failures []error
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "package\tstatements\town tests\twith the binary")
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		c := packages[name]
		c.print(table, name)
		total = total.plus(c)
		if within(name, "kernel") && 100*c.own < kernelMinimum*c.statements {
			failures = append(failures, fmt.Errorf("%s: its own tests cover %d of %d statements, under %d%%", name, c.own, c.statements, kernelMinimum))
		}
	}
	total.print(table, "total")
	return errors.Join(append(failures, table.Flush())...)
}

// A block is a run of statements, named by its file and its place there.
type block struct {
	file, place string
	statements  int
}

// readProfile returns whether each block of a coverage profile ran.
func readProfile(file string) (map[block]bool, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	ran := map[block]bool{}
	for line := range strings.Lines(string(text)) {
		name, rest, _ := strings.Cut(line, ":")
		if name == "mode" {
			continue
		}
		b, times := block{file: name}, 0
		if _, err := fmt.Sscan(rest, &b.place, &b.statements, &times); err != nil {
			return nil, fmt.Errorf("%s: bad line %q: %w", file, line, err)
		}
		ran[b] = ran[b] || times > 0
	}
	if len(ran) == 0 {
		return nil, fmt.Errorf("%s: no coverage was recorded", file)
	}
	return ran, nil
}

// count is a number of statements, and how many of them ran: in their package's own tests, and there or in the binary.
type count struct{ statements, own, merged int }

func (c count) plus(d count) count {
	return count{c.statements + d.statements, c.own + d.own, c.merged + d.merged}
}

func (c count) print(table io.Writer, name string) {
	percent := func(n int) float64 { return 100 * float64(n) / float64(c.statements) }
	fmt.Fprintf(table, "%s\t%d\t%.1f%%\t%.1f%%\n", name, c.statements, percent(c.own), percent(c.merged))
}

// countByPackage leaves out packages with no statements, and those that only serve development.
func countByPackage(own, program map[block]bool) map[string]count {
	blocks := maps.Clone(own)
	maps.Copy(blocks, program)
	packages := map[string]count{}
	for b := range blocks {
		name := strings.TrimPrefix(path.Dir(b.file), "ledger-mcp/")
		if b.statements == 0 || within(name, "internal/dev") || name == "kernel/state/statetest" {
			continue
		}
		c := count{statements: b.statements}
		if own[b] {
			c.own = b.statements
		}
		if own[b] || program[b] {
			c.merged = b.statements
		}
		packages[name] = packages[name].plus(c)
	}
	return packages
}

func within(name, dir string) bool { return strings.HasPrefix(name+"/", dir+"/") }
