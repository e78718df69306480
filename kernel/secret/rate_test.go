package secret

import (
	"strings"
	"testing"
)

const (
	lower   = "abcdefghijklmnopqrstuvwxyz"
	digits  = "0123456789"
	symbols = "!#$%&()*+,-./:;<=>?@[]^_{|}~"
)

// logins holds a file's name, and a line of it with § where a password goes.
var logins = [][2]string{
	{"", "DB_PASSWORD=§"},
	{"", "password: §"},
	{"", "PGPASSWORD=§ psql -h db"},
	{"run.sh", "mysql --password=§ shop"},
	{"notes.md", "Log in with password: § and change it."},
	{"app.config", `<add connectionString="Server=db;User Id=sa;Password=§;Encrypt=true" />`},
	{"app.go", `sql.Open("pgx", "host=db password=§ port=5432")`},
	{"", `password = "§"`},
	{"", `connect(host, password="§")`},
	{".env.example", "DB_PASSWORD=§"},
	{"compose.yml", "    POSTGRES_PASSWORD: §"},
	{"app.yml", "db: {password: §, user: build}"},
	{"app.ini", "password = §"},
	{"app.json", `{"password": "§"}`},
	{"app.go", `cfg := Config{Password: "§"}`},
	{"tests/login.py", `login(password="§")`},
	{".netrc", "  password §"},
	{".pgpass", "db:6432:shop:build:§"},
	{"dump.sh", "mysqldump -u build -p'§' shop"},
	{"init.sql", "CREATE ROLE build LOGIN PASSWORD '§';"},
	{"redis.conf", "requirepass §"},
	{"secrets/db_password.txt", "§"},
}

func TestRandomPasswordsAreFound(t *testing.T) {
	tries := 300
	if *long {
		tries = 10_000
	}
	for _, alphabet := range []string{alnum, alnum + "!@#$%^&*", alnum + symbols, alnum[:52], lower + digits, digits + "abcdef"} {
		for _, login := range logins {
			r, found := seeded(5), 0 // Each setting gets the same passwords.
			for range tries {
				if Scan(Field{File: login[0], Text: strings.Replace(login[1], "§", random(r, alphabet, 12), 1) + "\n"}) != nil {
					found++
				}
			}
			if 100*found < 98*tries {
				t.Errorf("%q over …%s: found %d of %d", login, alphabet[len(alphabet)-8:], found, tries)
			}
		}
	}
}

func TestAMaskCoversAllOfAPassword(t *testing.T) {
	tries := 100
	if *long {
		tries = 10_000
	}
	for _, login := range logins {
		before, after, _ := strings.Cut(login[1], "§")
		alphabet := alnum + symbols + symbols
		if !isQuote(byteAt(after, 0)) {
			alphabet += "'\"`\\"
		}
		r := seeded(6)
		for range tries {
			value := random(r, alnum+symbols, 2) + random(r, alphabet, 18) // A quote at its start would open a string.
			if strings.HasSuffix(before, " ") && !strings.ContainsAny(before, ":=") {
				value = strings.TrimLeft(value, ":=") // Here it would be an operator.
			}
			masked := NewView(Field{File: login[0], Text: before + value + after + "\n"}).Masked(0)
			start, end := strings.Index(masked, hidden), strings.LastIndex(masked, hidden)+len(hidden)
			if start >= 0 && (start > len(before) || !strings.HasSuffix(after+"\n", masked[end:]) || strings.ReplaceAll(masked[start:end], hidden, "") != "") {
				t.Errorf("%q with %q is shown as %q", login[1], value, masked)
				break
			}
		}
	}
}
