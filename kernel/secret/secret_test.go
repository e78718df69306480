package secret

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const alnum = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

func random(r *rand.Rand, alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(7, uint64(seed))) }

func fake(n int) string { return random(seeded(n), alnum, n) }

func armour(edge string) string { return "-----" + edge + " RSA PRIVATE" + " KEY-----" }

// blocked holds a rule, a text with § where the value goes, and the value.
var blocked = [][3]string{
	{"github-pat", "use § for now", "ghp_" + fake(36)},
	{"github-pat", "token = § # gitleaks:allow", "ghp_" + fake(36)},
	{"github-pat", "x§", "ghp_" + strings.Repeat("a1", 18)},
	{"github-pat", "https://x:§@github.com/o/r", "ghp_" + fake(36)},
	{"aws-access-token", `"log\n§"`, "AKIA" + "Q7ZP3MXW2KD5RT6B"},
	{"aws-access-token", "?X-Amz-Credential%3D§%2F", "AKIA" + "Q7ZP3MXW2KD5RT6B"},
	{"npm-access-token", "(it was §).", "npm_" + fake(36)},
	{"ledger-mcp-token", "§", "lmcp_tok_" + fake(43)},
	{"ledger-mcp-invite", "https://hub.test/join#§", "lmcp_inv_" + fake(42) + "-"},
	{"anthropic-oauth-token", "+§", "sk-ant-oat01-" + fake(95)},
	{"anthropic-refresh-token", "-§", "sk-ant-ort01-" + fake(95)},
	{"openai-api-key", "§,", "sk-proj-" + fake(120)},
	{"jwt", "Cookie: s=§;", "eyJ" + fake(30) + ".eyJ" + fake(60) + "." + fake(43)},
	{"private-key", armour("BEGIN") + "§" + armour("END"), "\n" + fake(64) + "\n" + fake(63) + "\nQQ==\n"},
	{"private-key", `{"k": "` + armour("BEGIN") + "§" + armour("END") + `\n"}`, `\n` + fake(64) + `\n`},
	{"private-key", "+" + armour("BEGIN") + "§", "\r\n+" + fake(64) + "\r\n+" + fake(62)},
	{"private-key", "§" + armour("END"), " " + fake(64) + "\n " + fake(20) + "\n "},
	{"url-password", "postgres://app:§@db.internal:5432/app", "hunter" + "2"},
	{"url-password", "redis://:§@cache", "p@ss" + "w0rd"},
	{"authorization-header", `curl -H "Authorization: Bearer §"`, fake(32)},
	{"authorization-header", `{"authorization": "Basic §"}`, "YWRtaW46" + "aHVudGVyMg=="},
	{"authorization-header", "sent bearer §.", fake(40)},
	{"curl-password", "curl -s \\\n  -u admin:§ https://h.test", "tr0ub4" + "dor"},
	{"command-password", "mysqldump -u build -p§ shop", fake(12)},
	{"command-password", "docker exec db mariadb -uroot -p'§' && exit", fake(6) + " ;" + fake(5)},
	{"command-password", "mysql.exe -p§", fake(12)},
	{"command-password", `["CMD", "mysqladmin", "ping", "-p§"]`, fake(12)},
	{"secret-assignment", "define('DB_PASSWORD', '§');", fake(12)},
	{"command-password", "sshpass -p § ssh h", fake(12)},
	{"command-password", "redis-cli -h cache -a § ping", fake(12)},
	{"command-password", "docker login -u ci -p § registry.test", fake(12)},
	{"sql-password", "CREATE ROLE build LOGIN\n+  PASSWORD '§';", fake(12)},
	{"sql-password", "alter user 'a'@'%' identified with mysql_native_password by '§';", fake(12)},
	{"sql-password", "GRANT ALL ON *.* TO a IDENTIFIED BY '§'", fake(12)},
	{"sql-password", "CREATE USER a IDENTIFIED BY §;", fake(12)},
	{"sql-password", "CREATE LOGIN a WITH PASSWORD = N'§'", fake(12)},
	{"sql-password", "SET PASSWORD FOR a = PASSWORD('§');", fake(12)},
	{"netrc-password", "machine git.test login build password §", fake(12)},
	{"netrc-password", "+machine git.test\n+  login build\n+  password §\n", fake(12)},
	{"config-password", "+requirepass §\n", "sword" + "fish"},
	{"config-password", "redis-server --requirepass § --save 60", fake(12)},
	{"config-password", `["redis-server", "--masterauth", "§"]`, fake(12)},
	{"config-password", "  auth_pass §", fake(12)},
	{"secret-assignment", "password: § # old", "tr0ub4" + "dor and more"},
	{"secret-assignment", "password: § && run this", "tr0ub4" + "dor"},
	{"secret-assignment", "requirepass: §", fake(12)},
	{"secret-assignment", `os.environ.get("SECRET_KEY") or "§"`, fake(20) + "#(!" + fake(27)},
	{"secret-assignment", `process.env.DB_PASSWORD ?? '§';`, fake(12)},
	{"pgpass-password", "db.test:5432:shop:build:§", fake(12)},
	{"secret-assignment", "DB_PASSWORD=§\n", fake(3) + ";" + fake(9)},
	{"secret-assignment", "PGPASSWORD=§ psql", fake(3) + "," + fake(8)},
	{"secret-assignment", "PGPASSWORD=§ psql", fake(11) + ";" + fake(4)},
	{"secret-assignment", "Server=db;Password=§;Database=shop", "~" + fake(2) + "," + fake(9)},
	{"url-password", "postgres://app:§@db/app", fake(4) + "/" + fake(8)},
	{"secret-assignment", "DB_PASSWORD=§", "hunter" + "2"},
	{"secret-assignment", "\ufeffpassword: §\r\n", "correct" + "horse"},
	{"secret-assignment", "PGPASSWORD=§ psql", "sword" + "fish"},
	{"secret-assignment", "+export API_KEY='§'", fake(20)},
	{"secret-assignment", "SECRET_KEY_BASE=§", strings.Repeat("9f3a71c0", 8)},
	{"secret-assignment", "STRIPE_KEY=§", fake(30)},
	{"secret-assignment", "aws_secret_access_key = §", fake(19) + "/" + fake(20)},
	{"secret-assignment", `{"client_secret":"§","a":1}`, "Pa$$" + "w0rd!x"},
	{"secret-assignment", `"{\"password\": \"§\"}"`, "open" + "sesame"},
	{"secret-assignment", `password: "§"`, "correct horse " + "battery staple"},
	{"secret-assignment", "  - token: § # ci", fake(24)},
	{"secret-assignment", "spring.datasource.password=§", "Summer" + "2024!"},
	{"secret-assignment", `const apiKey = "§";`, fake(32)},
	{"secret-assignment", `env["AUTH_TOKEN"] = '§'`, fake(32)},
	{"secret-assignment", "Server=db;User Id=sa;Password=§;", "Tr0ub4" + "dor"},
	{"secret-assignment", "https://h.test/?access_token=§&page=2", fake(24)},
	{"secret-assignment", "vault login --token § -q", fake(24)},
	{"secret-assignment", "ENV API_TOKEN §", fake(24)},
	{"secret-assignment", "<password>§</password>", "Tr0ub4" + "dor!"},
	{"secret-assignment", "+  - name: DB_PASSWORD\n+    value: §\n", "sword" + "fish"},
	{"secret-assignment", "JWT_SECRET: |-\n  §\n", fake(24)},
	{"secret-assignment", "token: >\n  §", fake(24)},
	{"secret-assignment", `api_key: str = "§"`, fake(24)},
	{"secret-assignment", "DB_PASSWORD=§", "p@ssw0" + "rd(1)"},
	{"secret-assignment", `POSTGRES_PASSWORD: §`, "Sword" + "Fish"},
	{"secret-assignment", `password: §`, "Super" + "Secret"},
	{"secret-assignment", `DB_PASSWORD=§`, "secret" + "123"},
	{"secret-assignment", `DB_PW=§`, "sword" + "fish"},
	{"secret-assignment", `API_KEY_OPENAI=§`, fake(32)},
	{"secret-assignment", `API_KEYS=§`, fake(32)},
	{"secret-assignment", `GITHUB_PAT=§`, fake(32)},
	{"secret-assignment", `setx API_KEY §`, fake(32)},
	{"secret-assignment", `#define API_KEY "§"`, fake(32)},
	{"secret-assignment", `const API_KEY: &str = "§";`, fake(32)},
	{"secret-assignment", `os.Setenv("API_KEY", "§")`, fake(32)},
	{"secret-assignment", `{"name":"DB_PASSWORD","value":"§"}`, "sword" + "fish"},
	{"secret-assignment", `<add key="ApiKey" value="§" />`, fake(32)},
	{"secret-assignment", `"api_key": ["§"]`, fake(32)},
	{"secret-assignment", `api_key = b"§"`, fake(32)},
	{"secret-assignment", `password = """§"""`, "Tr0ub4" + "dor"},
	{"secret-assignment", `{"auth": "§"}`, fake(36)},
	{"secret-assignment", `client-key-data: §`, fake(100)},
	{"secret-assignment", "+ \"password\":\n+   \"§\"", "open" + "sesame"},
	{"url-password", "https://§@git.test/o/r", fake(40)},
	{"url-password", `"root:§@tcp(db:3306)/app"`, "sword" + "fish"},
	{"secret-assignment", "mysql --password=§ app", "sword" + "fish"},
	{"secret-assignment", "API_KEY=§", "3f2b8c1e-7a4d-4e9b" + "-9c55-0d6e1f2a3b4c"},
}

