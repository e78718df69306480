package secret

import (
	"slices"
	"strings"
)

// This file holds the rules for a login's password: in a command, in SQL, and in a client's own file.

// passwordFlags returns the flags by which a command takes a password.
func passwordFlags(command string) []string {
	switch {
	case command == "curl":
		return []string{"-u", "--user"}
	case command == "redis-cli":
		return []string{"-a"}
	case command == "sqlcmd":
		return []string{"-P"}
	case isMySQL(command), listed(" sshpass login mongo mongosh mongodump mongorestore mongoimport mongoexport ", command):
		return []string{"-p"}
	}
	return nil
}

func isMySQL(command string) bool {
	return listed(" mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlsh mariadb mariadb-dump mariadb-admin ", command)
}

// commandPasswordAt finds the password among the arguments of the command at i, as in mysql -ppassword or curl -u user:password.
func commandPasswordAt(text string, i int) span {
	nameEnd := skip(text, i, len("mongorestore "), isName)
	command, after := strings.ToLower(text[i:nameEnd]), strings.TrimPrefix(ahead(text, nameEnd, 8), ".exe")
	inList := isMySQL(command) && isQuote(byteAt(after, 0)) && byteAt(after, 1) == ',' // ["mysql", "-ppassword"]
	if !startsWord(text, i) || !isBlank(byteAt(after, 0)) && !inList {
		return span{}
	}
	flags := passwordFlags(command)
	for end := min(len(text), i+512); i < end && flags != nil && !endsCommand(text, i); i++ {
		if text[i] != '-' || !isBlank(text[i-1]) && (!inList || !isQuote(text[i-1])) {
			continue
		}
		n := slices.IndexFunc(flags, func(flag string) bool { return strings.HasPrefix(text[i:], flag) })
		if n < 0 {
			continue
		}
		flagEnd := i + len(flags[n])
		start := skip(text, flagEnd, 4, func(c byte) bool { return isBlank(c) || c == '=' })
		// After a space, MySQL asks for the password. The others' long flags may start like this one.
		if attached := start == flagEnd; attached != isMySQL(command) && command != "sshpass" {
			continue
		}
		if inList && isQuote(byteAt(text, start)) { // The password is not in this item.
			continue
		}
		s := wordAt(text, start)
		if command == "curl" {
			user, _, _ := strings.Cut(text[s.start:s.end], ":")
			s.start = min(s.end, s.start+len(user)+1)
		}
		if v := text[s.start:s.end]; isPassword(v) && (command == "curl" || !isPortOrFlag(v)) {
			return s
		}
	}
	return span{}
}

// isPortOrFlag reports whether the word after -p shows that the flag means something else there, as in docker run -p 3306:3306.
func isPortOrFlag(v string) bool {
	return len(v) <= 5 && all(v, isDigit) || strings.Contains(v, ":") && !some(v, isLetter) || among(v[0], "-/") && !isGenerated(v)
}

