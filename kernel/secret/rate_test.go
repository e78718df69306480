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
	{"", `password = "§"`},
	{"", `connect(host, password="§")`},
	{".env.example", "DB_PASSWORD=§"},
	{"compose.yml", "    POSTGRES_PASSWORD: §"},
	{"app.ini", "password = §"},
	{"app.json", `{"password": "§"}`},
	{"app.go", `cfg := Config{Password: "§"}`},
	{"tests/login.py", `login(password="§")`},
	{".netrc", "  password §"},
	{".pgpass", "db:6432:shop:build:§"},
	{"dump.sh", "mysqldump -u build -p'§' shop"},
	{"init.sql", "CREATE ROLE build LOGIN PASSWORD '§';"},
	{"secrets/db_password.txt", "§"},
}

func TestRandomPasswordsAreFound(t *testing.T) {
	r := seeded(5)
	tries := 300
	if *long {
		tries = 10_000
	}
	for _, alphabet := range []string{alnum, alnum + "!@#$%^&*", alnum + symbols, alnum[:52], lower + digits, digits + "abcdef"} {
		for _, login := range logins {
			found := 0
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