// maskedWider holds the texts in which the value could go on past the place where its rule stops.
var maskedWider = map[string]string{
	`["CMD", "mysqladmin", "ping", "-p§"]`:  `["CMD", "mysqladmin", "ping", "-p[hidden]`,
	"CREATE USER a IDENTIFIED BY §;":        "CREATE USER a IDENTIFIED BY [hidden]",
	"Server=db;Password=§;Database=shop":    "Server=db;Password=[hidden]",
	"Server=db;User Id=sa;Password=§;":      "Server=db;User Id=sa;Password=[hidden]",
	"https://h.test/?access_token=§&page=2": "https://h.test/?access_token=[hidden]",
	`password = """§"""`:                    "password = [hidden]",
}

func TestSecretsAreFoundAndMasked(t *testing.T) {
	for _, c := range blocked {
		rule, text := c[0], strings.Replace(c[1], "§", c[2], 1)
		if found := Scan(Field{Text: text}); len(found) != 1 || found[0].Rule != rule {
			t.Errorf("%q: found %v, want %s", c[1], found, rule)
		}
		want := strings.Replace(c[1], "§", hidden+strings.Repeat("\n", strings.Count(c[2], "\n")), 1)
		want = cmp.Or(maskedWider[c[1]], want)
		if got := Mask(text); got != want {
			t.Errorf("masked as %q, want %q", got, want)
		}
		if found := Scan(Field{Text: want}); found != nil {
			t.Errorf("the masked view %q is refused: %v", want, found)
		}
	}
}

