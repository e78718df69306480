package patch

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"net/textproto"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"ledger-mcp/kernel/fault"
)

// maxNesting is how deep the parts of a mail may lie inside each other.
const maxNesting = 8

// separator starts each message of a series, as "git format-patch" writes it.
const separator = "From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001\n"

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	mailboxLine  = lazyRegexp(`^From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d.*\n$`)
	coverLetter  = lazyRegexp(`^(\[[^]]*] *)*\[[^]]*\b0+/\d+]`)
	replyToPatch = lazyRegexp(`(?i)^(\[[^]]*] *)?((re|aw|sv): *)+\[`)
	comparison   = lazyRegexp(`^(Interdiff|Range-diff)( against .*)?:\n$`)
	quotedHeader = lazyRegexp(`(?im)^Content-Transfer-Encoding:\s*quoted-printable`)
	quotedEscape = lazyRegexp(`=([0-9A-F]{2}|\r?\n)`)
)

// unwrap returns the text of a mail or a mailbox as plain patches: decoded, with attachments
// in line, and without replies or the diffs that only compare two versions of a series. A mail
// that needs none of that, and any other text, comes back as it is.
func (r *mailReader) unwrap(text string) (string, error) {
	r.changed = false
	plain, err := r.mailbox(strings.TrimLeft(text, "\n"), 0)
	if err == nil && slices.ContainsFunc(splitMailbox(plain), isStillEncoded) {
		err = errors.New("its diff is quoted-printable, but its header is damaged or does not come first")
	}
	switch {
	case err != nil:
		return "", fault.New(Malformed, "the mail cannot be read: %.200v", err).
			WithHint("Apply it with `git am`, and propose the result with git_diff.")
	case r.changed:
		return plain, nil
	}
	return text, nil
}

// isStillEncoded reports whether a diff has the escapes that a header line above it announces.
func isStillEncoded(message string) bool {
	start := startOfDiff(message)
	return start > 0 && quotedHeader().MatchString(message[:start]) && quotedEscape().MatchString(message[start:])
}

// mailReader takes mail apart.
type mailReader struct {
	changed bool // the mail would be misread as it is
	replies int  // how many were left out
}

func (r *mailReader) mailbox(text string, depth int) (string, error) {
	if startOfDiff(text) == 0 || !strings.HasPrefix(text, "From ") && readMessage(text) == nil {
		return text, nil
	}
	var out strings.Builder
	messages := splitMailbox(text)
	for i, raw := range messages {
		first := cursor{text: raw}
		if mailboxLine().MatchString(first.raw()) {
			r.changed = r.changed || i > 0 && !first.atMessage()
			raw = raw[len(first.raw()):]
		}
		m := readMessage(raw)
		if m == nil {
			out.WriteString(separator + raw)
			continue
		}
		subject := subjectOf(m)
		if len(messages) > 1 && isReply(subject, first.atMessage()) {
			r.changed, r.replies = true, r.replies+1
			continue
		}
		body, err := r.part(textproto.MIMEHeader(m.Header), m.Body, depth)
		if err != nil {
			return "", err
		}
		out.WriteString(separator)
		for _, key := range []string{"From", "Date", "Subject"} {
			if value := m.Header.Get(key); value != "" {
				out.WriteString(key + ": " + strings.ToValidUTF8(value, "?") + "\n")
			}
		}
		out.WriteString("\n" + r.withoutComparisons(subject, body) + "\n")
	}
	return out.String(), nil
}

func subjectOf(m *mail.Message) string {
	decoded, _ := new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject")) // It is empty in an unknown character set.
	return cmp.Or(decoded, m.Header.Get("Subject"))
}

// isReply reports whether a message answers another, so that a diff in it is
// only a suggestion. The subject of a commit, which git wrote, may start with "re:" too.
func isReply(subject string, fromGit bool) bool {
	return replyToPatch().MatchString(subject) || !fromGit && strings.HasPrefix(strings.ToLower(subject), "re:")
}

func splitMailbox(text string) (messages []string) {
	start, end := 0, 0
	for line := range strings.Lines(text) {
		if end > 0 && strings.HasPrefix(line, "From ") && mailboxLine().MatchString(line) {
			messages, start = append(messages, text[start:end]), end
		}
		end += len(line)
	}
	return append(messages, text[start:])
}

