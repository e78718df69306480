// Package deja asks the deja program, which indexes coding agents' past
// sessions, what it remembers. It only runs the program: it never reads the
// index and never installs anything.
//
// Nothing here fails. Whatever goes wrong is the status of the answer.
package deja

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ledger-mcp/internal/capped"
)

const (
	deadline      = 5 * time.Second
	maxOutput     = 1 << 20
	schemaVersion = "2"
	// needs ends the reason for an answer that an older deja may have given.
	needs = "; it must be version 0.21.1 or later"
	// Of the sessions that last is asked for, some may be other projects'.
	lastAsked, lastShown = "100", 10
)

// A Status says how a run of deja went.
type Status string

// The statuses.
const (
	OK            Status = "ok"
	Absent        Status = "absent"
	Timeout       Status = "timeout"
	Failed        Status = "failed"
	TooLarge      Status = "too-large"
	UnknownSchema Status = "unknown-schema"
)

// An Answer is what deja said.
type Answer struct {
	Status Status
	// Reason says, in our words, why Status is not OK.
	Reason string
	// Text is deja's own, and untrusted: history if Status is OK, else any error message.
	Text string
}

// Ask runs `deja what subject --json` in dir. The subject is an error for fix,
// a relative path for blame, and otherwise empty.
func Ask(ctx context.Context, dir, what, subject string) Answer {
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	if what != "handoff" {
		return run(ctx, dir, what, subject)
	}
	// Left to choose, deja hands off the latest session of any project whose name contains this one's.
	last := run(ctx, dir, "last", "")
	if last.Status != OK {
		return last
	}
	var own struct {
		Sessions []struct {
			ID string `json:"id"`
		} `json:"sessions"`
	}
	_ = json.Unmarshal([]byte(last.Text), &own) // what has another shape names no session
	if len(own.Sessions) == 0 || own.Sessions[0].ID == "" || own.Sessions[0].ID[0] == '-' {
		return Answer{Status: OK}
	}
	return run(ctx, dir, what, own.Sessions[0].ID)
}

func run(ctx context.Context, dir, what, subject string) Answer {
	program, err := exec.LookPath("deja")
	if err != nil {
		return Answer{Status: Absent, Reason: "deja is not on the PATH"}
	}
	// Windows runs a batch file, such as npm's launcher, through a shell.
	hasText := what == "fix" || what == "blame" || strings.ContainsAny(filepath.Base(dir)+subject, `&|<>^%!"()`)
	if lower := strings.ToLower(program); hasText && (strings.HasSuffix(lower, ".cmd") || strings.HasSuffix(lower, ".bat")) {
		return Answer{Status: Absent, Reason: "the deja on the PATH is a batch file, which cannot be given text safely"}
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	stdout, stderr := &capped.Buffer{Limit: maxOutput, Full: stop}, &capped.Buffer{Limit: maxOutput}
	cmd := exec.CommandContext(running, program, arguments(dir, what, subject)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, stdout, stderr, 200*time.Millisecond
	err = cmd.Run()
	switch {
	case stdout.Over:
		return Answer{Status: TooLarge, Reason: fmt.Sprintf("deja printed more than %d MiB", maxOutput>>20)}
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // it may leave a worker behind to refresh its index
		return read(dir, what, stdout.Data)
	case ctx.Err() != nil:
		return Answer{Status: Timeout, Reason: fmt.Sprintf("deja did not answer within %v", deadline)}
	}
	return Answer{Failed, fmt.Sprintf("deja failed (%v)", err) + needs, string(bytes.TrimSpace(stderr.Data))}
}

// arguments keeps a subject from being read as a flag. deja's commands do not
// all stop at "--", so the subject is spelled without a leading dash instead.
func arguments(dir, what, subject string) []string {
	switch {
	case what == "handoff":
		return []string{what, subject}
	case what == "last":
		return []string{what, "--json", "--project", filepath.Base(dir), lastAsked}
	case subject == "":
		return []string{what, "--json"}
	case what == "blame":
		if subject[0] == '-' {
			subject = "./" + subject
		}
		return []string{what, subject, "--json", "--project", filepath.Base(dir)}
	case subject[0] == '-':
		subject = " " + subject
	}
	return []string{what, strings.ReplaceAll(subject, "\x00", " "), "--json"}
}

func read(dir, what string, output []byte) Answer {
	if output = bytes.TrimSpace(output); what == "handoff" {
		return Answer{Status: OK, Text: string(output)}
	}
	// Formatting undoes escapes, so that nothing hides in them from the frame or the scanner.
	compact, err := jsontext.AppendFormat(nil, output, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return Answer{Status: Failed, Reason: "deja did not print JSON"}
	}
	if what == "blame" && compact[0] == '[' {
		return Answer{Status: OK, Text: string(ownRows(dir, compact, math.MaxInt))}
	}
	var envelope map[string]jsontext.Value
	if json.Unmarshal(compact, &envelope) != nil || string(envelope["schema_version"]) != schemaVersion {
		return Answer{Status: UnknownSchema, Reason: "deja's answer does not have schema_version " + schemaVersion + needs}
	}
	if what == "wip" && envelope["hits"] != nil { // one that lacks the command searches every project for the word
		return Answer{Status: UnknownSchema, Reason: "deja does not know wip" + needs}
	}
	if sessions := envelope["sessions"]; what == "last" && sessions != nil {
		envelope["sessions"] = ownRows(dir, sessions, lastShown)
		compact, _ = json.Marshal(envelope, json.Deterministic(true)) // it was JSON a moment ago
	}
	var lines []string
	if json.Unmarshal(envelope["lines"], &lines) == nil && len(lines) > 0 {
		return Answer{Status: OK, Text: strings.Join(lines, "\n")}
	}
	return Answer{Status: OK, Text: string(compact)}
}

// ownRows returns up to limit of the rows of a list, without those of other projects than
// the one in dir. deja's --project matches any part of a name, so "app" also finds "app-two".
func ownRows(dir string, list jsontext.Value, limit int) jsontext.Value {
	// deja names a project after its folder, for some clients with the folder above.
	names := []string{"", filepath.Base(dir), filepath.Base(filepath.Dir(dir)) + "/" + filepath.Base(dir)}
	var rows []jsontext.Value
	_ = json.Unmarshal(list, &rows) // what is no list has no rows
	rows = slices.DeleteFunc(rows, func(row jsontext.Value) bool {
		var about struct {
			Project string `json:"project"`
			Session struct {
				Project string `json:"project"`
			} `json:"session"`
		}
		return json.Unmarshal(row, &about) != nil || !slices.Contains(names, strings.TrimPrefix(about.Project+about.Session.Project, "imported:"))
	})
	kept, _ := json.Marshal(rows[:min(len(rows), limit)])
	return kept
}