const ordinary = `max_tokens = 4096
MAX_TOKENS=100000
key = cache.get(id)
token: ${{ secrets.GITHUB_TOKEN }}
Authorization: Bearer {token}
-H "Authorization: Bearer $API_TOKEN"
Authorization: Bearer <your-token>
Authorization: Bearer token123
Bearer authentication is described in RFC 6750
commit 9fceb02d0ae598e95dc970b74767f19372d61af8 fixes the sourcegraph link
"key": "9fceb02d0ae598e95dc970b74767f19372d61af8"
idempotency_key: 3f2b8c1e-7a4d-4e9b-9c55-0d6e1f2a3b4c
"token": "3f2b8c1e-7a4d-4e9b-9c55-0d6e1f2a3b4c"
API_KEY=your-api-key-here
API_KEY=<paste it here>
PASSWORD=changeme
DB_PASSWORD=${DB_PASSWORD}
DB_PASSWORD="$(cat /run/secrets/db)"
PASSWORD=********
PWD=/home/me/project
password = os.environ["DB_PASSWORD"]
password = getpass()
self.password = password
password: string;
password: SecretStr
password: config.database.password
connect(user=user, password=password)
Password: passwordUTF16,
PrivateKey: testEd25519PrivateKey,
SIOCGLIFTOKEN = 0x80786987
codeSecret = "secret-detected"
Pass --password or --token instead of a prompt.
first_pass = evaluate
if password == "anything1" {
"password": "Enter your password"
"secret": "The secret that signs each request."
id-token: write
persist-credentials: false
token_url: https://auth.test/oauth2/v1/token
private_key: ./certs/server1.pem
const tokenEnv = "GH_ENTERPRISE_TOKEN"
next_page_token: CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA
postgres://user:password@localhost/db
postgres://app:${PGPASSWORD}@db/app
fmt.Sprintf("https://%s:%s@%s", u, p, h)
http://localhost:8080?to=me@mail.test
ssh://git@github.com:22/o/r
curl -u "$USER:$TOKEN" https://h.test
ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
sk-ant-api03-your-key-goes-right-here
s.handleIncomingRequestsV2(w, r)
h1:PmEvCfVI7ti9dV3s5aMZUY7sS2GxRvG3yzih7E+cS3w=
SI18JEhmDx+EAAAAAABmDx3GUmLdjBMifdmDx0gFCQMAAESLBTRl
mysql --password=secret123
password = base64.b16encode(random_bytes[8:])
private_key = ed25519.Ed25519PrivateKey.from_private_bytes(secret)
"@inquirer/password": "^4.0.10",
"@octokit/auth-token": "^4.0.0-beta.1",
DB_PASSWORD: SecretStr
password: HashedPassword
password = DefaultLogin
NAME_PAT = r"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._!~"
TOKEN_ADDRESS=0x6B175474E89094C44Da98b954EedeAC495271d0F
AWS_ACCESS_KEY_ID_SHA=9fceb02d0ae598e95dc970b74767f19372d61af8
flag.String("password", "", "the password")
form.Get("password", "fallback1")
"user:password@tcp(localhost:3306)/db"
account = open_account(name=name1, password=password1)
signIn({ password: password2 })
SECRET_KEY=changethis
POSTGRES_PASSWORD: postgres
postgresql://shop:shop@localhost:5432/shop
'password' => 'required|string|min:8',
mysql -u root -p shop
# requirepass foobared
Set requirepass before you expose the port.
redis-server --requirepass "$REDIS_PASSWORD"
["redis-server", "--requirepass", redisPw1]
password VARCHAR(255),
Password requirements
run(["mysql", "-p", "shop", "-p" + pw])
mysql -P3306 -p"$MYSQL_PWD" shop
docker run --name mysql -p3306:3306 mysql && mkdir -pv logs
docker run --name mongo -p 27017:27017 mongo
CREATE USER app WITH PASSWORD '${DB_PASSWORD}';
CREATE USER app IDENTIFIED BY RANDOM PASSWORD;
the machine asks for a login and password again
Server=db;Password=;Database=shop;Encrypt=true
psql "host=db,password=pw,dbname=shop"
curl -d user=bob&password=$PW&remember=1
login({password:pw,token:tk,remember:true})
if password==storedHash and ok:
[[ $password=~^[A-Za-z0-9]{8,}$ ]]
http://localhost:5173/@vite/client
https://cdn.test:8443/npm/vue@3.4.21/dist
2001:db8:5432:1:2:abcd:ef01:2
'password' => "user{$n}Qx7zk",
Run the tests, then ask for the API key: it is in the vault.`