// endsCommand reports whether a shell's command ends at i.
func endsCommand(text string, i int) bool {
	return text[i] == '\n' && !strings.HasSuffix(strings.TrimSuffix(text[:i], "\r"), `\`) || among(text[i], "|;") || ahead(text, i, 3) == "&& "
}

// wordAt returns the string at i without its quotes, or else the word there.
func wordAt(text string, i int) span {
	if s, after := valueAt(text, i); after > s.end {
		return s
	}
	i = skip(text, i, 1, isQuote)
	return span{i, skip(text, i, maxValue, isBare)}
}

// sqlPasswordAt finds the password in CREATE ROLE … PASSWORD '…', IDENTIFIED BY '…' and PASSWORD('…').
func sqlPasswordAt(text string, i int) span {
	identified := hasPrefixFold(text[i:], "identified")
	end := skip(text, i, len("identified"), isLetter)
	start := skip(text, end, 8, func(c byte) bool { return isBlank(c) || c == '(' || c == '=' })
	if identified {
		by := strings.Index(strings.ToLower(ahead(text, end, len(" with caching_sha2_password by "))), " by ")
		if by < 0 {
			return span{}
		}
		start = end + by + len(" by ")
	}
	if among(byteAt(text, start), "NE") && byteAt(text, start+1) == '\'' {
		start++
	}
	quoted := among(byteAt(text, start), `'"`)
	if !quoted && !identified || isWord(byteAt(text, i-1)) || start >= len(text) {
		return span{}
	}
	statement := strings.ToLower(text[skipBack(text, i, 160, func(c byte) bool { return c != ';' }):end])
	if !containsAny(statement, "create user", "alter user", "create role", "alter role", "create login", "alter login", "set password") &&
		(!identified || !strings.Contains(statement, "grant ")) {
		return span{}
	}
	s, _ := valueAt(text, start)
	if v := text[s.start:s.end]; !isPassword(v) || !quoted && !isMixed(v) && !isGenerated(v) {
		return span{}
	}
	return s
}

// netrcPasswordAt finds the word after "password" in a .netrc, and in "machine HOST login NAME password WORD" anywhere.
func netrcPasswordAt(from *source, i int) span {
	text, end := from.text, i+len("password")
	if !isBlank(byteAt(text, end)) || !inGap(byteAt(text, i-1)) {
		return span{}
	}
	if !from.isNetrc() && !followsMachine(text[max(0, i-200):i]) {
		return span{}
	}
	if s := wordAt(text, skip(text, end, 40, isBlank)); isPassword(text[s.start:s.end]) {
		return s
	}
	return span{}
}

func isRedisPassword(name string) bool { return listed(" requirepass masterauth ", name) }

// directivePasswordAt finds a password that follows its name with only a space between them. Prose looks the
// same, so it must be random and end a line that the name starts, unless the name is one of Redis's.
func directivePasswordAt(from *source, i int) span {
	text := from.text
	start, end := skipBack(text, i, maxName, isName), skip(text, i, maxName, isName)
	redis, gap := isRedisPassword(strings.TrimLeft(text[start:end], "-")), end
	if redis && isQuote(byteAt(text, end)) && byteAt(text, end+1) == ',' { // ["--requirepass", "…"]
		gap += 2
	}
	at := skip(text, gap, 40, isBlank)
	if at == end || !redis && (from.program || !startsLine(text, start) || roleOf(text[start:end]) != password) {
		return span{}
	}
	s := wordAt(text, at)
	v, ownLine := text[s.start:s.end], startsLine(text, start) && endsLine(text, skip(text, s.end, 2, isVisible))
	switch {
	case len(v) < minPassword || isPlaceholder(v) || isLocation(v) || v == "foobared", gap > end && s.start == at:
	case redis && (ownLine || isMixed(v) || isGenerated(v)), ownLine && isGenerated(v) && !isExpression(v):
		return s
	}
	return span{}
}

// followsMachine reports whether text ends in "machine HOST login NAME".
func followsMachine(text string) bool {
	at := strings.LastIndex(text, "machine ")
	if at < 0 {
		return false
	}
	words := slices.DeleteFunc(strings.Fields(text[at:]), func(w string) bool { return w == "+" || w == "-" })
	return len(words) == 4 && strings.TrimLeft(words[2], "+-") == "login"
}

// pgpassPasswordAt finds the last field of host:port:database:user:password, where i lies in the host or at its end.
func pgpassPasswordAt(text string, i int) span {
	if byteAt(text, i) == '#' {
		return span{}
	}
	start := i
	for range 4 {
		if i = skip(text, i, 2*maxName, func(c byte) bool { return isBare(c) && c != ':' }); byteAt(text, i) != ':' {
			return span{}
		}
		i++
	}
	isIPv6 := all(text[start:i], func(c byte) bool { return isHex(c) || c == ':' })
	if end := skip(text, i, maxValue, isBare); !isIPv6 && isPassword(text[i:end]) {
		return span{i, end}
	}
	return span{}
}
