package patch_test

import (
	"encoding/base64"
	"maps"
	"strings"
	"testing"

	"ledger-mcp/kernel/fault"
	"ledger-mcp/kernel/patch"
)

const (
	fromGit  = "From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\n"
	subject  = "From: A <a@example.com>\nSubject: [PATCH] x\n"
	quoted   = "Content-Transfer-Encoding: Quoted-Printable\n\n"
	change   = gitF + headF + "@@ -1 +1 @@\n-a\n+b = \"é\" \n"
	escaped  = gitF + headF + "@@ -1 +1 @@\n-a\n+b =3D \"=C3=\n=A9\"=20\n"
	compared = gitF + headF + "@@ -1 +1 @@\n-earlier\n+later\n"
)

func multipart(kind string, parts ...string) string {
	return "Content-Type: multipart/" + kind + "; boundary=\"--" + kind + "\"\n\n----" + kind + "\n" + strings.Join(parts, "\n----"+kind+"\n") + "\n----" + kind + "--\n"
}

func inBase64(text string) string {
	return "Content-Transfer-Encoding: base64\n\n" + base64.StdEncoding.EncodeToString([]byte(text)) + "\n"
}

var mails = map[string]string{
	"quoted-printable":   subject + quoted + "caf=E9\n---\n" + escaped + "--=20\n2.39.5\n",
	"saved loosely":      "\n" + subject + "Content-Transfer-Encoding: quoted-printable (QP)\n\n" + escaped,
	"in transit":         strings.ReplaceAll(subject+quoted+escaped, "\n", "\r\n"),
	"base64":             fromGit + subject + inBase64(strings.ReplaceAll(change, "\n", "\r\n")),
	"attached":           fromGit + subject + multipart("mixed", "Content-Type: text/plain; format=flowed\n\n- a point\n", "Content-Type: text/x-patch\n\n"+change, "Content-Type: image/png\n"+inBase64("\xff\n-\n")),
	"with an HTML copy":  subject + multipart("alternative", quoted+escaped, "Content-Type: text/html\n\n<pre>\n"+change),
	"forwarded":          subject + multipart("mixed", "Content-Type: message/rfc822\n\n"+subject+quoted+escaped),
	"a cover letter":     fromGit + "Subject: [PATCH v2 00/10] x\n\n" + compared + footer + fromGit + subject + "\n" + change + footer,
	"an unnumbered one":  fromGit + subject + "\nInterdiff against v1:\n" + compared + footer + fromGit + subject + "\n" + change + footer,
	"a range-diff below": fromGit + subject + "\n" + change + "\nRange-diff:\n-:  ------- > 1:  51f042b x\n" + footer,
	"a mailbox": "From a@example.com Sat Jan  2 17:10:00 2027\n" + subject + "\n" + headF + "@@ -1 +1 @@\n-a\n+c\n\n" +
		"From a@example.com Sat Jan  2 17:11:00 2027\n" + subject + "\n- a point\n" + strings.Replace(change, "-a", "-c", 1),
}

func TestMailIsTakenApart(t *testing.T) {
	for name, mail := range mails {
		m, err := patch.Fix(mail)
		if err != nil || !strings.Contains(strings.Join(m.Notes, ""), "mail") || !strings.Contains(m.Diff, "Subject: [PATCH] x\n") {
			t.Fatalf("%s: Fix = %q, %v", name, m, err)
		}
		if got, err := apply(t, m.Diff, files{"f": "a\n"}); !maps.Equal(got, files{"f": "b = \"é\" \n"}) {
			t.Errorf("%s: %q gives %q, %v", name, m.Diff, got, err)
		}
	}
}

func TestMailThatCannotBeTrustedIsRefused(t *testing.T) {
	for name, mail := range map[string]string{
		"cut off":             strings.TrimSuffix(subject+multipart("mixed", "\n"+change), "----mixed--\n"),
		"bad base64":          subject + "Content-Transfer-Encoding: base64\n\n%%%\n",
		"quoted in a message": "Apply this:\n\n" + subject + quoted + headF + "@@ -1 +1 @@\n-a\n+b =3D 1\n",
		"rewrapped":           subject + "Content-Type: text/plain; format=flowed\n\n" + change,
		"Latin-1":             subject + quoted + headF + "@@ -1 +1 @@\n-a\n+=E9\n",
	} {
		if m, err := patch.Fix(mail); !fault.Is(err, patch.Malformed) {
			t.Errorf("%s: Fix = %q, %v", name, m, err)
		}
	}
}

func TestMailThatWasSealedWithItsEscapesDoesNotLand(t *testing.T) {
	if got, err := apply(t, subject+quoted+headF+"@@ -1 +1 @@\n-a\n+b =3D 1\n", files{"f": "a\n"}); !fault.Is(err, patch.Unsupported) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRepliesAreLeftOutOfAMailbox(t *testing.T) {
	const fromList, first, other = "From b@example.com Sat Jan  2 17:11:00 2027\n", fromGit + subject + "\n" + change + footer, "\n\n" + headG + oneLine
	for mail, want := range map[string]string{
		first + fromList + "Subject: Re: x" + other:                          "f",
		first + fromList + "Subject: [list] =?utf-8?q?AW:_[PATCH]?=" + other: "f",
		first + fromGit + "Subject: Re: [PATCH] x" + other:                   "f",
		first + fromGit + "Subject: re: fix a pattern" + other:               "f g",
		first + fromList + "Subject: [PATCH 2/2] re: fix a pattern" + other:  "f g",
		fromList + "Subject: Re: [PATCH] x" + other:                          "g",
	} {
		m, err := patch.Fix(mail)
		if err != nil || strings.Join(m.Files, " ") != want || strings.Contains(strings.Join(m.Notes, ""), "replies (1)") != (want == "f") {
			t.Errorf("%q gives %q, %v", mail, m, err)
		}
	}
}