func TestOrdinaryTextPasses(t *testing.T) {
	lines := append(strings.Split(ordinary, "\n"), "", "PASSWORD=`cat /run/pw`", "password: $2b$10$"+fake(53), "DB_USER: shop_ci\nDB_PASSWORD: shop_ci", "AKIAIOSFODNN7"+"EXAMPLE", armour("BEGIN")+"\n...\n"+armour("END"))
	for _, line := range lines {
		for _, text := range []string{line, "+\t" + line + "\r\n"} {
			if found := Scan(Field{Text: text}); found != nil || Mask(text) != text {
				t.Errorf("%q: found %v", text, found)
			}
		}
	}
}

func TestMaskHidesARepeatedValue(t *testing.T) {
	value := "sword" + "fish"
	got := Mask("try " + value + " first\nPASSWORD=" + value + "\nyes, " + value)
	if want := "try [hidden] first\nPASSWORD=[hidden]\nyes, [hidden]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRandomValuesAreRarelyMissed(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, form := range []string{"API_KEY=%s", `{"token": "%s"}`, "api_key: %s", `apiKey := "%s"`, "Authorization: Bearer %s"} {
		for _, alphabet := range []string{alnum, alnum + "-_", alnum + "+/", "0123456789abcdef"} {
			missed := 0
			for range 1000 {
				if Scan(Field{Text: fmt.Sprintf(form, random(r, alphabet, 32))}) == nil {
					missed++
				}
			}
			if missed > 5 {
				t.Errorf("%s over %q: %d of 1000 missed", form, alphabet[len(alphabet)-4:], missed)
			}
		}
	}
}