// readMessage returns nil unless text starts with the header of a mail.
func readMessage(text string) *mail.Message {
	head, body, _ := strings.Cut(text, "\n\n")
	if strings.Contains(head, "\r\n\r\n") { // Only the header has CRLF endings.
		head, body, _ = strings.Cut(text, "\r\n\r\n")
	}
	if startOfDiff(head+"\n") < len(head) {
		return nil
	}
	m, err := mail.ReadMessage(strings.NewReader(head + "\n\n"))
	if err != nil || m.Header.Get("Subject")+m.Header.Get("Content-Type")+m.Header.Get("Content-Transfer-Encoding") == "" {
		return nil
	}
	m.Body = strings.NewReader(body)
	return m
}

// part returns the text of a mail's body, or of one part of it.
func (r *mailReader) part(header textproto.MIMEHeader, body io.Reader, depth int) (string, error) {
	if depth > maxNesting {
		return "", errors.New("its parts are nested too deeply")
	}
	kind, params, _ := mime.ParseMediaType(header.Get("Content-Type")) // Without one it is plain text.
	if strings.HasPrefix(kind, "multipart/") {
		r.changed = true
		return r.parts(multipart.NewReader(body, params["boundary"]), kind == "multipart/alternative", depth+1)
	}
	text, err := r.decode(header.Get("Content-Transfer-Encoding"), body)
	if err == nil && depth > 0 { // An attachment may be a mail itself.
		text, err = r.mailbox(text, depth+1)
	}
	start := startOfDiff(text)
	switch {
	case err != nil:
		return "", err
	case depth > 0 && (kind == "text/html" || start == len(text) && kind != "" && kind != "text/plain"):
		return "", nil
	case start < len(text) && strings.EqualFold(params["format"], "flowed"):
		return "", errors.New("its sender's program rewrapped the diff (format=flowed)")
	case !utf8.ValidString(text[start:]):
		return "", errors.New("its diff is not UTF-8")
	}
	return strings.ToValidUTF8(text[:start], "?") + text[start:], nil
}

// parts joins the parts of a mail. Of those that are alternatives it takes the first that has text.
func (r *mailReader) parts(parts *multipart.Reader, alternatives bool, depth int) (string, error) {
	var out strings.Builder
	for !alternatives || out.Len() == 0 {
		part, err := parts.NextRawPart()
		if err == io.EOF { //nolint:errorlint // A mail that is cut off gives an error that wraps io.EOF.
			break
		} else if err != nil {
			return "", err
		}
		text, err := r.part(part.Header, part, depth)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// decode undoes a transfer encoding, and the CRLF endings of a mail in transit.
func (r *mailReader) decode(encoding string, body io.Reader) (string, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return "", err
	}
	raw := withoutCRLF(string(data))
	encoding, _, _ = strings.Cut(encoding, "(") // A comment may follow.
	switch strings.ToLower(strings.Trim(encoding, " ;")) {
	case "quoted-printable":
		data, err = io.ReadAll(quotedprintable.NewReader(strings.NewReader(raw)))
	case "base64":
		data, err = base64.StdEncoding.DecodeString(strings.Join(strings.Fields(raw), ""))
	default:
		return terminated(raw), nil
	}
	r.changed = r.changed || string(data) != raw
	return terminated(withoutCRLF(string(data))), err
}

// withoutComparisons cuts from a message what only compares it with an earlier version: a cover
// letter's diff, or a range-diff below the patch. Git indents any other interdiff.
func (r *mailReader) withoutComparisons(subject, body string) string {
	start, end := startOfDiff(body), len(body)
	if coverLetter().MatchString(subject) {
		end = start
	}
	for c := (cursor{text: body}); c.pos < end; c = c.next() {
		if (c.has("Interdiff") || c.has("Range-diff")) && c.next().pos >= start && comparison().MatchString(c.raw()) {
			end = c.pos
		}
	}
	r.changed = r.changed || end < len(body)
	return body[:end]
}

// startOfDiff returns the offset of the first file header in text, whose last line is whole, or else its length.
func startOfDiff(text string) int {
	c := cursor{text: text}
	for c.raw() != "" && !c.has("diff --git ") && !c.atNames() {
		c = c.next()
	}
	return c.pos
}