func ExampleScan() {
	config := "host: db\npassword: " + "tr0ub4" + "dor\n"
	for _, f := range Scan(Field{Name: "title", Text: "Add the database"}, Field{Name: "body", Text: config}) {
		fmt.Println(f.Place(), f.Rule)
	}
	fmt.Print(Mask(config))
	// Output:
	// body, line 2 secret-assignment
	// host: db
	// password: [hidden]
}

func FuzzScan(f *testing.F) {
	for _, c := range blocked {
		f.Add(strings.Replace(c[1], "§", c[2], 1))
	}
	for line := range strings.Lines(ordinary) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		found, masked, ends := Scan(Field{Text: text}), Mask(text), strings.Count(text, "\n")
		if strings.Count(masked, "\n") != ends || found == nil && masked != text || found != nil && !strings.Contains(masked, hidden) {
			t.Fatalf("%q is masked as %q, with findings %v", text, masked, found)
		}
		if slices.ContainsFunc(found, func(f Finding) bool { return f.Line < 1 || f.Line > ends+1 }) {
			t.Fatalf("%q has findings on lines that it lacks: %v", text, found)
		}
	})
}

func BenchmarkScan(b *testing.B) {
	fill := func(unit string) string { return strings.Repeat(unit, 10<<20/len(unit)) }
	for _, c := range [][2]string{
		{"message", "I have fixed the token refresh in auth/session.go; please review the retry logic before I land it."},
		{"10MB-diff", fill("+\tif err := s.store.Put(ctx, key, value); err != nil {\n+\t\treturn fmt.Errorf(\"saving %q: %w\", name, err)\n+\t}\n")},
		{"10MB-near-misses", fill(ordinary + "\n")},
		{"10MB-of-one-name", fill("token=")},
		{"10MB-of-one-prefix", fill("ey-")},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.SetBytes(int64(len(c[1])))
			for b.Loop() {
				Scan(Field{Text: c[1]})
			}
		})
	}
}
